// Makes the README's picture: node screenshot.mjs PATH/TO/connectory docs/images/portal.png

import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { launch } from "./chromium.mjs";

const [binary, path] = process.argv.slice(2);
const demo = spawn(binary, ["demo"], { stdio: ["ignore", "pipe", "inherit"] });

async function signInLink() {
  for await (const line of createInterface(demo.stdout)) {
    if (line.startsWith("Sign in as")) return line.split(" ").at(-1);
  }
  throw new Error("the demo printed no sign-in link");
}

try {
  const viewport = { width: 1120, height: 870 };
  const { browser, page, origin, press } = await launch(await signInLink(), { viewport });
  await page.goto(`${origin}/projects/default/connect/github?way=bearer`);
  await press("Connect");
  await press("Select actions", "link");
  await page.getByRole("searchbox").fill("issue");
  await page.getByRole("button", { name: "Select these reads" }).waitFor();
  for (const row of [0, 1, 2]) await page.locator("[name=selected]").nth(row).check();
  await page.getByText("3 selected").waitFor();
  await page.mouse.click(1, 300);
  await page.screenshot({ path });
  await browser.close();
} finally {
  demo.kill();
}

// One of the tutorial's steps in a browser. With SAVE_PICTURES set, it renews that step's picture.

import { fileURLToPath } from "node:url";
import { launch } from "./chromium.mjs";

const given = JSON.parse(process.argv[2]);
const { browser, page, press } = await launch(given.link, { viewport: { width: 1160, height: 880 } });

async function savePicture(part) {
  if (!process.env.SAVE_PICTURES) return;
  const path = fileURLToPath(new URL(`../../../../docs/images/${given.task}.webp`, import.meta.url));
  await part.screenshot({ path, type: "webp", quality: 85 });
}

const tasks = {
  async consent() {
    await savePicture(page.getByRole("main"));
    await press("Allow");
    await page.locator("[name=user_name]").fill(given.user);
    await page.locator("[name=password]").fill(given.password);
    await press("Sign In");
    await press("Authorize Application");
  },
  async approval() {
    await savePicture(page.getByRole("main"));
    await press("Approve");
  },
  async activity() {
    await press("Activity", "link");
    await page.getByRole("row", { name: /issueCreateComment/ }).first().waitFor();
    await savePicture(page);
  },
};

try {
  await page.goto(given.url);
  await tasks[given.task]();
} catch (error) {
  console.error(page.url(), await page.locator("body").innerText());
  throw error;
} finally {
  await browser.close();
}

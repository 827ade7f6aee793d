// An approver clears 50 like calls from an inbox that keeps itself, and them, up to date.

import assert from "node:assert/strict";
import { launch } from "./chromium.mjs";

const given = JSON.parse(process.argv[2]);
const { browser, page, origin, faults, inspect, press } = await launch(given.link);
try {
  await page.goto(`${origin}/approvals`);
  const line = "alice asks to run createOrder 50 times";
  const link = page.getByRole("link", { name: line });
  await link.focus();
  await link.evaluate((drawn) => drawn.setAttribute("data-outdated", ""));
  await page.locator("[data-outdated]").waitFor({ state: "detached" });
  assert.equal(await page.locator(":focus").textContent(), line);

  await press(line, "link");
  assert.deepEqual(await page.locator("td[data-name]").allTextContents(), given.items);
  await inspect();
  for (const ticked of [0, 50]) {
    await page.getByLabel("Tick all").click();
    assert.equal(await page.locator("[name=id]:checked").count(), ticked);
  }
  await press("Approve the ticked calls");
  await page.getByText("Approved 50 calls.").waitFor();
  assert.deepEqual(faults, []);

  await page.context().clearCookies();
  await page.getByText("Your sign-in has ended").waitFor();
  assert.equal(await page.getByText("This list updates by itself.").isVisible(), false);
} finally {
  await browser.close();
}

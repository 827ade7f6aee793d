// Each customer of the example app files an issue, and then a manager finds them in the portal.

import assert from "node:assert/strict";
import { launch } from "./chromium.mjs";

const given = JSON.parse(process.argv[2]);
const { browser, page, origin, faults, inspect, press } = await launch(given.link);
const shows = (text) => page.getByText(text).first().waitFor();

try {
  const managers = await page.context().cookies();
  for (const { user, password, repository } of given.customers) {
    await page.context().clearCookies();
    await page.goto("about:blank");
    await page.goto(given.desk);
    await page.getByLabel("Repository").fill(`${user}/${repository}`);
    await page.getByLabel("Problem").fill(`A problem of ${user}`);
    await press("Send");

    await press("Connect your account", "link");
    await shows("Connect Gitea to desk");
    await inspect();
    await press("Allow");
    await page.locator("[name=user_name]").fill(user);
    await page.locator("[name=password]").fill(password);
    await press("Sign In");
    await press("Authorize Application");

    await shows(`A problem of ${user}`);
    await press("Approve");
    await shows(`Filed as ${user}`);
  }

  await page.context().addCookies(managers);
  await page.goto(`${origin}/projects/default/apps`);
  await inspect();
  await press("desk", "link");
  assert.equal(await page.getByText("git", { exact: true }).count(), 2);
  await inspect();
  await page.getByLabel("Logo").setInputFiles({ name: "logo.png", mimeType: "image/png", buffer: await page.locator("h1").screenshot() });
  await press("Save");
  await shows("Keep the logo");
  assert.deepEqual(faults, []);
} finally {
  await browser.close();
}

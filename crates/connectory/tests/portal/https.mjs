// Signs in through a TLS proxy, makes a key with a double click and a reload, and signs out.

import assert from "node:assert/strict";
import { launch } from "./chromium.mjs";

const given = JSON.parse(process.argv[2]);
const { browser, page, origin, press } = await launch(given.link, { ignoreHTTPSErrors: true });
try {
  const cookies = await page.context().cookies();
  const signIn = cookies.find(({ name }) => name === "__Host-connectory");
  assert.deepEqual([signIn?.secure, signIn?.httpOnly], [true, true]);

  await page.goto(`${origin}/account`);
  await page.getByLabel("Label").fill("Laptop");
  await page.getByRole("button", { name: "Create a key" }).dblclick();
  const key = await page.locator("#new-key code").textContent();
  await page.reload();
  assert.equal(await page.locator("#new-key code").textContent(), key);

  await press("Sign in another browser");
  const link = await page.locator("#sign-in-link code").textContent();
  await page.locator(".menu.user summary").click();
  await press("Sign out");
  await page.goto(`${origin}/approvals`);
  await page.getByLabel("Sign-in link").fill(link);
  await press("Continue");
  await press("Sign in");
  assert.equal(page.url(), `${origin}/approvals`);
} finally {
  await browser.close();
}

// Opens each page that it is given, and fails on a fault of accessibility, layout or script.

import assert from "node:assert/strict";
import { launch } from "./chromium.mjs";

const given = JSON.parse(process.argv[2]);
const { browser, page, origin, faults, inspect } = await launch(given.link);
try {
  for (const path of given.pages) {
    await page.goto(new URL(path, origin).href);
    await inspect();
  }
  assert.deepEqual(faults, []);
} finally {
  await browser.close();
}

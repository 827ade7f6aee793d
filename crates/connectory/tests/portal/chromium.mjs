// A headless Chromium that keeps a list of all that no page may do.

import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import axe from "axe-core";
import { chromium } from "playwright-core";

export async function launch(signInLink, options = {}) {
  const places = process.env.PATH.split(delimiter).map((folder) => join(folder, "chromium"));
  const browser = await chromium.launch({
    executablePath: places.find(existsSync),
    args: ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"],
  });
  const context = await browser.newContext({ viewport: { width: 1280, height: 800 }, ...options });
  context.setDefaultTimeout(100_000);
  const page = await context.newPage();

  // The provider's own pages are none of our business.
  const { origin } = new URL(signInLink);
  const isOurs = (url) => url.startsWith(`${origin}/`);
  const faults = [];
  page.on("pageerror", (error) => isOurs(page.url()) && faults.push(`${page.url()}: ${error}`));
  page.on("console", (message) => {
    const isError = message.type() === "error" && isOurs(message.location().url || page.url());
    if (isError) faults.push(`${page.url()}: ${message.text()}`);
  });
  page.on("request", (request) => {
    const isForeign = !isOurs(request.url()) && !request.redirectedFrom();
    if (isForeign && isOurs(request.frame().url())) faults.push(`${page.url()} asked for ${request.url()}`);
  });

  /** Notes serious violations, light and wide and then dark and narrow, and sideways scrolling. */
  async function inspect() {
    await page.waitForLoadState();
    await page.evaluate(axe.source);
    for (const [colorScheme, width] of [["dark", 360], ["light", 1280]]) {
      await page.emulateMedia({ colorScheme });
      await page.setViewportSize({ width, height: 800 });
      const found = await page.evaluate(async () => {
        for (const transition of document.getAnimations()) transition.finish();
        const { violations } = await window.axe.run({ resultTypes: ["violations"] });
        const grave = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
        const { scrollWidth, clientWidth } = document.documentElement;
        const said = grave.map(({ id, nodes }) => `${id} at ${nodes[0].html}`);
        return scrollWidth > clientWidth ? [...said, "it scrolls sideways"] : said;
      });
      faults.push(...found.map((fault) => `${page.url()} (${colorScheme}, ${width} px): ${fault}`));
    }
  }

  /** Presses a button or follows a link, and waits for the page that it leads to. */
  async function press(name, role = "button") {
    const target = page.getByRole(role, { name, exact: true }).first();
    await Promise.all([page.waitForEvent("load"), target.click()]);
  }

  await page.goto(signInLink);
  await press("Sign in");
  return { browser, page, origin, faults, inspect, press };
}

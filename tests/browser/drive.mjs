// Plays one scenario in Chromium, and checks what must hold for every page.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";
import * as scenarios from "./scenarios.mjs";

const [executablePath, folder, scenario] = process.argv.slice(2);
const { [scenario]: play } = scenarios;
const browser = await chromium.launch({
  executablePath,
  // Chromium's sandbox refuses to start as root.
  chromiumSandbox: process.getuid() !== 0,
  args: [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-pings",
    "--host-resolver-rules=MAP * ~NOTFOUND",
  ],
});

/** @param {import("playwright-core").Page} page */
async function requireBothSchemesAtBothWidths(page) {
  const colors = new Set();
  for (const colorScheme of ["dark", "light"]) {
    await page.emulateMedia({ colorScheme });
    for (const part of ["color", "backgroundColor"]) {
      colors.add(await page.evaluate((name) => getComputedStyle(document.body)[name], part));
    }
  }
  assert.equal(colors.size, 4, "dark and light differ");
  for (const width of [390, 870, 1010, 1280]) {
    await page.setViewportSize({ width, height: 800 });
    const tooWide = await page.evaluate(
      () => [...document.querySelectorAll("html, .card")].filter((box) => box.scrollWidth > box.clientWidth + 1).length,
    );
    assert.equal(tooWide, 0, `something is wider than its frame at ${width} px`);
  }
}

try {
  for (const run of JSON.parse(readFileSync(join(folder, "runs.json"), "utf8"))) {
    const url = pathToFileURL(run.file).href;
    const problems = [];
    const page = await browser.newPage({ viewport: { width: 1280, height: 800 }, offline: true });
    page.on("request", (request) => request.url().startsWith(url) || problems.push(`request for ${request.url()}`));
    page.on("console", (message) => problems.push(message.text()));
    page.on("pageerror", (error) => problems.push(error.stack));
    await page.goto(url);
    assert.deepEqual(problems, []);
    await requireBothSchemesAtBothWidths(page);

    await play(page, { ...run, folder });
    await requireBothSchemesAtBothWidths(page);
    assert.equal(await page.locator("img").count(), 0);
    assert.deepEqual(problems, []);
    await page.close();
  }
} finally {
  await browser.close();
}

// Plays one scenario in Chromium, and checks what must hold for every page.

import assert from "node:assert/strict";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";
import * as scenarios from "./scenarios.mjs";

const [executablePath, folder, scenario, markup] = process.argv.slice(2);
const { [scenario]: play } = scenarios;
const url = pathToFileURL(join(folder, `${scenario}.html`)).href;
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
const problems = [];
try {
  const page = await browser.newPage({ viewport: { width: 1200, height: 700 }, offline: true });
  page.on("request", (request) => request.url() === url || problems.push(`request for ${request.url()}`));
  page.on("console", (message) => problems.push(message.text()));
  page.on("pageerror", (error) => problems.push(error.stack));
  await page.goto(url);
  assert.deepEqual(problems, []);

  const colors = [];
  for (const colorScheme of ["dark", "light"]) {
    await page.emulateMedia({ colorScheme });
    const { color, backgroundColor } = await page.evaluate(() => {
      const { color, backgroundColor } = getComputedStyle(document.body);
      return { color, backgroundColor };
    });
    colors.push(color, backgroundColor);
    await page.screenshot({ path: join(folder, `${scenario}-${colorScheme}.png`) });
  }
  assert.equal(new Set(colors).size, 4, "dark and light differ");

  await play(page, markup);
  await page.screenshot({ path: join(folder, `${scenario}-end.png`) });
  assert.equal(await page.locator("img").count(), 0);
  assert.deepEqual(problems, []);
} finally {
  await browser.close();
}

// What a user does on each page that `main.rs` writes.

import assert from "node:assert/strict";

/** @typedef {import("playwright-core").Page} Page */

/** @type {(page: Page, selector: string) => Promise<string[]>} */
const texts = (page, selector) => page.locator(selector).allTextContents();

/** @type {(page: Page, ...keys: string[]) => Promise<void>} */
async function press(page, ...keys) {
  for (const key of keys) await page.keyboard.press(key);
}

/** @param {Page} page */
export async function inspect(page) {
  assert.match((await texts(page, ".facts"))[0], /~[\d,]+\stokens · 3\srepeats/);
  await press(page, "Tab", "Tab");
  assert.equal(await page.evaluate(() => getComputedStyle(document.activeElement).outlineStyle), "solid");
  await press(page, "Enter", "ArrowDown", "Enter", "Enter");
  assert.deepEqual(await texts(page, "nav button"), ["Request", "tool", "MCP tracker", "mcp__tracker__search"]);
  assert.deepEqual(await texts(page, "pre"), ["About mcp__tracker__search.\nAt great length."]);

  await press(page, "Escape", "Escape", "Escape");
  assert.deepEqual(await texts(page, ".row:focus .name"), ["tool"]);
  await page.click('.row[title="skill"]');
  await page.click(".head button");
  await page.click(".row");
  assert.match((await texts(page, "pre"))[0], /^About lint/, "the smallest part comes first");
}

/** @param {Page} page */
export async function compare(page) {
  const tiles = await page.locator(".map > .tile").evaluateAll((all) =>
    all.map((tile) => {
      const { width, height } = tile.getBoundingClientRect();
      return (width * height) / tile.title.match(/([\d,]+) bytes/)[1].replaceAll(",", "");
    }),
  );
  assert.ok(tiles.length > 15 && Math.max(...tiles) / Math.min(...tiles) < 1.01, "one scale for both maps");

  await page.click('.row[title="agent"]');
  await press(page, "Enter");
  assert.deepEqual(await texts(page, ".panel:last-child .empty"), ["Not in this request."]);

  await press(page, "Escape", "Escape", "Home", "Enter", "Enter");
  assert.deepEqual(await texts(page, "pre"), ["About Bash.\nAt great length.", "About Bash.\nIn short."]);
  assert.deepEqual(await texts(page, "del, ins"), ["At great length.", "In short."]);
  const [before, after] = await Promise.all((await page.locator("pre").all()).map((pre) => pre.boundingBox()));
  assert.ok(before.y === after.y && before.x + before.width <= after.x);
}

/** @param {Page} page */
export async function timeline(page) {
  const details = async () => (await texts(page, ".details"))[0];
  assert.deepEqual(await texts(page, ".flag"), ["▼", "▼"]);
  assert.match(await details(), /^Request 23 .*Miss: expired.*Idle for 12 minutes.*one-hour cache/);
  await press(page, "Tab", "Tab", "ArrowRight");
  assert.match(await details(), /^Request 24 (?!.*Miss)/);
  await press(page, "Tab", "Tab", "ArrowDown", "Enter");
  assert.match(await details(), /before request 46/);

  await page.selectOption("select", { index: 2 });
  assert.deepEqual(await texts(page, "main"), ["No requests."]);

  await page.selectOption("select", { index: 1 });
  await page.focus(".slider");
  await press(page, "End");
  assert.match(await details(), /^Request 2,000 /);
  const { x } = await page.locator(".cursor").boundingBox();
  assert.ok(x < page.viewportSize().width, "the chart follows the chosen request");
  await page.locator(".flag").last().click();
  assert.match(await details(), /before request 1978/);
}

/** @type {(page: Page, markup: string) => Promise<void>} */
export async function markupInParts(page, markup) {
  await press(page, "Tab", "Tab", "Enter", "Enter");
  for (const place of ["h1", "h2 small", "nav [aria-current]", ".row .name", "pre"]) {
    assert.ok((await texts(page, place))[0].includes(markup), place);
  }
}

/** @type {(page: Page, markup: string) => Promise<void>} */
export async function markupInTimeline(page, markup) {
  for (const place of ["h1", "option", "h2 small", "h3", ".miss p:last-child", ".row .name"]) {
    assert.ok((await texts(page, place))[0].includes(markup), place);
  }
}

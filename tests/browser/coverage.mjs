// Holds a page against the `--json` of the same run. A key that is new there must show here too.

import assert from "node:assert/strict";

/** Codes for scripts, which a page says in other words or by its layout. */
const CODES = ["format", "kind"];
/** A page may show these apart from their entry: in the lines to paste, or in the way to a part. */
const MAY_STAND_APART = ["remedy", "title", "tool", "project"];

/**
 * Opens all that the first view holds, and visits each part. Runs in the page.
 * @returns {Promise<string[]>} What shows in each row, in each opened part, and in the whole view.
 */
async function visibleBlocks() {
  const all = (selector) => [...document.querySelectorAll(selector)];
  // biome-ignore lint/performance/useDomNodeTextContent: hidden text must not count as shown.
  const shownText = (element) => element.innerText;
  for (const details of all("details")) details.open = true;
  while (all(".more:not([hidden])").length) all(".more:not([hidden])")[0].click();
  for (const button of all(".opener button")) button.click();
  const blocks = all("tbody").map(shownText);
  const whole = shownText(document.querySelector("main"));

  const parts = new Set(all("a.row").map((row) => row.hash));
  for (const hash of parts) {
    const hasMoved = new Promise((resolve) => addEventListener("hashchange", resolve, { once: true }));
    location.hash = hash;
    await hasMoved;
    blocks.push(all(".crumbs, .about").map(shownText).join("\n"));
    for (const row of all("a.row")) parts.add(row.hash);
  }
  return [whole, ...blocks];
}

/** @type {(key: string, number: number) => string} As the manual says that people read it. */
function written(key, number) {
  if (key.endsWith("_usd")) return `$${number.toFixed(number > 0 && number < 0.1 ? 4 : 2)}`;
  if (/share|rate/.test(key)) return `${(100 * number).toFixed(1)}%`;
  return number.toLocaleString("en-US");
}

/** @type {(text: string) => string} */
const squeezed = (text) => text.replace(/\s+/g, "");

/** @type {(block: string, key: string, value: string | number) => boolean} */
function shows(block, key, value) {
  if (typeof value === "string") return value.split("\n").every((line) => squeezed(block).includes(squeezed(line)));
  const figures = block.match(/-?\$?\d+(,\d{3})*(\.\d+)?%?/g) ?? [];
  // A sum that lies at the very middle of two cents may be rounded to either.
  const forms = Number.isInteger(value) ? [value] : [value - 1e-9, value + 1e-9];
  return forms.some((form) => figures.includes(written(key, form)));
}

/**
 * Each object of a report, with its own texts and numbers.
 * @param {object} object
 * @param {string} path
 * @returns {Generator<{path: string, values: [string, string | number][]}>}
 */
function* entriesOf(object, path) {
  const values = [];
  for (const [key, value] of Object.entries(object)) {
    for (const one of [value].flat()) {
      if (one === null || typeof one === "boolean" || CODES.includes(key)) continue;
      if (typeof one === "object") yield* entriesOf(one, `${path}.${key}${Array.isArray(value) ? "[]" : ""}`);
      // Nobody needs to read that no line was skipped.
      else if (one !== 0 || path) values.push([key, one]);
    }
  }
  yield { path, values };
}

/**
 * The values of one entry of a list must show together, so that a figure cannot stand at the wrong name.
 * @param {import("playwright-core").Page} page
 * @param {{report: object, stderr: string}} run
 */
export async function requireAllShown(page, { report, stderr }) {
  const [whole, ...blocks] = await page.evaluate(visibleBlocks);
  const everything = [whole, ...blocks].join("\n");
  const missing = [];
  for (const { path, values } of entriesOf(report, "")) {
    // Nor that a cause cost nothing.
    if (path === ".causes[]" && values.some(([key, value]) => key === "cost_usd" && value < 1e-5)) continue;
    const isEntry = path.endsWith("[]");
    const together = values.filter(([key]) => isEntry && !MAY_STAND_APART.includes(key));
    // Each of these is one sentence of the small print.
    const places = path === ".breakpoints[]" ? whole.split("\n") : blocks;
    if (together.length && !places.some((block) => together.every(([key, value]) => shows(block, key, value)))) {
      missing.push(`${path}: ${JSON.stringify(together)}`);
    }
    for (const [key, value] of values.filter((pair) => !together.includes(pair))) {
      if (!shows(everything, key, value)) missing.push(`${path}.${key}: ${value}`);
    }
  }
  for (const [, remark] of stderr.matchAll(/^(?:warning|note): (?!wrote )(.*)$/gm)) {
    if (!shows(whole, "", remark)) missing.push(remark);
  }
  assert.deepEqual(missing, []);
}

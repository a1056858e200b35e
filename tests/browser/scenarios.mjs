// What a user does on each page that `main.rs` writes.

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { requireAllShown } from "./coverage.mjs";

/**
 * @typedef {import("playwright-core").Page} Page
 * @typedef {{report: object, stderr: string, markup: string, folder: string}} Run
 * @typedef {(page: Page, run: Run) => Promise<void>} Scenario
 */

/** @type {(page: Page, selector: string) => Promise<string[]>} */
const texts = (page, selector) => page.locator(selector).allInnerTexts();

/** @type {(page: Page, title: string) => import("playwright-core").Locator} */
const section = (page, title) => page.locator("section", { has: page.locator(`h2:text-is("${title}")`) });

/** @type {(page: Page, name: string) => Promise<void>} */
const arrivesAt = (page, name) => page.locator(".crumbs [aria-current]", { hasText: name }).waitFor();

/** @type {(page: Page, ...names: string[]) => Promise<void>} Goes down the list beside the map. */
async function open(page, ...names) {
  for (const name of names) {
    await page.click(`a.row[title="${name}"]`);
    await arrivesAt(page, name);
  }
}

/** @type {(page: Page, label: string) => Promise<string>} */
const figure = (page, label) => page.locator(`.figures div:has(dt:text-is("${label}")) b`).innerText();

/** @type {(page: Page, selector: string) => Promise<boolean>} Whether its start is well within the window. */
async function isInView(page, selector) {
  const { y } = await page.locator(selector).first().boundingBox();
  return y >= 0 && y < page.viewportSize().height - 100;
}

/** @type {(page: Page) => Promise<number>} How far the pixels for each token differ among the outer tiles. */
async function spreadOfScale(page) {
  const scales = await page.locator(".tile").evaluateAll((tiles) =>
    tiles
      .filter((tile) => tile.style.getPropertyValue("--depth") === "0")
      .map((tile) => {
        const { width, height } = tile.getBoundingClientRect();
        return (width * height) / tile.title.match(/([\d,]+) tokens$/)[1].replaceAll(",", "");
      }),
  );
  assert.ok(scales.length > 5);
  return Math.max(...scales) / Math.min(...scales);
}

/** @type {Scenario} */
export async function allOfInspect(page, run) {
  assert.ok(run.report.parts.some((part) => part.remedy) && run.report.servers.some((server) => !server.is_called));
  await requireAllShown(page, run);
  for (const { name, is_called } of run.report.servers) {
    const row = await section(page, "MCP servers").locator("tbody", { hasText: name }).innerText();
    assert.equal(row.includes("never called"), !is_called);
  }
  assert.match((await texts(page, "footer"))[0], /are estimates/);
  await assert.rejects(requireAllShown(page, { ...run, report: { parts: [{ name: "Bash", bytes: 987_654 }] } }));
}

/** @type {Scenario} */
export async function allOfCache(page, run) {
  const { unpriced_models, unlisted, notes, warnings } = run.report;
  if (unpriced_models.length) assert.ok(unlisted.input && notes.length && warnings.length, "the faults are there");
  await requireAllShown(page, run);
  const inferred = run.report.misses.filter((miss) => miss.inferred);
  assert.equal(await page.locator("td", { hasText: "(inferred)" }).count(), inferred.length);
  assert.equal(await page.locator(".warnings").count(), Number(run.stderr.includes("warning:")));
}

/** @type {Scenario} */
export async function allOfCompare(page, run) {
  assert.ok(run.report.diff);
  await requireAllShown(page, run);
}

/** @type {Scenario} */
export async function search(page) {
  await page.keyboard.press("/");
  await page.keyboard.type("PHOTO-res");
  await section(page, "The whole request").getByRole("link", { name: "photo-resize" }).click();
  await arrivesAt(page, "photo-resize");

  await page.fill("input", "like  a zeppelin.");
  await page.getByRole("link", { name: "https://example.com/rounding" }).click();
  await arrivesAt(page, "example.com");
  assert.deepEqual(await texts(page, "pre mark"), ["like a zeppelin."]);
  assert.ok(await isInView(page, "pre mark"));

  await page.goBack();
  assert.equal(await page.inputValue("input"), "like  a zeppelin.");
  await page.fill("input", "(no such words");
  assert.match((await texts(page, "h1"))[0], /^Nothing found/);
}

/** @type {Scenario} */
export async function map(page) {
  assert.ok((await spreadOfScale(page)) < 1.02, "area is tokens");
  const image = await page.locator('.tile[title^="images:"]').boundingBox();
  const frame = await page.locator(".map").boundingBox();
  assert.ok((image.width * image.height) / (frame.width * frame.height) < 0.03, "most of the bytes, few tokens");

  for (const link of await section(page, "Largest").getByRole("link").all()) {
    await link.click();
    await page.locator('.crumbs a:nth-child(2), h2:text-is("What it is made of")').waitFor();
    await page.goBack();
    await arrivesAt(page, "Whole request");
  }

  await open(page, "instructions");
  const labels = await texts(page, ".tile .name");
  assert.ok(new Set(labels).size === 6 && labels.includes("basket/CLAUDE.md"), String(labels));
  const ends = await page.locator(".row .path").evaluateAll((names) =>
    names.map((name) => {
      const [box, text] = [name, name.firstChild].map((element) => element.getBoundingClientRect());
      return text.left < box.left && text.right <= box.right + 1;
    }),
  );
  assert.deepEqual(ends, Array(6).fill(true), "each path loses its front, and keeps its end");

  await page.keyboard.press("Escape");
  await arrivesAt(page, "Whole request");
  await open(page, "tool results", "Read");
  const files = await texts(page, ".row .name");
  assert.ok(files.length > 5 && files[0] === "/kites/checkout/src/total.rs", String(files));
  await page.keyboard.press("ArrowDown");
  await page.keyboard.press("Enter");
  await arrivesAt(page, files[1]);
  await page.click(".head button");
  assert.deepEqual(await texts(page, ".row .name"), files.toReversed());
}

/** @type {Scenario} */
export async function phone(page) {
  await page.setViewportSize({ width: 390, height: 740 });
  await open(page, "tool results", "Bash", "git log -p");
  assert.ok(await isInView(page, "pre.text"));
  const link = page.url();

  await page.reload();
  await arrivesAt(page, "git log -p");
  assert.ok(await isInView(page, "pre.text"));
  await page.goBack();
  await arrivesAt(page, "Bash");

  await page.goto("about:blank");
  await page.goto(link);
  await arrivesAt(page, "git log -p");
  assert.ok(await isInView(page, "pre.text"));
}

/** @type {Scenario} */
export async function conversation(page, { report }) {
  assert.equal(await figure(page, "Requests"), String(24 + 14));
  assert.equal(await figure(page, "Cost"), `$${report.totals.cost_usd.toFixed(2)}`);
  const misses = await section(page, "Misses").locator("tbody").allInnerTexts();
  assert.equal(misses.length, 3);
  assert.match(misses[0], /idle for 25m/);
  assert.match(misses[1], /subagent: Find every rounding call/);
  assert.match(misses[2], /system/);
  assert.doesNotMatch((await texts(page, "main"))[0], /agent-a8156669/);

  await section(page, "Misses").getByRole("link").nth(1).click();
  await page.locator(".chosen", { hasText: "Request 12 " }).waitFor();
  assert.match((await texts(page, "option:checked"))[0], /^Subagent 1, \$[\d.]+: Find every rounding call$/);
  await page.keyboard.press("ArrowRight");
  await page.reload();
  assert.match((await texts(page, ".chosen"))[0], /^Request 13 (?!.*Miss)/s);
}

/** @type {Scenario} */
export async function overview(page) {
  assert.equal(await page.locator(".day").count(), 14, "a day without work keeps its place");
  const first = await section(page, "Conversations").getByRole("link").first().innerText();
  assert.equal(first, "Mend the rounding in checkout");

  await page.click('a.day[aria-label^="2026-12-10"]');
  await page.locator('h1:text-is("2026-12-10")').waitFor();
  assert.deepEqual(await texts(page, "tbody a"), [first, "Translate the reviews page"]);
  await page.getByRole("link", { name: first }).click();
  await page.locator("h1", { hasText: first }).waitFor();
  assert.match((await texts(page, ".chosen"))[0], /^Request 20 .*Miss: expired/s);

  await page.fill("input", "rounding call");
  assert.ok((await texts(page, "h2")).includes("Subagents"));
}

/** @type {Scenario} */
export async function longConversation(page) {
  await page.focus(".plot");
  await page.keyboard.press("End");
  assert.match((await texts(page, ".chosen"))[0], /^Request 2,000 /);
  assert.ok((await page.locator(".cursor").boundingBox()).x < page.viewportSize().width);
  await page.locator(".flag").last().click();
  assert.match((await texts(page, ".chosen"))[0], /^Request 1,979 .*Miss/s);
}

/** @type {Scenario} */
export async function compare(page) {
  assert.match((await texts(page, ".lead"))[0], /profile lean/);
  assert.match((await texts(page, ".intro"))[0], /load on demand: Agent\.$/);
  assert.ok((await spreadOfScale(page)) < 1.02, "one scale for both maps");

  await open(page, "tools", "Agent");
  assert.match((await texts(page, ".panel:last-child .empty"))[0], /loads on demand/);
  await open(page, "MCP mail");
  assert.deepEqual(await texts(page, ".panel:last-child .empty"), ["Not in this request."]);

  await page.goBack();
  await open(page, "Bash");
  const [removed, added] = await texts(page, ".text :is(del, ins)");
  assert.match(removed, /^At great length/);
  assert.match(added, /^In short/);
  const [before, after] = await Promise.all((await page.locator("pre.text").all()).map((pre) => pre.boundingBox()));
  assert.ok(before.y === after.y && before.x + before.width <= after.x);
}

/** @type {(page: Page) => Promise<boolean>} */
const isFocusInView = (page) =>
  page.evaluate(() => {
    const { top, bottom } = document.activeElement.getBoundingClientRect();
    return document.activeElement !== document.body && top >= 0 && bottom <= innerHeight + 1;
  });

/** @type {Scenario} */
export async function copyButtons(page, { folder }) {
  const copied = await page.evaluate(async () => {
    const all = (selector) => [...document.querySelectorAll(selector)];
    const found = new Set();
    navigator.clipboard.writeText = async (text) => found.add(text);
    const searches = ["photo-resize", "skills", "collapse", "cap", "warehouse", "memory", "=", "[", "}", "e"];
    const places = new Set(["#view=", ...searches.map((words) => `#search=${encodeURIComponent(words)}`)]);
    for (const hash of places) {
      const hasMoved = new Promise((resolve) => addEventListener("hashchange", resolve, { once: true }));
      location.hash = hash;
      await hasMoved;
      for (const button of all(".copy")) button.click();
      for (const link of all("main a[href]")) if (!link.hash.includes("find=")) places.add(link.hash);
    }
    return [...found];
  });
  writeFileSync(join(folder, "copied.json"), JSON.stringify(copied));
  await page.fill("input", "autoMemory");
  assert.match((await texts(page, ".drawbacks"))[0], /keeps no notes/);
}

/** @type {Scenario} */
export async function membersAndFocus(page) {
  await page.getByRole("link", { name: "5 skills, never used" }).press("Enter");
  await page.locator("h1:focus", { hasText: "5 skills, never used" }).waitFor();
  assert.equal(await page.locator("tbody").count(), 5);
  assert.match((await texts(page, ".code pre"))[0], /^\[skills\](\n.+){5}$/);

  for (const width of [1280, 390]) {
    await page.setViewportSize({ width, height: 700 });
    await page.getByRole("link", { name: "triage" }).press("Enter");
    await arrivesAt(page, "triage");
    assert.ok(await isFocusInView(page), `at ${width} px`);
    await page.goBack();
  }
  await page.fill("input", "e");
  const shown = await page.locator("tbody").count();
  await page.locator(".more:visible").first().press("Enter");
  assert.ok((await page.locator("tbody").count()) > shown && (await isFocusInView(page)));
}

/** @type {Scenario} */
export async function readableTexts(page) {
  await page.fill("input", 'class="hero"');
  await page.getByRole("link", { name: "index.html" }).click();
  await arrivesAt(page, "index.html");
  assert.match((await texts(page, "pre.text"))[0], /content:\n<body>\n<p class="hero">/);
  await page.mouse.wheel(0, 90);
  await page.waitForTimeout(400);
  const place = () => page.evaluate(() => [location.hash, scrollY]);
  const before = await place();

  await page.keyboard.press("/");
  await page.keyboard.type("gust");
  const [found] = await texts(page, "tbody td:last-child");
  assert.ok(found.includes("🪁") && found.isWellFormed(), found);
  await page.fill("input", "painted");
  assert.match((await texts(page, "tbody td:last-child"))[0], /^painted 🪁/);
  await page.fill("input", "");
  await arrivesAt(page, "index.html");
  assert.deepEqual(await place(), before);
}

/** @type {Scenario} */
export async function oldHeadline(page, { report }) {
  const known = report.parts.reduce((sum, part) => sum + part.estimated_tokens, 0);
  assert.equal(await figure(page, "Known context"), `~${known.toLocaleString("en-US")}`);
  assert.match((await texts(page, ".figures"))[0], /of\s76,350 billed/);
}

/** @type {Scenario} */
export async function dearestDay(page) {
  assert.match((await texts(page, ".lead"))[0], /Only since 2026-01-01/);
  await page.hover("a.day");
  assert.match((await texts(page, ".dearest"))[0], /^Dearest: 2026-06-14/);
  await page.press(".dearest a", "Enter");
  await page.locator('h1:text-is("2026-06-14")').waitFor();
}

/** @type {Scenario} */
export async function namesakes(page) {
  const costs = (await texts(page, "option")).map((title) => title.match(/\$[\d.]+/)[0]);
  assert.equal(new Set(costs).size, 4);
  assert.match((await texts(page, "option:checked"))[0], /^Subagent 3/);
  assert.match((await texts(page, ".chosen"))[0], /^Request 19 .*Miss/s);
  await section(page, "Misses").getByRole("link").last().press("Enter");
  await page.locator(".plot:focus").waitFor();
  assert.ok(await isFocusInView(page));
}

/** @type {Scenario} */
export async function growth(page) {
  assert.match(await figure(page, "Grew by, in bytes"), /^[\d,]+$/);
  assert.doesNotMatch(await page.locator("main").textContent(), /saved/);
  await page.locator("a.row").first().press("Enter");
  await arrivesAt(page, "tools");
  assert.ok(await isFocusInView(page));
}

/** @type {Scenario} */
export async function limits(page, { report }) {
  const names = { five_hour: "5-hour", seven_day: "weekly" };
  for (const { kind, percent_used, conversations, causes } of report.windows) {
    assert.equal(await figure(page, `The ${names[kind]} limit`), `${percent_used.toFixed(1)}%`);
    assert.equal(conversations.length, 3);
    for (const [title, shares] of Object.entries({ conversation: conversations, cause: causes })) {
      const rows = await section(page, `The ${names[kind]} limit, by ${title}`).locator("tbody").allInnerTexts();
      for (const [index, share] of shares.entries()) {
        assert.ok(
          rows[index].includes(share.title ?? share.name) && rows[index].includes(`${share.percent.toFixed(1)}%`),
        );
      }
    }
  }
  assert.equal(report.windows.length, 2);
  for (const key of ["Tab", "Tab", "Enter"]) await page.keyboard.press(key);
  assert.ok((await texts(page, ".opened"))[0].includes(report.windows[0].conversations[0].session));
}

/** @type {Scenario} */
export async function markup(page, run) {
  await requireAllShown(page, run);
  await page.fill("input", run.markup);
  assert.ok((await texts(page, "mark")).some((text) => text === run.markup));
}

/** @type {Scenario} */
export async function pictures(page, { report, folder }) {
  const [name, last] = report.parts ? ["inspect", "The whole request"] : ["cache", "Conversations"];
  if (report.source) {
    // The path of the scratch home would differ on each run.
    await page.getByText(report.source).evaluate((line) => {
      line.textContent = line.textContent.replace(/.*\/\.claude/, "~/.claude");
    });
  }
  const { y, height } = await section(page, last).boundingBox();
  const clip = { x: 0, y: 0, width: 1280, height: y + height + 20 };
  await page.screenshot({ path: join(folder, `${name}.png`), fullPage: true, clip });
}

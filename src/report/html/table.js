// A table whose rows can link, open, and on a phone become cards.

import { count, el, factList, styled, tinted } from "./dom.js";
import { href } from "./place.js";
import { diffBlock, marked } from "./text.js";

/**
 * @typedef {{heading: string, is_number: boolean}} Column
 * @typedef {object} Row
 * @property {string[]} cells
 * @property {import("./place.js").Place} [link]
 * @property {number} [bar]
 * @property {string} [kind]
 * @property {[string, string][]} [facts]
 * @property {string} [text]
 * @property {string} [diff]
 * @typedef {{columns: Column[], rows: Row[], rows_shown: number}} Grid
 */

/** Each press of the button adds this many, so that a long history stays quick. */
const ROWS_ADDED = 200;

/** @type {(row: Row) => string} */
const hiddenText = (row) => [row.facts?.flat().join("\n"), row.text, row.diff].join("\n");

/** @type {(row: Row) => boolean} */
const hasDetails = (row) => Boolean(row.facts || row.text || row.diff);

/** @type {(grid: Grid, pattern: RegExp) => ?HTMLElement} */
export function searchTable(grid, pattern) {
  const rows = grid.rows.filter((row) => pattern.test(row.cells.join("\n")) || pattern.test(hiddenText(row)));
  return rows.length ? table({ ...grid, rows }, pattern) : null;
}

/** @type {(grid: Grid, pattern?: RegExp) => HTMLElement} */
export function table({ columns, rows, rows_shown }, pattern) {
  const canOpen = rows.some(hasDetails);
  const headings = columns.map(({ heading, is_number }) => el(is_number ? "th.number" : "th", {}, heading));
  const head = el("thead", {}, el("tr", {}, ...headings, canOpen && el("th", { ariaLabel: "Details" })));
  const grid = el("table", {}, head);
  const more = el("button.more", {});
  let shown = 0;
  const showMore = (added) => {
    grid.append(...rows.slice(shown, shown + added).map((row) => rowGroup(row, columns, canOpen, pattern)));
    shown += added;
    const left = rows.length - shown;
    more.hidden = left <= 0;
    more.textContent = left > ROWS_ADDED ? `Show more of the other ${count(left)}` : `Show the other ${left}`;
  };
  more.onclick = () => {
    const firstNew = shown;
    showMore(ROWS_ADDED);
    const row = grid.tBodies[firstNew];
    (row.querySelector("a, button") ?? Object.assign(row, { tabIndex: -1 })).focus();
  };
  // As cards, the rows are twice as tall.
  const first = matchMedia("(max-width: 1000px)").matches ? Math.ceil(rows_shown / 2) : rows_shown;
  // A button would take as much room as the few rows behind it.
  showMore(rows.length <= first + 2 ? rows.length : first);
  return el("div.card.table", {}, grid, more);
}

/** @type {(row: Row, columns: Column[], canOpen: boolean, pattern?: RegExp) => HTMLElement} */
function rowGroup(row, columns, canOpen, pattern) {
  const line = el("tr", {}, ...columns.map((column, index) => cell(row, index, column, pattern)));
  const group = el("tbody", {}, line);
  if (canOpen) line.append(el("td.opener", {}, hasDetails(row) && opener(row, group, pattern)));
  return group;
}

/** @type {(row: Row, index: number, column: Column, pattern?: RegExp) => HTMLElement} */
function cell(row, index, column, pattern) {
  const [first, ...rest] = row.cells[index].split("\n");
  const words = marked(first, pattern);
  const element = el(column.is_number ? "td.number" : "td", {});
  element.dataset.label = column.heading;
  if (first.length <= 20) element.classList.add("short");
  if (index === 0 && row.link) element.append(el("a", { href: href(row.link) }, ...(first ? words : ["Open"])));
  else if (first) element.append(...words);
  element.append(...rest.map((line) => el("small", {}, ...marked(line, pattern))));
  if (index === 0 && row.bar !== undefined) {
    const bar = styled(el("span.bar", {}), { "--length": row.bar });
    element.append(row.kind ? tinted(bar, row.kind) : bar);
  }
  return element;
}

/** @type {(row: Row, group: HTMLElement, pattern?: RegExp) => HTMLElement} */
function opener(row, group, pattern) {
  const button = el("button", { ariaExpanded: false }, row.diff ? "Diff" : row.text ? "Text" : "Details");
  button.onclick = () => {
    const wasOpen = button.ariaExpanded === "true";
    button.ariaExpanded = !wasOpen;
    if (wasOpen) return group.lastChild.remove();
    const text = row.text && el("pre", { tabIndex: 0 }, ...marked(row.text, pattern));
    const content = [row.facts && factList(row.facts), text, row.diff && diffBlock(row.diff, pattern)];
    group.append(el("tr.opened", {}, el("td", { colSpan: row.cells.length + 1 }, ...content)));
  };
  if (pattern && !pattern.test(row.cells.join("\n"))) button.click();
  return button;
}

// The parts of a request: a map or a text for each side, with a list beside them.

import { centre, el, filled, rove, styled, tinted } from "./dom.js";
import { href, isInView } from "./place.js";
import { table } from "./table.js";
import { codeBlock, marked, patternFor, snippet } from "./text.js";
import { drawMap, oneLine, tokensOf } from "./treemap.js";

/**
 * @typedef {{tokens: number, facts: string[], text?: string}} Side
 * @typedef {object} Source
 * @property {string} id
 * @property {string} name
 * @property {string} kind
 * @property {boolean} is_path
 * @property {?number} parent
 * @property {Source[]} children
 * @property {[string, number][]} cells
 * @property {(?Side)[]} sides
 * @property {string} [absence]
 * @property {string} [tag]
 * @property {{summary: string, lines: ?string, drawback: ?string}} [fix]
 * @typedef {{sides: string[], columns: string[], nodes: Source[]}} Parts
 */

const HITS_SHOWN = 30;

/** @type {(nodes: Source[], node: Source) => Source[]} The way from the root to this node. */
const lineage = (nodes, node) => (node.parent === null ? [node] : [...lineage(nodes, nodes[node.parent]), node]);

/** @type {(parts: Parts, pattern: RegExp, words: string) => ?HTMLElement} Hits in names come first. */
export function searchParts({ nodes, columns }, pattern, words) {
  const inNames = [];
  const inTexts = [];
  for (const node of nodes.slice(1)) {
    const found = node.sides.map((side) => snippet(side?.text ?? "", pattern)).find(Boolean);
    const isNamed = pattern.test(node.name);
    if (!found && !isNamed) continue;
    const groups = lineage(nodes, node).slice(1, -1);
    const title = [node.name, groups.map((group) => group.name).join(" › ")].join("\n");
    const cells = [title, node.cells[0][0], (found ?? "").replace(/\s+/g, " ")];
    (isNamed ? inNames : inTexts).push({ cells, link: { part: node.id, find: words } });
  }
  const rows = [...inNames, ...inTexts];
  const headings = [{ heading: "Part" }, { heading: columns[0], is_number: true }, { heading: "In its text" }];
  return rows.length ? table({ columns: headings, rows, rows_shown: HITS_SHOWN }, pattern) : null;
}

/** @type {(parts: Parts) => import("./page.js").Widget} */
export function explorer({ sides, columns, nodes }) {
  for (const node of nodes) node.children = [];
  for (const node of nodes.slice(1)) nodes[node.parent].children.push(node);
  const byId = new Map(nodes.map((node) => [node.id, node]));
  const crumbs = el("nav.crumbs", { ariaLabel: "Breadcrumb" });
  const stage = el("div.stage", {});
  const list = el("div.list", {});
  const element = el(sides.length > 1 ? "div.card.explorer.paired" : "div.card.explorer", {}, crumbs, stage, list);
  const order = { column: 0, sign: -1 };
  let current = nodes[0];

  const chosenRow = () => list.querySelector('.row[tabindex="0"]');

  /** On a phone the list lies below the map or the text, and may be out of view. */
  const focusTarget = () => (isInView(chosenRow()) ? chosenRow() : crumbs.lastChild);

  function drawMaps() {
    for (const frame of stage.querySelectorAll(".map")) drawMap(frame, current, Number(frame.dataset.side));
  }

  /** @param {Source} chosen The row to mark, if it is listed. */
  function drawList(chosen) {
    // A text has its siblings beside it.
    const group = current.children.length || current.parent === null ? current : nodes[current.parent];
    const sortValue = (node) => order.sign * node.cells[order.column][1];
    const sorted = group.children.toSorted((a, b) => sortValue(a) - sortValue(b));
    const rows = filled(
      el("div.rows", {}),
      sorted.map((node) => listRow(node, group, node === chosen)),
    );
    list.replaceChildren(el("div.head", {}, el("span.name", {}, "Part"), ...columns.map(sortButton)), rove(rows));
    centre(rows, rows.querySelector("[aria-current]"));
  }

  /** @type {(title: string, column: number) => HTMLElement} */
  function sortButton(title, column) {
    const isSorted = column === order.column;
    const onclick = () => {
      Object.assign(order, { column, sign: isSorted ? -order.sign : -1 });
      drawList(current);
      list.querySelectorAll(".head button")[column].focus();
    };
    const arrow = isSorted && (order.sign < 0 ? "↓" : "↑");
    return el("button.number", { onclick, title: `Sort by ${title}` }, arrow, title);
  }

  /** @param {import("./place.js").Place} place */
  function show(place) {
    const previous = current;
    const hadFocus = element.contains(document.activeElement);
    current = byId.get(place.part ?? "") ?? nodes[0];
    const crumb = (node) =>
      el("a", { href: href({ part: node.id }), ariaCurrent: node === current ? "location" : null }, node.name);
    crumbs.replaceChildren(...lineage(nodes, current).map(crumb));
    const pattern = place.find?.trim() ? patternFor(place.find) : null;
    stage.replaceChildren(...sides.map((title, side) => panel(current, side, title, pattern)));
    drawMaps();
    drawList(current.children.length ? previous : current);
    for (const text of stage.querySelectorAll("pre.text")) centre(text, text.querySelector("mark"));
    if (hadFocus) chosenRow()?.focus({ preventScroll: true });
    return "part" in place;
  }

  element.onkeydown = ({ key }) => {
    if (key === "Escape" && current.parent !== null) location.hash = href({ part: nodes[current.parent].id });
  };
  new ResizeObserver(drawMaps).observe(stage);
  return { element, show, focusTarget };
}

/** @type {(node: Source, group: Source, isChosen: boolean) => HTMLElement} */
function listRow(node, group, isChosen) {
  const link = { href: href({ part: node.id }), ariaCurrent: isChosen ? "true" : null, title: node.name };
  const title = el("span.title", {}, oneLine(node.name, node.is_path), node.tag && el("small", {}, node.tag));
  const row = el("a.row", link, title, ...node.cells.map(([text]) => el("span.number", {}, text)));
  return styled(tinted(row, node.kind), { "--length": tokensOf(node, 0) / Math.max(1, tokensOf(group, 0)) });
}

/** @type {(node: Source, side: number, title: string, pattern: ?RegExp) => HTMLElement} */
function panel(node, side, title, pattern) {
  const facts = (node.sides[side]?.facts ?? []).map((fact) => el("span", {}, fact));
  const about = el("div.about", {}, title && el("h3", {}, title), el("p.measures", {}, ...facts), fixNote(node));
  return el("div.panel", {}, about, panelBody(node, side, pattern));
}

/** @type {(node: Source) => ?HTMLElement} */
function fixNote({ fix }) {
  if (!fix) return null;
  const drawback = fix.drawback && el("small", {}, `You give up: ${fix.drawback}`);
  const words = el("p", {}, el("b", {}, "To cut it: "), fix.summary, drawback);
  return el("div.fix", {}, words, fix.lines && codeBlock(fix.lines));
}

/** @type {(node: Source, side: number, pattern: ?RegExp) => HTMLElement} */
function panelBody(node, side, pattern) {
  const own = node.sides[side];
  if (!own) return el("p.empty", {}, node.absence ?? "Not in this request.");
  if (node.children.length) {
    if (!own.tokens) return el("p.empty", {}, "This takes no tokens, so it has no area on the map.");
    // The list beside it offers the same links to a keyboard and a screen reader.
    const map = el("div.map", { ariaHidden: true });
    map.dataset.side = side;
    return map;
  }
  if (!own.text) {
    const framing = "The JSON around the text: keys, quotes, brackets and cache markers.";
    return el("p.empty", {}, node.kind === "framing" ? framing : "This part has no text.");
  }
  const view = el("pre.text", { tabIndex: 0, role: "region", ariaLabel: `Text of ${node.name}` });
  const otherText = node.sides[1 - side]?.text;
  if (otherText === undefined) return filled(view, marked(own.text, pattern));
  const shared = new Set(otherText.split("\n"));
  for (const line of own.text.split(/(?<=\n)/)) {
    const isShared = !line.trim() || shared.has(line.replace(/\n$/, ""));
    const changedTag = side ? "ins" : "del";
    view.append(el(isShared ? "span" : changedTag, {}, ...marked(line, pattern)));
  }
  return view;
}

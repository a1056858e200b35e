// The page of `inspect` and `compare`: maps or texts, with a list beside them.

import { count, data, el, mount, percent, plural, rove, styled } from "./dom.js";
import { grow, lineage } from "./tree.js";
import { drawMap, tinted } from "./treemap.js";

/** @typedef {import("./tree.js").Source} Source */

const root = grow(data.panels);
const paired = data.panels.length === 2;
const crumbs = el("nav", { ariaLabel: "Breadcrumb" });
const stage = el("div.stage", {});
const aside = el("aside.card", { ariaLabel: "Parts" });

/** @type {{title: string, value: (node: Source) => number, mark?: string}[]} */
const columns = paired
  ? [
      ...data.panels.map(({ title }, side) => ({ title, value: (node) => node.sizes[side].bytes })),
      { title: "saved", value: ({ sizes }) => sizes[0].bytes - sizes[1].bytes },
    ]
  : [
      { title: "Bytes", value: (node) => node.sizes[0].bytes },
      { title: "~Tokens", value: (node) => node.sizes[0].tokens, mark: "~" },
    ];
const order = { column: columns[0], descending: true };
let current = root;

/**
 * @param {Source} node
 * @param {Source} [from] The row that gets the focus, when it is listed.
 */
function show(node, from = node) {
  const scrolled = node.parts && node.parent === listed() ? aside.querySelector(".rows").scrollTop : 0;
  current = node;
  render(from);
  aside.querySelector(".rows").scrollTop = scrolled;
  aside.querySelector('.row[tabindex="0"]')?.focus();
}

/** A text has its siblings beside it. */
function listed() {
  return current.parts ? current.parent : current;
}

/** @param {Source} [chosen] */
function render(chosen) {
  const crumb = (node) =>
    el("button", { onclick: () => show(node, current), ariaCurrent: node === current ? "location" : null }, node.name);
  crumbs.replaceChildren(...lineage(current).map(crumb));
  stage.replaceChildren(...data.panels.map(panelView));
  renderList(chosen);
  drawMaps();
}

function drawMaps() {
  for (const [side, frame] of stage.querySelectorAll(".map").entries()) drawMap(frame, current, side, show);
}

/** @type {(panel: {title: string, subtitle: string}, side: number) => HTMLElement} */
function panelView({ title, subtitle }, side) {
  const { bytes, tokens, repeats, repeatBytes } = current.sizes[side];
  const facts = [plural(bytes, "byte"), `~${plural(tokens, "token")}`];
  if (current !== root) facts.push(`${percent(bytes, root.sizes[side].bytes)} of the request`);
  if (repeats) facts.push(`${plural(repeats, "repeat")} (${plural(repeatBytes, "byte")})`);
  return el(
    "section.panel",
    { ariaLabel: title },
    el("h2", {}, title, " ", el("small", {}, subtitle)),
    el("p.facts", {}, facts.map((fact) => fact.replaceAll(" ", "\u00a0")).join(" · ")),
    current.parts ? textView(side) : el("div.map", { role: "group", ariaLabel: `Map of ${title}` }),
  );
}

/** @type {(side: number) => HTMLElement} */
function textView(side) {
  const part = current.parts[side];
  if (!part) return el("p.card.empty", {}, "Not in this request.");
  if (!part.text) {
    const framing = "The JSON around the text: keys, quotes, brackets and cache markers.";
    return el("p.card.empty", {}, part.kind === "framing" ? framing : "This part has no text.");
  }
  const view = el("pre.card", { tabIndex: 0, role: "region", ariaLabel: `Text of ${part.name}` });
  const other = paired && current.parts[1 - side];
  if (!other) {
    view.textContent = part.text;
    return view;
  }
  const shared = new Set(other.text.split("\n"));
  for (const line of part.text.split(/(?<=\n)/)) {
    const same = !line.trim() || shared.has(line.replace(/\n$/, ""));
    view.append(same ? line : el(side ? "ins" : "del", {}, line));
  }
  return view;
}

/** @param {Source} [chosen] */
function renderList(chosen) {
  const { column, descending } = order;
  const nodes = [...listed().children.values()];
  nodes.sort((a, b) => (column.value(a) - column.value(b)) * (descending ? -1 : 1));
  const whole = Math.max(1, ...listed().sizes.map((size) => size.bytes));
  const row = (node) => {
    const repeats = Math.max(...node.sizes.map((size) => size.repeats));
    const button = el(
      "button.row",
      { onclick: () => show(node), ariaCurrent: node === chosen ? "true" : null, title: node.name },
      el("span.name", {}, node.name, repeats > 0 && el("small", {}, ` ${plural(repeats, "repeat")}`)),
      ...columns.map(({ value, mark = "" }) => el("span.number", {}, mark + count(value(node)))),
    );
    return styled(tinted(button, node), { "--share": percent(node.sizes[0].bytes, whole) });
  };
  const heading = (by, index) => {
    const onclick = () => {
      Object.assign(order, { column: by, descending: by !== column || !descending });
      renderList(current);
      aside.querySelectorAll(".head button")[index].focus();
    };
    const arrow = by === column && (descending ? "↓ " : "↑ ");
    return el("button.number", { onclick, title: `Sort by ${by.title}` }, arrow, by.title);
  };
  aside.replaceChildren(
    el("div.head", {}, el("span.name", {}, paired ? "Bytes by source" : "Source"), ...columns.map(heading)),
    rove(el("div.rows", {}, ...nodes.map(row))),
  );
}

document.addEventListener("keydown", ({ key }) => {
  if ((key === "Escape" || key === "Backspace") && current.parent) show(current.parent, current);
});

const [before, after] = root.sizes.map((size) => size.bytes);
mount(
  el("p", {}, paired && `${count(before)} → ${count(after)} bytes, ${percent(after, before)} of ${columns[0].title}`),
  [crumbs, el(paired ? "main.parts.paired" : "main.parts", {}, stage, aside)],
  `Area is bytes${paired ? ", to one scale; a marked line is on one side only" : ""}. ` +
    "Bytes are measured; tokens (~) are estimates. Arrow keys move, Enter opens, Esc goes up.",
);
render();
new ResizeObserver(drawMaps).observe(stage);

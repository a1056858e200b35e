// What all parts of a page share. Strings only ever become text nodes.

/**
 * @param {string} spec A tag and its classes: `div.card.wide`.
 * @param {object} properties
 * @param {...(Node | string | false | null | undefined)} children
 * @returns {HTMLElement}
 */
export function el(spec, properties, ...children) {
  const [tag, ...classes] = spec.split(".");
  const element = Object.assign(document.createElement(tag), properties);
  element.classList.add(...classes);
  element.append(...children.filter(Boolean));
  return element;
}

/**
 * Replaces an element's children. Unlike a spread, this takes any number of them.
 * @param {HTMLElement} element
 * @param {(Node | string)[]} children
 */
export function filled(element, children) {
  element.replaceChildren();
  for (const child of children) element.append(child);
  return element;
}

/**
 * The policy forbids style attributes, but allows this.
 * @param {HTMLElement} element
 * @param {Record<string, string | number>} styles
 */
export function styled(element, styles) {
  for (const [name, value] of Object.entries(styles)) element.style.setProperty(name, value);
  return element;
}

/** Kinds of part that are alike get hues that are near. The rest stay grey. */
const HUES = {
  tool: 250,
  "deferred tool": 220,
  system: 295,
  instructions: 150,
  skill: 95,
  agent: 120,
  "MCP instructions": 190,
  "MCP tool names": 205,
  reminder: 350,
  hook: 5,
  postponed: 170,
  history: 20,
  "tool result": 60,
  image: 325,
};

/** @type {(element: HTMLElement, kind: string) => HTMLElement} */
export const tinted = (element, kind) =>
  styled(element, { "--hue": HUES[kind] ?? 0, "--chroma": kind in HUES ? 1 : 0 });

/** @type {(number: number) => string} */
export const count = new Intl.NumberFormat("en-US").format;

/** @type {(facts: [string, string][]) => HTMLElement} */
export const factList = (facts) =>
  filled(
    el("dl.facts", {}),
    facts.map(([label, value]) => el("div", {}, el("dt", {}, label), el("dd", {}, value))),
  );

/** @type {(keys: Record<string, string>) => HTMLElement} The colour of each class, and what it means. */
export const legend = (keys) =>
  el("p.legend", {}, ...Object.entries(keys).map(([series, name]) => el(`span.key.${series}`, {}, name)));

/** @type {(most: number) => number} A top for an axis, whose quarters are round. */
export function axisTop(most) {
  const unit = 10 ** Math.floor(Math.log10(most / 4));
  return 4 * unit * ([1, 1.5, 2, 2.5, 3, 4, 5, 6, 8].find((factor) => 4 * unit * factor >= most) ?? 10);
}

/** @type {(top: number, format: (value: number) => string) => HTMLElement} */
export const axis = (top, format) =>
  el(
    "div.axis",
    { ariaHidden: true },
    ...[4, 3, 2, 1, 0].map((quarter) => el("span", {}, format((top * quarter) / 4))),
  );

/**
 * Makes the links of a list one tab stop, with arrow keys between them.
 * @param {HTMLElement} list
 */
export function rove(list) {
  const links = [...list.querySelectorAll("a")];
  let stop = links.find((link) => link.ariaCurrent) ?? links[0];
  for (const link of links) link.tabIndex = link === stop ? 0 : -1;
  list.onkeydown = (event) => {
    const at = links.indexOf(event.target);
    const moves = { ArrowDown: at + 1, ArrowRight: at + 1, ArrowUp: at - 1, ArrowLeft: at - 1 };
    const next = links[{ ...moves, Home: 0, End: links.length - 1 }[event.key]];
    if (!next || event.altKey || event.metaKey) return;
    event.preventDefault();
    stop.tabIndex = -1;
    stop = next;
    stop.tabIndex = 0;
    stop.focus();
  };
  return list;
}

/**
 * Scrolls a box, and not the page, so that something in it is in the middle.
 * @param {HTMLElement} box Must be positioned.
 * @param {?HTMLElement} inner
 */
export function centre(box, inner) {
  if (inner) box.scrollTop = inner.offsetTop - box.clientHeight / 2;
}

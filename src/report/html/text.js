// Texts: with the words of a search marked, as lines to paste, and as a diff.

import { el, filled } from "./dom.js";

/** More marks than this would only make a long text slow. */
const MOST_MARKS = 500;
/** How many characters stand on each side of a hit in a snippet. */
const SNIPPET_REACH = 60;

/** @type {(words: string) => RegExp} Case does not count, and any white space matches any other. */
export function patternFor(words) {
  const literal = words.trim().replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  return new RegExp(literal.replace(/\s+/g, "\\s+"), "i");
}

/** @type {(text: string, pattern: ?RegExp) => (Node | string)[]} */
export function marked(text, pattern) {
  if (!pattern) return [text];
  const pieces = [];
  let done = 0;
  for (const hit of text.matchAll(new RegExp(pattern, "gi"))) {
    if (pieces.length >= 2 * MOST_MARKS) break;
    pieces.push(text.slice(done, hit.index), el("mark", {}, hit[0]));
    done = hit.index + hit[0].length;
  }
  return [...pieces, text.slice(done)];
}

/** @type {(text: string, pattern: RegExp) => ?string} The first hit, with the words around it. */
export function snippet(text, pattern) {
  const hit = pattern.exec(text);
  if (!hit) return null;
  const start = Math.max(0, hit.index - SNIPPET_REACH);
  const end = hit.index + hit[0].length + SNIPPET_REACH;
  // A cut can fall between the two halves of an emoji.
  const words = text.slice(start, end).replace(/^[\udc00-\udfff]|[\ud800-\udbff]$/g, "");
  return `${start ? "…" : ""}${words}${end < text.length ? "…" : ""}`;
}

/** @type {(text: string, pattern?: RegExp) => HTMLElement} */
export function codeBlock(text, pattern) {
  const lines = el("pre", { tabIndex: 0 }, ...marked(text, pattern));
  const button = el("button.copy", {}, "Copy");
  button.onclick = async () => {
    try {
      await navigator.clipboard.writeText(text);
      button.textContent = "Copied";
    } catch {
      getSelection().selectAllChildren(lines);
    }
  };
  return el("div.code", {}, lines, button);
}

/** @type {(text: string, pattern?: RegExp) => HTMLElement} */
export function diffBlock(text, pattern) {
  const specs = { "+": "ins", "-": "del", "@": "span.hunk" };
  const line = (words) => el(specs[words[0]] ?? "span", {}, ...marked(words, pattern));
  return filled(el("pre.diff", { tabIndex: 0 }), text.split(/(?<=\n)/).map(line));
}

/** @type {(text: string, pattern: RegExp) => string} */
export const linesWith = (text, pattern) =>
  text
    .split("\n")
    .filter((line) => pattern.test(line))
    .join("\n");

/** @type {(config: string, pattern: RegExp) => string} What matches, as a config that is valid by itself. */
export function configWith(config, pattern) {
  const isJson = config.startsWith("{");
  if (isJson) return config;
  const tableWith = (table) => {
    const [header, ...rules] = table.trim().split("\n");
    const found = rules.filter((rule) => pattern.test(rule));
    if (found.length) return [header, ...found];
    return pattern.test(table) ? [header, ...rules] : [];
  };
  const tables = config.split(/^(?=\[)/m);
  return tables.flatMap(tableWith).join("\n") || config;
}

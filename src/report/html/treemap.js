// Draws one group as a squarified treemap (Bruls, Huizing and van Wijk).

import { count, el, plural, rove, styled, sum } from "./dom.js";

/**
 * @typedef {import("./tree.js").Source} Source
 * @typedef {{left: number, top: number, width: number, height: number}} Box
 */

const HEADING = 24;

/** Kinds that are alike get hues that are near. The rest stay grey. */
const HUES = {
  tool: 250,
  "deferred tool": 220,
  system: 295,
  instructions: 150,
  skill: 85,
  agent: 115,
  "MCP instructions": 190,
  "MCP tool names": 205,
  reminder: 350,
  history: 20,
  "tool result": 55,
  image: 325,
};

/** @type {(element: HTMLElement, node: Source) => HTMLElement} */
export const tinted = (element, { kind }) =>
  styled(element, { "--hue": HUES[kind] ?? 0, "--chroma": kind in HUES ? 1 : 0 });

/**
 * @param {number[]} weights Positive, largest first.
 * @param {Box} box
 * @returns {Box[]}
 */
function squarify(weights, { left, top, width, height }) {
  const scale = (width * height) / sum(weights, Number);
  const areas = weights.map((weight) => weight * scale);
  const boxes = [];
  while (boxes.length < areas.length) {
    const start = boxes.length;
    const edge = Math.min(width, height);
    const worst = (total, last) => Math.max(areas[start] / (total / edge) ** 2, (total / edge) ** 2 / areas[last]);
    let [total, end] = [areas[start], start + 1];
    while (end < areas.length && worst(total + areas[end], end) <= worst(total, end - 1)) total += areas[end++];
    const depth = total / edge;
    const upright = width >= height;
    let along = 0;
    for (const area of areas.slice(start, end)) {
      const length = area / depth;
      if (upright) boxes.push({ left, top: top + along, width: depth, height: length });
      else boxes.push({ left: left + along, top, width: length, height: depth });
      along += length;
    }
    if (upright) [left, width] = [left + depth, width - depth];
    else [top, height] = [top + depth, height - depth];
  }
  return boxes;
}

/** @type {(group: Source, side: number, box: Box) => [Source, Box][]} Leaves out what is too small to see. */
function place(group, side, box) {
  const bytes = (node) => node.sizes[side].bytes;
  const nodes = [...group.children.values()].filter(bytes).sort((a, b) => bytes(b) - bytes(a));
  const placed = squarify(nodes.map(bytes), box).map((at, index) => [nodes[index], at]);
  return placed.filter(([, at]) => at.width >= 2 && at.height >= 2);
}

/**
 * @param {HTMLElement} frame
 * @param {Source} group
 * @param {number} side
 * @param {(node: Source) => void} open
 */
export function drawMap(frame, group, side, open) {
  const tile = (spec, node, box) => {
    const { bytes, tokens } = node.sizes[side];
    const title = `${node.name}: ${plural(bytes, "byte")}, ~${plural(tokens, "token")}`;
    const label = el("span.label", {});
    if (box.width > 34 && box.height > 22) {
      // A name that is cut short still helps, but half a number misleads.
      const fits = box.width > 14 + 7 * count(bytes).length;
      label.append(el("b", {}, node.name), el("span", {}, fits && count(bytes)));
    }
    if (box.height > 42) label.classList.add("tall");
    const onclick = (event) => {
      event.stopPropagation();
      open(node);
    };
    const pixels = Object.entries(box).map(([name, value]) => [name, `${value}px`]);
    return styled(el(spec, { title, ariaLabel: title, onclick }, label), Object.fromEntries(pixels));
  };
  // Every panel has the same frame, and fills the share of it that its bytes have of the largest.
  const share = group.sizes[side].bytes / Math.max(1, ...group.sizes.map((size) => size.bytes));
  const whole = { left: 0, top: 0, width: frame.clientWidth, height: frame.clientHeight * share };
  const tiles = place(group, side, whole).map(([node, box]) => {
    const outer = tinted(tile("button.tile", node, box), node);
    if (node.parts || box.width < 70 || box.height < 2.5 * HEADING) return outer;
    const inside = { left: 3, top: HEADING, width: box.width - 8, height: box.height - HEADING - 5 };
    outer.classList.add("group");
    outer.firstChild.classList.remove("tall");
    outer.append(...place(node, side, inside).map(([inner, at]) => tile("span.tile", inner, at)));
    return outer;
  });
  styled(frame, { "--filled": share }).replaceChildren(...tiles);
  rove(frame);
}

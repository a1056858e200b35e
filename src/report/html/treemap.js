// Draws one group as a squarified treemap (Bruls, Huizing and van Wijk). Area is tokens.

import { count, el, filled, styled, tinted } from "./dom.js";
import { href } from "./place.js";

/**
 * @typedef {import("./parts.js").Source} Source
 * @typedef {{left: number, top: number, width: number, height: number}} Box
 */

/** In pixels. */
const HEADING_HEIGHT = 24;
const LINE_HEIGHT = 17;
const DIGIT_WIDTH = 8;

/** @type {(node: Source, side: number) => number} */
export const tokensOf = (node, side) => node.sides[side]?.tokens ?? 0;

/** @type {(name: string, isPath: boolean) => HTMLElement} One line. A path loses its front if it is too long. */
export const oneLine = (name, isPath) => el(isPath ? "span.name.path" : "span.name", {}, el("bdi", {}, name));

/**
 * @param {number[]} weights Positive, largest first.
 * @param {Box} box
 * @returns {Box[]}
 */
function squarify(weights, { left, top, width, height }) {
  const scale = (width * height) / weights.reduce((total, weight) => total + weight, 0);
  const areas = weights.map((weight) => weight * scale);
  const boxes = [];
  while (boxes.length < areas.length) {
    const start = boxes.length;
    const edge = Math.min(width, height);
    const worst = (total, last) => Math.max(areas[start] / (total / edge) ** 2, (total / edge) ** 2 / areas[last]);
    let total = areas[start];
    let end = start + 1;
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
function layOut(group, side, box) {
  const tokens = (node) => tokensOf(node, side);
  const nodes = group.children.filter(tokens).sort((a, b) => tokens(b) - tokens(a));
  const placed = squarify(nodes.map(tokens), box).map((at, index) => [nodes[index], at]);
  return placed.filter(([, at]) => at.width >= 3 && at.height >= 3);
}

/**
 * A tile's name is cut at the end, so it starts with what tells it from its siblings.
 * @param {Source} node
 * @param {Source} group
 */
function tileName(node, group) {
  if (!node.is_path) return group.name.startsWith("MCP ") ? node.name.replace(/^mcp__.+?__/, "") : node.name;
  const names = node.name.split(/(?<=[/\\])/);
  for (let kept = 1; kept < names.length; kept++) {
    const end = names.slice(-kept).join("");
    if (!group.children.some((other) => other !== node && other.name.endsWith(end))) return end;
  }
  return node.name;
}

/** @type {(node: Source, group: Source, side: number, box: Box, lines: number) => HTMLElement} */
function tileLabel(node, group, side, box, lines) {
  const label = el(lines > 1 ? "span.label.tall" : "span.label", {});
  if (box.width < 40 || lines < 1) return label;
  label.append(oneLine(tileName(node, group), false));
  // A name that is cut short still helps, but half a number misleads.
  const tokens = count(tokensOf(node, side));
  if (box.width > 14 + DIGIT_WIDTH * tokens.length) label.append(el("small", {}, tokens));
  return label;
}

/** @type {(node: Source, group: Source, side: number, box: Box, depth: number) => HTMLElement[]} Outer ones first. */
function tilesOf(node, group, side, box, depth) {
  const isOpen = node.children.length > 0 && box.width >= 70 && box.height >= 2.5 * HEADING_HEIGHT;
  const lines = isOpen ? 1 : Math.floor((box.height - 6) / LINE_HEIGHT);
  const title = `${node.name}: ~${count(tokensOf(node, side))} tokens`;
  const link = { href: href({ part: node.id }), title, tabIndex: -1 };
  const tile = el(isOpen ? "a.tile.group" : "a.tile", link, tileLabel(node, group, side, box, lines));
  const pixels = Object.entries(box).map(([name, value]) => [name, `${value}px`]);
  styled(tinted(tile, node.kind), { ...Object.fromEntries(pixels), "--depth": depth });
  if (!isOpen) return [tile];
  const inside = {
    left: box.left + 3,
    top: box.top + HEADING_HEIGHT,
    width: box.width - 6,
    height: box.height - HEADING_HEIGHT - 3,
  };
  return [tile, ...layOut(node, side, inside).flatMap(([inner, at]) => tilesOf(inner, node, side, at, depth + 1))];
}

/**
 * Each side has the same frame, and fills the share of it that its tokens have of the larger side's.
 * @param {HTMLElement} frame
 * @param {Source} group
 * @param {number} side
 */
export function drawMap(frame, group, side) {
  const share = tokensOf(group, side) / Math.max(1, ...group.sides.map((_, other) => tokensOf(group, other)));
  const whole = { left: 0, top: 0, width: frame.clientWidth, height: frame.clientHeight * share };
  const tiles = layOut(group, side, whole).flatMap(([node, box]) => tilesOf(node, group, side, box, 0));
  filled(styled(frame, { "--filled": share }), tiles);
}

// Stacked bars of tokens, one for each request. A series is one path, so thousands stay quick.

import { axis, axisTop, el, styled } from "./dom.js";

/**
 * @typedef {{cost_usd: number, summary: string, detail: string, remedy: string}} Miss
 * @typedef {{read: number, written: number, input: number, output: number}} Usage
 * @typedef {Usage & {about: string, cost: string, miss?: Miss}} Step
 */

/** From the bottom of a bar to its top. */
export const SERIES = { read: "Read from cache", written: "Written to cache", input: "Uncached" };

/** Beyond this many bars, the gaps between them would only flicker. */
const MOST_SPACED_BARS = 120;

/** @type {(step: Step) => number} */
const promptTokens = (step) => step.read + step.written + step.input;

/** @type {(tag: string, attributes: Record<string, string>) => SVGElement} */
function shape(tag, attributes) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}

/** @type {(steps: Step[], top: number) => SVGElement} */
function stackedBars(steps, top) {
  const bars = shape("svg", { viewBox: `0 0 ${steps.length} 1000`, preserveAspectRatio: "none" });
  const width = steps.length > MOST_SPACED_BARS ? 1 : 0.8;
  const floors = steps.map(() => 1000);
  for (const series of Object.keys(SERIES)) {
    const outlines = steps.map((step, index) => {
      const height = (1000 * step[series]) / top;
      floors[index] -= height;
      return `M${index + (1 - width) / 2} ${floors[index]}h${width}v${height}h${-width}z`;
    });
    bars.append(shape("path", { class: series, d: outlines.join("") }));
  }
  return bars;
}

/**
 * @param {Step[]} steps At least one.
 * @param {(index: number) => void} choose
 * @returns {{element: HTMLElement, mark: (index: number, words: string) => void}}
 */
export function chart(steps, choose) {
  const top = axisTop(steps.reduce((most, step) => Math.max(most, promptTokens(step)), 4));
  const cursor = el("div.cursor", {});
  const range = { ariaValueMin: 1, ariaValueMax: steps.length };
  const plot = el("div.plot", { tabIndex: 0, role: "slider", ariaLabel: "Request", ...range }, cursor);
  styled(plot, { "--bars": steps.length }).append(stackedBars(steps, top));

  const every = Math.ceil(axisTop(Math.max(4, steps.length)) / 4);
  for (const [index, step] of steps.entries()) {
    const at = { "--at": index };
    if (step.miss) plot.append(styled(el("span.flag", { title: step.miss.summary }), at));
    if (!index || (index + 1) % every === 0) plot.append(styled(el("span.tick", {}, `${index + 1}`), at));
  }

  plot.onclick = ({ clientX, target }) => {
    const { left, width } = plot.getBoundingClientRect();
    // A flag may be wider than its bar.
    const flagged = target.matches(".flag") && target.style.getPropertyValue("--at");
    choose(flagged ? Number(flagged) : Math.floor(((clientX - left) / width) * steps.length));
  };
  plot.onkeydown = (event) => {
    const at = plot.ariaValueNow - 1;
    const arrows = { ArrowLeft: at - 1, ArrowDown: at - 1, ArrowRight: at + 1, ArrowUp: at + 1 };
    const to = { ...arrows, PageDown: at - 50, PageUp: at + 50, Home: 0, End: steps.length - 1 }[event.key];
    if (to === undefined || event.altKey || event.metaKey) return;
    event.preventDefault();
    choose(to);
  };

  const mark = (index, words) => {
    Object.assign(plot, { ariaValueNow: index + 1, ariaValueText: words });
    styled(cursor, { "--at": index });
  };
  const inShort = new Intl.NumberFormat("en-US", { notation: "compact", maximumFractionDigits: 1 }).format;
  return { element: el("div.chart", {}, axis(top, inShort), plot), mark };
}

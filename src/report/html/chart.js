// Stacked bars of tokens, one for each request. A series is one path, so thousands stay quick.

import { el, styled } from "./dom.js";

/**
 * @typedef {{cause: string, detail: string, tokens: number, cost_usd: ?number, remedy: string}} Miss
 * @typedef {{read: number, written: number, input: number, output: number}} Usage
 * @typedef {Usage & {time: string, model: string, cost_usd: ?number, miss: ?Miss}} Step
 */

/** From the bottom of a bar to its top. */
export const SERIES = { read: "Read from cache", written: "Written to cache", input: "Uncached" };

/** @type {(step: Step) => number} */
export const promptTokens = (step) => step.read + step.written + step.input;

/** @type {(tag: string, attributes: Record<string, string>) => SVGElement} */
function shape(tag, attributes) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}

/** @type {(most: number) => number} A top of the axis whose quarters are round. */
function ceiling(most) {
  const unit = 10 ** Math.floor(Math.log10(most / 4));
  return 4 * unit * [1, 2, 3, 4, 5, 6, 8, 10].find((factor) => 4 * unit * factor >= most);
}

/**
 * @param {Step[]} steps At least one.
 * @param {(index: number) => void} choose
 * @returns {{element: HTMLElement, mark: (index: number, words: string) => void}}
 */
export function chart(steps, choose) {
  const top = ceiling(steps.reduce((most, step) => Math.max(most, promptTokens(step)), 4));
  const bars = shape("svg", { viewBox: `0 0 ${steps.length} 1000`, preserveAspectRatio: "none" });
  const floors = steps.map(() => 1000);
  for (const series of Object.keys(SERIES)) {
    const outlines = steps.map((step, index) => {
      const height = (1000 * step[series]) / top;
      floors[index] -= height;
      return `M${index + 0.1} ${floors[index]}h.8v${height}h-.8z`;
    });
    bars.append(shape("path", { class: series, d: outlines.join("") }));
  }

  const cursor = el("div.cursor", {});
  const plot = styled(el("div.plot", {}, cursor, bars), { "--steps": steps.length });
  const every = Math.min(25, Math.ceil(steps.length / 50) * 5);
  for (const [index, step] of steps.entries()) {
    if (step.miss) plot.append(styled(el("span.flag", { title: step.miss.cause }, "▼"), { "--at": index }));
    if (!index || (index + 1) % every === 0)
      plot.append(styled(el("span.tick", {}, `${index + 1}`), { "--at": index }));
  }
  plot.onclick = ({ clientX }) => {
    const { left, width } = plot.getBoundingClientRect();
    choose(Math.floor(((clientX - left) / width) * steps.length));
  };

  const range = { ariaValueMin: 1, ariaValueMax: steps.length };
  const slider = el("div.slider", { tabIndex: 0, role: "slider", ariaLabel: "Request", ...range }, plot);
  slider.onkeydown = (event) => {
    const at = slider.ariaValueNow - 1;
    const arrows = { ArrowLeft: at - 1, ArrowDown: at - 1, ArrowRight: at + 1, ArrowUp: at + 1 };
    const to = { ...arrows, PageDown: at - 50, PageUp: at + 50, Home: 0, End: steps.length - 1 }[event.key];
    if (to === undefined || event.altKey || event.metaKey) return;
    event.preventDefault();
    choose(to);
  };

  const short = new Intl.NumberFormat("en-US", { notation: "compact" }).format;
  const axis = el("div.axis", {}, ...[4, 3, 2, 1, 0].map((quarter) => el("span", {}, short((top * quarter) / 4))));
  const mark = (index, words) => {
    Object.assign(slider, { ariaValueNow: index + 1, ariaValueText: words });
    styled(cursor, { "--at": index }).scrollIntoView({ block: "nearest", inline: "nearest" });
  };
  return { element: el("div.chart", {}, axis, slider), mark };
}

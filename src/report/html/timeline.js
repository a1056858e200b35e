// The requests of a conversation or of one of its subagents: a chart, and the chosen request.

import { chart, SERIES } from "./chart.js";
import { count, el, factList, filled, legend } from "./dom.js";
import { currentPlace, replacePlace } from "./place.js";

/** @typedef {import("./chart.js").Step} Step */

/** @type {(step: Step, index: number) => HTMLElement[]} */
function describeStep(step, index) {
  const tokens = Object.entries({ ...SERIES, output: "Output" }).map(([key, name]) => [name, count(step[key])]);
  const described = [
    el("h3", {}, `Request ${count(index + 1)} `, el("small", {}, step.about)),
    factList([...tokens, ["Cost", step.cost]]),
  ];
  if (step.miss) {
    const { summary, detail, remedy } = step.miss;
    described.push(el("div.miss", {}, el("b", {}, summary), el("p", {}, detail), el("small", {}, remedy)));
  }
  return described;
}

/** @type {(steps: Step[]) => number} What the dearest miss cost, or -1 if there is none. */
const dearestMiss = (steps) => steps.reduce((most, step) => Math.max(most, step.miss?.cost_usd ?? -1), -1);

/** @type {(timeline: {chains: {title: string, steps: Step[]}[]}) => import("./page.js").Widget} */
export function timeline({ chains }) {
  const picker = filled(
    el("select", { ariaLabel: "Conversation or subagent", hidden: chains.length < 2 }),
    chains.map(({ title }) => el("option", {}, title)),
  );
  const frame = el("div", {});
  const chosen = el("div.chosen", {});
  const keys = legend({ ...SERIES, missed: "Miss" });
  const misses = chains.map(({ steps }) => dearestMiss(steps));
  const usualChain = misses.indexOf(Math.max(...misses));
  let mark;

  /** @type {(wanted: number) => number} */
  function showStep(wanted) {
    const { steps } = chains[picker.selectedIndex];
    const index = Math.max(0, Math.min(steps.length - 1, wanted));
    chosen.replaceChildren(...describeStep(steps[index], index));
    mark(index, `Request ${index + 1}${steps[index].miss ? ", a miss" : ""}`);
    return index;
  }

  /** @param {number} wanted */
  function choose(wanted) {
    const request = showStep(wanted) + 1;
    replacePlace({ view: currentPlace().view ?? "", chain: picker.selectedIndex + 1, request });
  }

  /** Draws the picked chain, and returns the index of its dearest miss, or else of its last request. */
  function drawChain() {
    const { steps } = chains[picker.selectedIndex];
    const drawn = chart(steps, choose);
    mark = drawn.mark;
    frame.replaceChildren(drawn.element);
    const most = dearestMiss(steps);
    return most < 0 ? steps.length - 1 : steps.findIndex((step) => step.miss?.cost_usd === most);
  }

  /** @param {import("./place.js").Place} place */
  function show(place) {
    picker.selectedIndex = chains[place.chain - 1] ? place.chain - 1 : usualChain;
    const usual = drawChain();
    const request = Number.parseInt(place.request, 10);
    showStep(request ? request - 1 : usual);
    return Boolean(request);
  }

  picker.onchange = () => choose(drawChain());
  const element = el("div.card.padded", {}, el("div.toolbar", {}, picker, keys), frame, chosen);
  return { element, show, focusTarget: () => frame.querySelector(".plot") };
}

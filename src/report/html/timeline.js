// The page of cache timelines: a chart, the chosen request and the misses.

import { chart, promptTokens, SERIES } from "./chart.js";
import { count, data, el, mount, percent, plural, rove, sum } from "./dom.js";

/** @typedef {import("./chart.js").Step} Step */

const main = el("main.timeline", {});

/** @type {(usd: ?number) => string} */
const dollars = (usd) => (usd === null ? "no price" : `$${usd.toFixed(usd < 1 ? 3 : 2)}`);

/** @type {(time: string) => string} */
function clock(time) {
  const date = new Date(time);
  return Number.isNaN(date.getTime()) ? time : date.toLocaleString([], { dateStyle: "medium", timeStyle: "medium" });
}

/** @type {(steps: Step[]) => string} */
function tally(steps) {
  return `${plural(steps.length, "request")}, ${plural(steps.filter((step) => step.miss).length, "miss", "misses")}`;
}

/** @type {(steps: Step[]) => HTMLElement} */
function summary(steps) {
  const read = sum(steps, (step) => step.read);
  const facts = [tally(steps), `${percent(read, sum(steps, promptTokens))} of prompt tokens read from cache`];
  const unpriced = steps.filter((step) => step.cost_usd === null).length;
  if (unpriced < steps.length) facts.push(dollars(sum(steps, (step) => step.cost_usd ?? 0)));
  if (unpriced) facts.push(`${count(unpriced)} without a price`);
  const keys = Object.entries(SERIES).map(([series, name]) => el(`span.key.${series}`, {}, name));
  const legend = el("p.legend", {}, ...keys, el("span.alert", {}, "▼ Miss"));
  return el("div.summary", {}, el("p", {}, facts.join(" · ")), legend);
}

/** @type {(step: Step, index: number) => (HTMLElement | string)[]} */
function describe(step, index) {
  const { miss } = step;
  const figures = Object.entries({ ...SERIES, output: "Output" }).map(([key, name]) => [name, count(step[key])]);
  figures.push(["Cost", dollars(step.cost_usd)]);
  const figure = ([name, value]) => el("div", {}, el("dt", {}, name), el("dd", {}, value));
  return [
    el("h2", {}, `Request ${count(index + 1)} `, el("small", {}, `${clock(step.time)} · ${step.model}`)),
    el("dl", {}, ...figures.map(figure)),
    miss
      ? el(
          "div.miss",
          {},
          el("h3.alert", {}, `▼ Miss: ${miss.cause}`),
          el("p.facts", {}, `${plural(miss.tokens, "token")} · ${dollars(miss.cost_usd)}`),
          el("p", {}, miss.detail),
          miss.remedy && el("p", {}, el("b", {}, "Remedy: "), miss.remedy),
        )
      : "",
  ];
}

/** @param {Step[]} steps */
function showTimeline(steps) {
  if (!steps.length) {
    main.replaceChildren(el("p.card.empty", {}, "No requests."));
    return;
  }
  const details = el("section.card.details", { ariaLabel: "Chosen request", tabIndex: 0 });
  const { element, mark } = chart(steps, choose);
  const rows = new Map();
  for (const [index, { miss }] of steps.entries()) {
    if (!miss) continue;
    const name = el("span.name", {}, el("small", {}, `#${index + 1} `), miss.cause);
    const numbers = [count(miss.tokens), dollars(miss.cost_usd)].map((text) => el("span.number", {}, text));
    rows.set(index, el("button.row", { onclick: () => choose(index) }, name, ...numbers));
  }

  /** @param {number} wanted */
  function choose(wanted) {
    const index = Math.max(0, Math.min(steps.length - 1, wanted));
    const step = steps[index];
    details.replaceChildren(...describe(step, index));
    for (const [at, row] of rows) row.ariaCurrent = at === index ? "true" : null;
    rows.get(index)?.scrollIntoView({ block: "nearest" });
    mark(index, `Request ${index + 1}, ${plural(promptTokens(step), "token")}${step.miss ? ", miss" : ""}`);
  }

  const headings = ["Tokens", "Cost"].map((name) => el("span.number", {}, name));
  const misses = el(
    "aside.card",
    { ariaLabel: "Misses" },
    el("div.head", {}, el("span.name", {}, "Misses"), ...headings),
    rows.size ? rove(el("div.rows", {}, ...rows.values())) : el("p.empty", {}, "No misses."),
  );
  main.replaceChildren(el("section.card.overview", {}, summary(steps), element), details, misses);
  choose(rows.keys().next().value ?? 0);
}

const options = data.timelines.map(({ title, steps }) => el("option", {}, `${title} (${tally(steps)})`));
const showPicked = () => showTimeline(data.timelines[picker.selectedIndex]?.steps ?? []);
const picker = el("select", { onchange: showPicked }, ...options);
mount(
  el("label", { hidden: !options.length }, "Timeline ", picker),
  [main],
  "One bar for each request, in tokens. Arrow keys, Page Up, Page Down, Home and End move through the chart.",
);
showPicked();

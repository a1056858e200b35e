// The cost of each day as a bar, which links to that day's conversations.

import { axis, axisTop, el, filled, legend, rove, styled } from "./dom.js";
import { href } from "./place.js";

/**
 * @typedef {object} Day
 * @property {string} day
 * @property {number} cost_usd
 * @property {number} miss_cost_usd
 * @property {string} summary
 * @property {?import("./place.js").Place} link
 */

/** As many dates as fit under the chart on a phone. */
const MOST_DATES = 5;

/** @type {(chart: {days: Day[], dearest: Day}) => import("./page.js").Widget} */
export function dayChart({ days, dearest }) {
  const top = axisTop(days.reduce((most, day) => Math.max(most, day.cost_usd), 0.04));
  const headline = el("p.dearest", {}, "Dearest: ", el("a", { href: href(dearest.link) }, dearest.summary));
  const caption = el("p.caption", {}, "Point at a day, or move to it with the keys.");
  const every = Math.ceil(days.length / MOST_DATES);

  const dayBar = (day, index) => {
    const bar = day.link ? el("a.day", { href: href(day.link), ariaLabel: day.summary }) : el("span.day", {});
    bar.onpointerenter = () => caption.replaceChildren(day.summary);
    bar.onfocus = bar.onpointerenter;
    bar.append(
      styled(el("span.written", {}), { "--length": day.miss_cost_usd / top }),
      styled(el("span.read", {}), { "--length": (day.cost_usd - day.miss_cost_usd) / top }),
    );
    // The year stands in the caption.
    if (index % every === 0) bar.append(el("span.tick", {}, day.day.replace(/^\d{4}-/, "")));
    return bar;
  };
  const plot = styled(filled(el("div.plot.days", {}), days.map(dayBar)), { "--bars": days.length });
  const money = { style: "currency", currency: "USD", trailingZeroDisplay: "stripIfInteger", maximumFractionDigits: 3 };
  const bars = el("div.chart", {}, axis(top, new Intl.NumberFormat("en-US", money).format), rove(plot));
  const keys = legend({ read: "Without misses", written: "Extra cost of misses" });
  return { element: el("div.card.padded", {}, el("div.toolbar", {}, headline, keys), bars, caption) };
}

// Puts a page together, and shows the view or the search that the address asks for.

import { dayChart } from "./days.js";
import { el } from "./dom.js";
import { explorer, searchParts } from "./parts.js";
import { currentPlace, href, replacePlace, reveal, savedScroll, saveScroll, saveScrollFromNowOn } from "./place.js";
import { searchTable, table } from "./table.js";
import { codeBlock, configWith, diffBlock, linesWith, marked, patternFor } from "./text.js";
import { timeline } from "./timeline.js";

/**
 * `content.rs` describes the data.
 * @typedef {import("./place.js").Place} Place
 * @typedef {object} Widget
 * @property {HTMLElement} element
 * @property {(place: Place) => boolean} [show] Says whether the place is within it.
 * @property {() => HTMLElement} [focusTarget] Where the keyboard goes on when a link has led into it.
 * @typedef {{element: HTMLElement, widgets: Widget[], title: string}} Screen
 */

const { command, views } = JSON.parse(document.getElementById("data").textContent);

/** @type {(text: string, drawbacks: string[], pattern?: RegExp) => HTMLElement} */
function configCard(text, drawbacks, pattern) {
  const items = drawbacks.map((drawback) => el("li", {}, drawback));
  return el("div.card", {}, codeBlock(text, pattern), items.length > 0 && el("ul.drawbacks", {}, ...items));
}

/** How each type of section is drawn, and what a search shows of it. */
const SECTION_TYPES = {
  table: { draw: (grid) => ({ element: table(grid) }), search: searchTable },
  code: {
    draw: ({ text, drawbacks }) => ({ element: configCard(text, drawbacks) }),
    search: ({ text, drawbacks }, pattern) =>
      pattern.test(text) && configCard(configWith(text, pattern), drawbacks, pattern),
  },
  diff: {
    draw: ({ text }) => ({ element: el("div.card", {}, diffBlock(text)) }),
    search: ({ text }, pattern) =>
      pattern.test(text) && el("div.card", {}, diffBlock(linesWith(text, pattern), pattern)),
  },
  parts: { draw: explorer, search: searchParts },
  timeline: { draw: timeline },
  days: { draw: dayChart },
};

/** @type {(section: {title: string, intro?: string, is_folded?: boolean}, content: HTMLElement) => HTMLElement} */
function framed({ title, intro, is_folded }, content) {
  const heading = el("h2", {}, title);
  const introduction = intro && el("p.intro", {}, intro);
  if (is_folded) return el("details", {}, el("summary", {}, heading), introduction, content);
  return el("section", {}, heading, introduction, content);
}

/** @type {(text: string) => string} A line may not break between a word and its figure. */
const withFiguresBound = (text) => text.replace(/(?<=[a-z]) (?=\d)/g, "\u00a0");

/** @type {(view: object) => Screen} */
function viewScreen(view) {
  const widgets = view.sections.map((section) => SECTION_TYPES[section.type].draw(section));
  const figure = ({ label, value, detail }) =>
    el("div", {}, el("dt", {}, label), el("dd", {}, el("b", {}, value), el("small", {}, withFiguresBound(detail))));
  const element = el(
    "main",
    {},
    el("div.lead", {}, el("h1", { tabIndex: -1 }, view.title), ...view.subtitles.map((line) => el("p", {}, line))),
    view.warnings.length > 0 && warningList(view.warnings),
    el("dl.figures", {}, ...view.figures.map(figure)),
    ...view.sections.map((section, index) => framed(section, widgets[index].element)),
    el("footer", {}, ...view.notes.map((note) => el("p", {}, note))),
  );
  return { element, widgets, title: view.title };
}

/** @type {(warnings: string[]) => HTMLElement} A long list folds, so that it cannot bury the figures. */
function warningList(warnings) {
  const lines = warnings.map((warning) => el("p", {}, el("b", {}, "Warning: "), warning));
  const rest = lines.length > 4 ? lines.splice(3) : [];
  const folded = rest.length > 0 && el("details", {}, el("summary", {}, `${rest.length} more`), ...rest);
  return el("div.warnings", {}, ...lines, folded);
}

/** @type {(words: string) => Screen} */
function searchScreen(words) {
  const pattern = patternFor(words);
  const { sections, warnings, notes } = views[0];
  const found = [];
  for (const section of sections) {
    const hits = SECTION_TYPES[section.type].search?.(section, pattern, words);
    if (hits) found.push(framed({ title: section.title }, hits));
  }
  const remarks = [...warnings, ...notes].filter((line) => pattern.test(line));
  if (remarks.length) found.push(el("footer", {}, ...remarks.map((line) => el("p", {}, ...marked(line, pattern)))));
  const title = `${found.length ? "Results" : "Nothing found"} for “${words.trim()}”`;
  const element = el("main", {}, el("div.lead", {}, el("h1", { role: "status", tabIndex: -1 }, title)), ...found);
  return { element, widgets: [], title };
}

/** A view is kept once it is drawn, so that Back finds it as it was left. */
const screens = new Map();

/** @type {(place: Place) => Screen} */
function screenAt(place) {
  if (place.search?.trim()) return searchScreen(place.search);
  const view = views.find(({ id }) => id === place.view) ?? views[0];
  if (!screens.has(view)) screens.set(view, viewScreen(view));
  return screens.get(view);
}

const searchBox = el("input", { type: "search", placeholder: "Search (/)", ariaLabel: "Search" });
const wayBack = el("a.back", { href: "#" }, "← Overview");
let shownMain = el("main", {});

/** @returns {?HTMLElement} What should have the focus, if the reader came by a link. */
function showPlace() {
  const place = currentPlace();
  const screen = screenAt(place);
  const isNewScreen = screen.element !== shownMain;
  if (isNewScreen) shownMain.replaceWith(screen.element);
  shownMain = screen.element;
  document.title = `${screen.title} · trimtab`;
  searchBox.value = place.search ?? "";
  wayBack.hidden = screen === screens.get(views[0]);

  const targets = screen.widgets.filter((widget) => widget.show?.(place));
  if (savedScroll() !== undefined) scrollTo(0, savedScroll());
  else if (targets.length) reveal(targets[0].element);
  else if (isNewScreen) scrollTo(0, 0);
  if (targets.length) return targets[0].focusTarget();
  return isNewScreen ? shownMain.querySelector("h1") : null;
}

/** Whether Back leads from the search to the place where it began. */
let hasPlaceBeforeSearch = false;
let isLeavingSearch = false;

// One search is one step for Back, however many keys it took.
searchBox.oninput = () => {
  const place = { search: searchBox.value };
  if (!place.search && hasPlaceBeforeSearch && "search" in currentPlace()) {
    isLeavingSearch = true;
    return history.back();
  }
  if ("search" in currentPlace()) {
    replacePlace(place);
  } else {
    saveScroll();
    history.pushState(null, "", href(place));
    hasPlaceBeforeSearch = true;
  }
  showPlace();
};
addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target === searchBox) return;
  event.preventDefault();
  searchBox.focus({ preventScroll: true });
});
addEventListener("popstate", () => {
  // The user may already be typing the next search.
  const typed = isLeavingSearch && searchBox.value;
  const target = showPlace();
  if (!isLeavingSearch) target?.focus({ preventScroll: true });
  isLeavingSearch = false;
  if (typed) Object.assign(searchBox, { value: typed }).oninput();
});
// A link to where the reader already is must still bring that into view.
addEventListener("click", ({ target }) => {
  if (target.closest("a")?.href === location.href) history.replaceState(null, "");
});

const brand = el("span.brand", {}, el("b", {}, "trimtab "), command);
document.body.append(el("header", {}, brand, wayBack, searchBox), shownMain);
saveScrollFromNowOn();
showPlace();

// Where the reader is. It lives in the address, so that links, Back and a reload all work.

/**
 * @typedef {object} Place
 * @property {string} [view]
 * @property {string} [part]
 * @property {string} [find] Words to mark in the part's text.
 * @property {string} [chain]
 * @property {string} [request]
 * @property {string} [search]
 */

/** @type {() => Place} */
export const currentPlace = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

/** @type {(place: Place) => string} */
export function href(place) {
  // The first view needs no name, but the root of a map is a part with an empty one.
  const fields = Object.entries(place).filter(([key, value]) => value !== "" || key === "part");
  return `#${new URLSearchParams(fields).toString().replaceAll("%2F", "/")}`;
}

/** @type {(place: Place) => void} For small steps, which Back should skip. */
export const replacePlace = (place) => history.replaceState(history.state, "", href(place));

/** @type {() => number | undefined} How far the page was scrolled when the reader was last here. */
export const savedScroll = () => history.state?.scroll;

export const saveScroll = () => history.replaceState({ scroll: scrollY }, "");

export function saveScrollFromNowOn() {
  history.scrollRestoration = "manual";
  let timer;
  addEventListener("scroll", () => {
    clearTimeout(timer);
    timer = setTimeout(saveScroll, 150);
  });
  addEventListener("click", saveScroll, { capture: true });
}

/** @type {(element: ?HTMLElement) => boolean} */
export function isInView(element) {
  const box = element?.getBoundingClientRect();
  return Boolean(box) && box.top >= document.querySelector("header").offsetHeight && box.bottom <= innerHeight;
}

/** @type {(element: HTMLElement) => void} Scrolls only if that shows more of it. */
export function reveal(element) {
  if (!isInView(element)) element.scrollIntoView({ block: "start" });
}

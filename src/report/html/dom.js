// What both pages share. Strings only ever become text nodes.

export const data = JSON.parse(document.getElementById("data").textContent);

/**
 * @param {string} spec A tag and its classes: `div.card.wide`.
 * @param {object} properties
 * @param {...(Node | string | false | null | undefined)} children
 * @returns {HTMLElement}
 */
export function el(spec, properties, ...children) {
  const [tag, ...classes] = spec.split(".");
  const element = Object.assign(document.createElement(tag), properties);
  element.classList.add(...classes);
  element.append(...children.filter(Boolean));
  return element;
}

/**
 * The policy forbids style attributes, but allows this.
 * @param {HTMLElement} element
 * @param {Record<string, string | number>} styles
 */
export function styled(element, styles) {
  for (const [name, value] of Object.entries(styles)) element.style.setProperty(name, value);
  return element;
}

/** @type {(number: number) => string} */
export const count = new Intl.NumberFormat("en-US").format;

/** @type {(number: number, noun: string, nouns?: string) => string} */
export const plural = (number, noun, nouns = `${noun}s`) => `${count(number)} ${number === 1 ? noun : nouns}`;

/** @type {(part: number, whole: number) => string} */
export const percent = (part, whole) => `${(whole ? (100 * part) / whole : 0).toFixed(1)}%`;

/** @type {<T>(items: T[], value: (item: T) => number) => number} */
export const sum = (items, value) => items.reduce((total, item) => total + value(item), 0);

/**
 * Makes the buttons of a list one tab stop, with arrow keys between them.
 * @param {HTMLElement} list
 */
export function rove(list) {
  const buttons = [...list.querySelectorAll("button")];
  let stop = buttons.find((button) => button.ariaCurrent) ?? buttons[0];
  for (const button of buttons) button.tabIndex = button === stop ? 0 : -1;
  list.onkeydown = (event) => {
    const at = buttons.indexOf(event.target);
    const moves = { ArrowDown: at + 1, ArrowRight: at + 1, ArrowUp: at - 1, ArrowLeft: at - 1 };
    const next = buttons[{ ...moves, Home: 0, End: buttons.length - 1 }[event.key]];
    if (!next || event.altKey || event.metaKey) return;
    event.preventDefault();
    stop.tabIndex = -1;
    stop = next;
    stop.tabIndex = 0;
    stop.focus();
  };
  return list;
}

/**
 * @param {HTMLElement} beside What stands beside the title.
 * @param {HTMLElement[]} content
 * @param {string} help
 */
export function mount(beside, content, help) {
  document.title = data.title;
  document.body.append(el("header", {}, el("h1", {}, data.title), beside), ...content, el("footer", {}, help));
}

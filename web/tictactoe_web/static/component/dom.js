/** @typedef {Element | false | undefined} Part one that is no element is left out */

/**
 * Make an element. Strings among its children become text, never markup.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string>} attributes
 * @param {(Node | string)[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function make(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

// Style sheets such as Pico's and Tailwind's select `[type=button]` and `[role=group]`, which outweighs
// our rules. These two say the same without those attributes.

/** A button of no form submits none. */
export const OUTSIDE_ANY_FORM = { form: "" };

/** @param {Record<string, string>} attributes */
export const group = (attributes) => make("fieldset", { ...OUTSIDE_ANY_FORM, ...attributes });

/** Make an SVG element.
 * @param {string} tag @param {Record<string, string | number>} attributes @param {Node[]} children */
export function shape(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  element.append(...children);
  return element;
}

/** Unlike `disabled`, this leaves the keyboard's focus where it is.
 * @param {Element} element @param {boolean} isEnabled */
export function enable(element, isEnabled) {
  setAttributes(element, { "aria-disabled": String(!isEnabled) });
}

/** @param {Record<string, string>} attributes @param {string} text @param {() => void} action */
export function button(attributes, text, action) {
  const element = make("button", { ...OUTSIDE_ANY_FORM, ...attributes }, text);
  element.addEventListener("click", () => {
    if (element.getAttribute("aria-disabled") !== "true") action();
  });
  return element;
}

/** Writing a value that is already there would cost a board of 400 cells a new layout.
 * @param {Element} element @param {Record<string, string | undefined>} attributes none removes one */
export function setAttributes(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value === undefined) element.removeAttribute(name);
    else if (element.getAttribute(name) !== value) element.setAttribute(name, value);
  }
}

/** Setting the same text again would have a screen reader repeat it.
 * @param {Element} element @param {string} text */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/** Make these the children. Those that stay are not moved, so they keep the focus.
 * @param {Element} parent @param {Part[]} parts */
export function arrange(parent, parts) {
  const wanted = parts.filter((part) => typeof part === "object");
  for (const child of [...parent.children]) if (!wanted.includes(child)) child.remove();
  wanted.forEach((part, place) => {
    if (parent.children[place] !== part) parent.insertBefore(part, parent.children[place] ?? null);
  });
}

/** Resolves after a time, or rejects at once when aborted.
 * @param {number} ms @param {AbortSignal} signal @returns {Promise<void>} */
export function sleep(ms, signal) {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const abort = () => {
      clearTimeout(timer);
      reject(signal.reason);
    };
    const timer = setTimeout(() => {
      signal.removeEventListener("abort", abort);
      resolve();
    }, ms);
    signal.addEventListener("abort", abort, { once: true });
  });
}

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

/** Unlike `disabled`, this leaves the keyboard's focus where it is.
 * @param {Element} element @param {boolean} isEnabled */
export function enable(element, isEnabled) {
  element.setAttribute("aria-disabled", String(!isEnabled));
}

/** @param {Record<string, string>} attributes @param {string} text @param {() => void} action */
export function button(attributes, text, action) {
  const element = make("button", { type: "button", ...attributes }, text);
  element.addEventListener("click", () => {
    if (element.getAttribute("aria-disabled") !== "true") action();
  });
  return element;
}

/** Setting the same text again would have a screen reader repeat it.
 * @param {Element} element @param {string} text */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/** @param {Element} element @param {boolean} isPresent @param {Element} parent */
export function setPresent(element, isPresent, parent) {
  if (!isPresent) element.remove();
  else if (!element.parentNode) parent.append(element);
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

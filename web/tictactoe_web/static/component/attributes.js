// The element's attributes, and the properties that reflect them.

/** @type {Record<string, "flag" | "number" | "text">} a change to one of these starts another game */
const OF_THE_GAME = {
  ...{ quantum: "flag", "auto-play": "flag", solve: "flag", analysis: "flag" },
  ...{ "board-size": "number", "win-length": "number", rule: "text", "first-player": "text" },
  ...{ human: "text", model: "text", server: "text" },
  ...{ record: "text", position: "text", "next-player": "text", moves: "text" },
  ...{ played: "text", variations: "text", swap2: "text", clock: "text", "time-left": "text" },
};

/** @type {typeof OF_THE_GAME} */
const KINDS = {
  ...OF_THE_GAME,
  ...{ level: "number", engine: "text", appearance: "text", "open-at": "text" },
  ...{ coordinates: "flag", evaluation: "flag", hint: "flag" },
  ...{ "move-list": "flag", "move-numbers": "flag", "heat-map": "flag" },
};

export const ATTRIBUTES = Object.keys(KINDS);
export const GAME_ATTRIBUTES = Object.keys(OF_THE_GAME);

/** @param {string} attribute */
export const propertyOf = (attribute) => attribute.replace(/-./g, (pair) => pair[1].toUpperCase());

/** React 18, and React on a server, write `boardSize` as an attribute, which HTML reads so.
 * @param {string} attribute */
export const undashed = (attribute) => attribute.replaceAll("-", "");

/** @param {Element} element @param {string} name */
const read = (element, name) => element.getAttribute(name) ?? element.getAttribute(undashed(name));

/** Frameworks write a false flag as the text "false". @param {string | null} text */
const meansOn = (text) => text !== null && text.trim().toLowerCase() !== "false";

/** @param {Element} element @param {string} name */
export const isOn = (element, name) => meansOn(read(element, name));

/** @param {Element} element @param {string} name @returns {string | undefined} none if blank */
export function textOf(element, name) {
  const text = read(element, name);
  return text?.trim() ? text : undefined;
}

/** @param {Element} element @param {string} name */
export function valueOf(element, name) {
  if (KINDS[name] === "flag") return isOn(element, name);
  const text = textOf(element, name);
  return text && KINDS[name] === "number" ? Number(text) : text;
}

/** @param {Element} element @param {string} name @param {unknown} value */
function write(element, name, value) {
  if (undashed(name) !== name) element.removeAttribute(undashed(name));
  if (KINDS[name] === "flag") {
    const isWanted = typeof value === "string" ? meansOn(value) : Boolean(value);
    if (isWanted) element.setAttribute(name, "");
    else element.removeAttribute(name);
  } else if (value === undefined || value === null || value === false) {
    element.removeAttribute(name);
  } else {
    element.setAttribute(name, String(value));
  }
}

/** Give an element's class a property for each attribute. @param {Element} prototype */
export function reflectAttributes(prototype) {
  for (const name of ATTRIBUTES) {
    Object.defineProperty(prototype, propertyOf(name), {
      configurable: true,
      get() {
        return valueOf(this, name);
      },
      set(value) {
        write(this, name, value);
      },
    });
  }
}

// The element's attributes, checked.
import { defaultWinLength } from "./rules.js";
import { ruleIn } from "./service.js";

/** @import { Game, Player, Rule } from "./rules.js" */
/** @import { Service } from "./service.js" */

/**
 * @typedef {object} Settings
 * @property {boolean} quantum
 * @property {boolean} autoPlay
 * @property {Player} human
 * @property {Player} firstPlayer
 * @property {number} [size]
 * @property {number} [winLength]
 * @property {Rule} [rule]
 * @property {number} [level]
 * @property {string} [model]
 * @property {string} [engine] as the contract names it
 */

/**
 * @typedef {object} Listing
 * @property {{ name: string, boardSize: number, winLength: number, rule?: string }[]} models
 * @property {{ name: string, weights: Record<string, number> }[]} [aliases]
 */

const LARGEST_SIZE = 20;
const RENJU = { size: 15, winLength: 5 };

/** @param {Element} element @param {string} name @param {string[]} allowed in any case */
function read(element, name, allowed) {
  const value = element.getAttribute(name)?.trim().toUpperCase();
  if (!value || allowed.some((each) => each.toUpperCase() === value)) return value || undefined;
  throw new Error(`${name} must be one of ${allowed.join(", ")}.`);
}

/** @param {Element} element */
export function readEngine(element) {
  const name = read(element, "engine", ["policy", "search", "guided"]);
  return name && `ENGINE_${name}`;
}

/** @param {Element} element */
export function readRule(element) {
  const name = read(element, "rule", ["freestyle", "exact", "renju"]);
  return /** @type {Rule | undefined} */ (name?.toLowerCase());
}

/** @param {Element} element @returns {Settings} */
export function readSettings(element) {
  /** @param {string} name @param {number} least @param {number} most */
  const number = (name, least, most) => {
    const allowed = Array.from({ length: most - least + 1 }, (_, i) => String(least + i));
    return Number(read(element, name, allowed)) || undefined;
  };
  /** @param {string} name */
  const player = (name) => (read(element, name, ["X", "O"]) === "O" ? "O" : "X");

  const model = element.getAttribute("model") || undefined;
  const rule = readRule(element);
  const size = number("board-size", 3, LARGEST_SIZE);
  const longest = size ?? (model || rule === "renju" ? LARGEST_SIZE : 3);
  return {
    quantum: element.hasAttribute("quantum"),
    autoPlay: element.hasAttribute("auto-play"),
    human: player("human"),
    firstPlayer: player("first-player"),
    size,
    winLength: number("win-length", 1, longest),
    rule,
    level: number("level", 1, 5),
    model,
    engine: readEngine(element),
  };
}

/**
 * A record's headers choose its game, so an attribute may only agree with them.
 * @param {Element} element @param {Game} game
 */
export function requireAgreement(element, { size, winLength, rule, firstPlayer }) {
  for (const [name, header, value] of [
    ["board-size", "BoardSize", `${size}`],
    ["win-length", "WinLength", `${winLength}`],
    ["rule", "Rule", rule],
    ["first-player", "FirstPlayer", firstPlayer],
  ]) {
    const asked = element.getAttribute(name)?.trim();
    if (asked && asked.toUpperCase() !== value.toUpperCase())
      throw new Error(
        `${name} is ${asked}, but this game's is ${value}; set its ${header} header.`,
      );
  }
}

/**
 * A named model fills in what the attributes leave out.
 * @param {Settings} settings @param {Service} service @param {AbortSignal} signal
 * @returns {Promise<Game>}
 */
export async function gameOf(settings, service, signal) {
  const { model, firstPlayer } = settings;
  let { size, winLength, rule } = settings;
  if (model && !(size && winLength && rule)) {
    const found = await findModel(model, service, signal);
    size ??= found.boardSize;
    winLength ??= found.winLength;
    rule ??= ruleIn(found);
  }
  return { ...withDefaults(size, winLength, rule), firstPlayer };
}

/** @param {string} model @param {Service} service @param {AbortSignal} signal */
async function findModel(model, service, signal) {
  /** @type {Listing} */
  const { models, aliases = [] } = await service.call("ListModels", {}, { signal });
  const [wanted] = model.split("@");
  const members = aliases.find(({ name }) => name === wanted)?.weights ?? { [wanted]: 1 };
  const found = models.find(({ name }) => Object.hasOwn(members, name));
  if (!found) throw new Error(`No model is named ${model}.`);
  return found;
}

/** @param {number} [size] @param {number} [winLength] @param {Rule} rule */
function withDefaults(size, winLength, rule = "freestyle") {
  size ??= rule === "renju" ? RENJU.size : 3;
  winLength ??= defaultWinLength(size, rule);
  if (rule === "renju" && (winLength !== RENJU.winLength || size < winLength))
    throw new Error("Renju is five in a row: it needs a win-length of 5, and a board-size to fit.");
  return { size, winLength, rule };
}

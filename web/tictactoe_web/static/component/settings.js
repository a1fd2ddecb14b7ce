// The element's attributes, checked.
import { isOn, textOf } from "./attributes.js";
import { readTimeControl } from "./clock.js";
import { ruleIn } from "./contract.js";
import { readBoard } from "./notation.js";
import { defaultWinLength } from "./rules.js";

/** @import { TimeControl } from "./clock.js" */
/** @import { ModelInfo } from "./contract.js" */
/** @import { Game, Player, Rule, State } from "./rules.js" */
/** @import { Service } from "./service.js" */

/**
 * @typedef {object} Settings
 * @property {boolean} quantum
 * @property {boolean} autoPlay
 * @property {Player} human
 * @property {Player} firstPlayer
 * @property {Player} [nextPlayer] makes the board a set-up
 * @property {boolean} opensAtEnd
 * @property {number[]} [cells] the board to start from
 * @property {number} [size]
 * @property {number} [winLength]
 * @property {Rule} [rule]
 * @property {number} [level]
 * @property {string} [model]
 * @property {string} [engine] as the contract names it
 * @property {"PERSON" | "ENGINE"} [swap2] who sets the first three stones
 * @property {TimeControl} [clock]
 */

/**
 * @typedef {object} Listing
 * @property {ModelInfo[]} models
 * @property {{ name: string, weights: Record<string, number> }[]} [aliases]
 */

const LARGEST_SIZE = 20;
const RENJU = { size: 15, winLength: 5 };

/** @param {Element} element @param {string} name @param {string[]} allowed in any case */
function read(element, name, allowed) {
  const value = textOf(element, name)?.trim().toUpperCase();
  if (!value || allowed.some((each) => each.toUpperCase() === value)) return value || undefined;
  throw new Error(`${name} must be one of ${allowed.join(", ")}.`);
}

/** @param {Element} element */
function readEngine(element) {
  const name = read(element, "engine", ["policy", "search", "guided"]);
  return name && `ENGINE_${name}`;
}

/** @param {Element} element */
function readRule(element) {
  const name = read(element, "rule", ["freestyle", "exact", "renju"]);
  return /** @type {Rule | undefined} */ (name?.toLowerCase());
}

/** @param {Element} element @returns {Settings} */
export function readSettings(element) {
  /** @param {string} name @param {number} least @param {number} most */
  const number = (name, least, most) => {
    const text = textOf(element, name);
    const value = Number(text);
    if (!text || (Number.isInteger(value) && least <= value && value <= most))
      return value || undefined;
    throw new Error(`${name} must be a whole number from ${least} to ${most}, not ${text}.`);
  };
  /** @param {string} name */
  const player = (name) => (read(element, name, ["X", "O"]) === "O" ? "O" : "X");

  read(element, "appearance", ["marks", "stones"]);
  const model = textOf(element, "model");
  const board = textOf(element, "position");
  const cells = board ? readBoard(board) : undefined;
  const rule = readRule(element);
  const size = number("board-size", 3, LARGEST_SIZE) ?? (cells && Math.sqrt(cells.length));
  return {
    quantum: isOn(element, "quantum"),
    autoPlay: isOn(element, "auto-play"),
    human: player("human"),
    firstPlayer: player("first-player"),
    nextPlayer: textOf(element, "next-player") ? player("next-player") : undefined,
    opensAtEnd: read(element, "open-at", ["start", "end"]) === "END",
    cells,
    size,
    winLength: number("win-length", 1, size ?? LARGEST_SIZE),
    rule,
    level: number("level", 1, 5),
    model,
    engine: readEngine(element),
    swap2: /** @type {Settings["swap2"]} */ (read(element, "swap2", ["person", "engine"])),
    clock: readTimeControl(textOf(element, "clock"), textOf(element, "time-left")),
  };
}

/**
 * A record's headers choose its game, so an attribute may only agree with them.
 * @param {Element} element @param {State} start
 */
export function requireAgreement(element, { game, player }) {
  const { size, winLength, rule, firstPlayer } = game;
  for (const [name, header, value] of [
    ["board-size", "BoardSize", `${size}`],
    ["win-length", "WinLength", `${winLength}`],
    ["rule", "Rule", rule],
    ["first-player", "FirstPlayer", firstPlayer],
    ["next-player", "NextPlayer", player],
  ]) {
    const asked = textOf(element, name)?.trim();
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
  if (winLength > size)
    throw new Error(`win-length must be a whole number from 1 to ${size}, not ${winLength}.`);
  return { size, winLength, rule };
}

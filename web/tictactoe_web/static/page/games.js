// The games that have names, and the ids by which the server and the page's address know any game.
import { goalOf, LARGEST_SMALL_SIZE } from "../component/appearance.js";

/** @import { Rule } from "../component/rules.js" */
/** @typedef {{ size: number, winLength: number, rule: Rule }} Kind */

/** @type {Record<string, string | undefined>} */
export const NAMES = { "3x3-k3": "Tic-tac-toe", "15x15-k5": "Gomoku", "15x15-k5-renju": "Renju" };

/** @param {Kind} kind */
export const idOf = ({ size, winLength, rule }) =>
  `${size}x${size}-k${winLength}${rule === "freestyle" ? "" : `-${rule}`}`;

/** @param {string} id @returns {Kind} */
export function kindOf(id) {
  const [, side, length, rule = "freestyle"] =
    /^(\d+)x\1-k(\d+)(?:-(exact|renju))?$/.exec(id) ?? [];
  const [size, winLength] = [Number(side), Number(length)];
  const fits = size >= 3 && size <= 20 && winLength >= 1 && winLength <= size;
  if (!fits || (rule === "renju" && winLength !== 5))
    throw new Error(`There is no game ${id.slice(0, 30)}.`);
  return { size, winLength, rule: /** @type {Rule} */ (rule) };
}

/** @param {string} id */
export function nameOf(id) {
  const kind = kindOf(id);
  return NAMES[id] ?? `${kind.size}×${kind.size}, ${goalOf(kind)}`;
}

/** @param {string} player @param {Pick<Kind, "size" | "rule">} kind @param {string} [first] who starts */
export function colourOf(
  player,
  { size, rule },
  first = "X",
  hasStones = size > LARGEST_SMALL_SIZE,
) {
  const black = rule === "renju" ? first : "X";
  if (!hasStones) return player;
  return player === black ? "Black" : "White";
}

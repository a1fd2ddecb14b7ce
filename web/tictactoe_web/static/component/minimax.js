// Perfect play on 3×3: win soonest, lose latest.
import { legalMoves, play } from "./rules.js";

/** @import { State } from "./rules.js" */

const AFTER_THE_LAST = 10;

/** @type {Map<string, number>} */
const values = new Map();

/** @param {State} state @returns {number[]} ascending */
export function bestMoves(state) {
  const best = valueOf(state);
  return legalMoves(state).filter((move) => -valueOf(play(state, move)) === best);
}

/** @param {State} state @returns {number | undefined} how many moves a forced win takes, if there is one */
export function pliesToEnd(state) {
  const value = Math.abs(valueOf(state));
  return value ? AFTER_THE_LAST - value - state.cells.filter(Boolean).length : undefined;
}

/** @param {State} state @returns {number} for the player to move; larger for a sooner end */
export function valueOf(state) {
  if (state.status === "DRAW") return 0;
  if (state.status !== "IN_PROGRESS") return state.cells.filter(Boolean).length - AFTER_THE_LAST;
  const key = state.player + state.cells.join();
  let value = values.get(key);
  if (value === undefined) {
    value = Math.max(...legalMoves(state).map((move) => -valueOf(play(state, move))));
    values.set(key, value);
  }
  return value;
}

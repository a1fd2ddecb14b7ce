// Pasted records, as the server reads them.
import { ruleName, stateIn } from "../component/contract.js";
import { PASS, play } from "../component/rules.js";

/** @import { State } from "../component/rules.js" */
/** @import { Service } from "../component/service.js" */
/** @import { Kind } from "./games.js" */

const MOST_MOVES = 5000;

/** The reasons that only another text can mend. */
export const OF_THE_TEXT = ["ATN_INVALID", "LIMIT_EXCEEDED", "FIELD_INVALID", "BOARD_SIZE_INVALID"];

/**
 * @param {Service} service @param {string} text @param {AbortSignal} signal
 * @param {Partial<Kind>} kind what holds where the text does not say
 * @returns {Promise<any>} the contract's ReadGameResponse
 */
export function readRecord(service, text, signal, { size, winLength, rule } = {}) {
  const request = { text, boardSize: size, winLength, rule: rule && ruleName(rule) };
  return service.call("ReadGame", request, { signal, timeoutMs: 30_000 });
}

/** For a second reading, whose failure only says that the first one stands. @param {any} error */
export function unlessOfTheText(error) {
  if (!OF_THE_TEXT.includes(error.reason)) throw error;
}

/** @param {any} record the contract's @returns {State[][]} its lines, the main one first */
export function linesOf({ start, moves }) {
  if (moves.length > MOST_MOVES)
    throw new Error(
      `The board takes ${MOST_MOVES.toLocaleString("en")} moves, and this record has more.`,
    );
  const lines = [[stateIn(start)]];
  /** @type {{ line: State[], length: number }[]} for each move: a line, and how much of it leads there */
  const places = [];
  for (const { move = PASS, parent } of moves) {
    const place = places[parent] ?? { line: lines[0], length: 1 };
    const isLast = place.length === place.line.length;
    const line = isLast ? place.line : (lines[lines.length] = place.line.slice(0, place.length));
    places.push({ line, length: line.push(play(line[line.length - 1], move)) });
  }
  return lines;
}

/** @param {any} record the contract's @returns {string[]} */
export const warningsOf = ({ warnings }) =>
  warnings.map(
    (/** @type {any} */ { line, column, message }) =>
      `At line ${line}, column ${column}: ${message}`,
  );

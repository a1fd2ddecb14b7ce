// A game as the page's address gives it, and the board that shows it.
import { make } from "../component/dom.js";
import {
  playLines,
  playMoves,
  readBoard,
  startOf,
  writeBoard,
  writeMoves,
} from "../component/notation.js";
import { needsNextPlayer, opponentOf, stateOf } from "../component/rules.js";
import { idOf, kindOf } from "./games.js";

/** @import { TicTacToeEventMap } from "../tic-tac-toe.js" */
/** @import { Game, Player, State } from "../component/rules.js" */

/**
 * @typedef {object} Setup
 * @property {string} game its id
 * @property {string} [first] O, if that side starts
 * @property {string} [position] a board that the moves start from
 * @property {string} [next] who moves first there, if it is set up
 * @property {string} [moves]
 * @property {string} [variations] all its lines, if it has several
 *
 * @typedef {TicTacToeEventMap["position"]["detail"]} Shown
 */

/** @param {Setup} setup @returns {Game} */
const gameIn = ({ game, first }) => ({ ...kindOf(game), firstPlayer: first === "O" ? "O" : "X" });

/** @param {Setup} setup */
const nextIn = ({ next }) => (next === "X" || next === "O" ? next : undefined);

/** @param {Setup} setup @returns every state of it; throws if it cannot be played */
export const statesOf = (setup) => playMoves(startIn(setup), setup.moves ?? "");

/** @param {Setup} setup @returns the main line first; throws if one cannot be played */
export const linesIn = (setup) =>
  playLines(startIn(setup), setup.variations || (setup.moves ?? ""));

/** @param {Setup} setup */
function startIn(setup) {
  const cells = setup.position ? readBoard(setup.position) : undefined;
  return startOf(gameIn(setup), cells, nextIn(setup));
}

/** @param {{ left?: string }} match @returns {Player | undefined} */
export const loserOnTime = ({ left = "" }) =>
  /** @type {Player[]} */ (["X", "O"])[left.split(",").indexOf("0")];

/** @param {Setup & { left?: string }} setup @returns {State["status"]} on the board, or on the clock */
export function statusOf(setup) {
  const loser = loserOnTime(setup);
  if (loser) return `${opponentOf(loser)}_WON`;
  return statesOf(setup).at(-1)?.status ?? "IN_PROGRESS";
}

/** @param {State} start @param {number[]} moves @returns {Setup} */
export function setupOf({ game, cells, player, isSetUp }, moves) {
  return {
    game: idOf(game),
    first: game.firstPlayer === "O" ? "O" : undefined,
    position: cells.some(Boolean) ? writeBoard(cells) : undefined,
    next: isSetUp ? player : undefined,
    moves: writeMoves(game, moves),
  };
}

/** @param {Shown} shown @param {number[]} moves from its start */
export function setupShown(shown, moves) {
  const { cells, nextPlayer } = shown.start;
  const start = stateOf(shown, cells, nextPlayer);
  return setupOf({ ...start, isSetUp: needsNextPlayer(start) }, moves);
}

/** @param {Setup} setup */
export function boardFor(setup) {
  const { size: boardSize, ...rest } = gameIn(setup);
  const start = { position: setup.position, nextPlayer: nextIn(setup), played: setup.moves };
  return Object.assign(make("tic-tac-toe"), { boardSize, ...rest, ...start });
}

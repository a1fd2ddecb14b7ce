// A game as the page's address gives it, and the board that shows it.
import { make } from "../component/dom.js";
import { playMoves, readBoard, startOf, writeMoves } from "../component/notation.js";
import { idOf, kindOf } from "./games.js";

/** @import { TicTacToeEventMap } from "../tic-tac-toe.js" */
/** @import { Game } from "../component/rules.js" */

/**
 * @typedef {object} Setup
 * @property {string} game its id
 * @property {string} [first] O, if that side starts
 * @property {string} [position] a board that the moves start from
 * @property {string} [moves]
 *
 * @typedef {TicTacToeEventMap["position"]["detail"]} Shown
 */

/** @param {Setup} setup @returns {Game} */
const gameIn = ({ game, first }) => ({ ...kindOf(game), firstPlayer: first === "O" ? "O" : "X" });

/** @param {Setup} setup @returns every state of it; throws if it cannot be played */
export function statesOf(setup) {
  const cells = setup.position ? readBoard(setup.position) : undefined;
  return playMoves(startOf(gameIn(setup), cells), setup.moves ?? "");
}

/** @param {Game} game @param {number[]} moves @param {string} [position] @returns {Setup} */
export function setupOf(game, moves, position) {
  const first = game.firstPlayer === "O" ? "O" : undefined;
  return { game: idOf(game), first, position, moves: writeMoves(game, moves) };
}

/** @param {Setup} setup */
export function boardFor(setup) {
  const { size: boardSize, ...rest } = gameIn(setup);
  const { position, moves } = setup;
  return Object.assign(make("tic-tac-toe"), { boardSize, ...rest, position, moves });
}

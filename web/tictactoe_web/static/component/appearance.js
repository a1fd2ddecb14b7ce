// Marks or stones, and the words that go with each.
import { textOf } from "./attributes.js";
import { opponentOf, PASS, squareName } from "./rules.js";

/** @import { Game, Player, State } from "./rules.js" */
/** @typedef {Record<Player, string> & { black?: Player }} Sides their names; `black` only for stones */

export const LARGEST_SMALL_SIZE = 8;

/** @param {Element} host @param {Game} game @returns {Sides} */
export function sidesOf(host, { size, rule, firstPlayer }) {
  const appearance = textOf(host, "appearance")?.trim().toLowerCase();
  if (appearance ? appearance !== "stones" : size <= LARGEST_SMALL_SIZE) return { X: "X", O: "O" };
  if (rule === "renju" && firstPlayer === "O") return { X: "White", O: "Black", black: "O" };
  return { X: "Black", O: "White", black: "X" };
}

/** @param {Pick<Game, "winLength" | "rule">} game */
export function goalOf({ winLength, rule }) {
  return `${{ freestyle: "", exact: "exactly ", renju: "renju, " }[rule]}${winLength} in a row`;
}

/** @param {State} state @returns {Player} who made the move that led to it */
export const lastPlayer = (state) => opponentOf(state.player);

/** @param {State} state @param {Sides} sides @param {string} [prompt] for a game that goes on */
export function describe(state, sides, prompt = `${sides[state.player]} to move.`) {
  const { game, moves, status, winningCells } = state;
  const endings = { X_WON: `${sides.X} wins.`, O_WON: `${sides.O} wins.`, DRAW: "A draw." };
  const outlook = status === "IN_PROGRESS" ? prompt : endings[status];
  const lastMove = moves.at(-1);
  if (lastMove === undefined) return outlook;
  if (lastMove === PASS) return `${sides[lastPlayer(state)]} passed. ${outlook}`;
  const isForfeit = status.endsWith("_WON") && winningCells.length === 0;
  const move = squareName(game, lastMove) + (isForfeit ? ", which is forbidden" : "");
  return `${sides[lastPlayer(state)]} played ${move}. ${outlook}`;
}

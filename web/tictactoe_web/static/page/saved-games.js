// The visitor's latest games, in this browser. Nothing that replaces a game on the board loses it.
import { forGood } from "./storage.js";

/** @import { Setup } from "./setup.js" */

/**
 * @typedef {Setup & { level: string, human: string, model?: string, engine?: string }} Match
 * @typedef {{ id: string, date: string, match: Match }} SavedGame
 */

const MOST_GAMES = 40;

/** @returns {SavedGame[]} the latest first */
export const savedGames = () => forGood.read("games", /** @type {SavedGame[]} */ ([]));

/** @param {Match} match @returns {SavedGame} */
function newGame(match) {
  return { id: crypto.getRandomValues(new Uint32Array(2)).join("-"), date: today(), match };
}

/** @param {Match} match @returns the saved game with just these moves, or else a new one */
export function gameWith(match) {
  const keys = /** @type {const} */ (["game", "first", "position", "moves"]);
  const isSame = (/** @type {SavedGame} */ saved) =>
    keys.every((key) => (saved.match[key] ?? "") === (match[key] ?? ""));
  return { ...((match.moves && savedGames().find(isSame)) || newGame(match)), match };
}

/** A board with no move is kept only as the latest of its kind. @param {SavedGame} game */
export function save(game) {
  const others = savedGames().filter(
    ({ id, match }) => id !== game.id && (match.moves || match.game !== game.match.game),
  );
  forGood.write("games", [game, ...others].slice(0, MOST_GAMES));
}

/** @returns {string} where the visitor is, such as 2026-01-31 */
export function today() {
  const now = new Date();
  return new Date(now.getTime() - 60_000 * now.getTimezoneOffset()).toISOString().slice(0, 10);
}

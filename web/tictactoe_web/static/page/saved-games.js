// The visitor's latest games, in this browser. Nothing that replaces a game on the board loses it.
import { forGood, forThisTab } from "./storage.js";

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

/** @param {Match} match @returns the saved game with just these moves, or else the `other` */
export function gameWith(match, other = newGame(match)) {
  const keys = /** @type {const} */ (["game", "first", "position", "moves"]);
  const isSame = (/** @type {SavedGame} */ saved) =>
    keys.every((key) => (saved.match[key] ?? "") === (match[key] ?? ""));
  return { ...((match.moves && savedGames().find(isSame)) || other), match };
}

/** @param {string} id @returns that game as this tab last had it */
export const asLeftHere = (id) =>
  forThisTab.read(`game.${id}`, /** @type {SavedGame | undefined} */ (undefined));

/** @param {SavedGame} game @returns it, under a new id if another tab has played on from it */
export function save(game) {
  const stored = savedGames().find(({ id }) => id === game.id);
  const known = [game, asLeftHere(game.id)].map((each) => each?.match.moves || "");
  const isTaken = stored && !known.includes(stored.match.moves || "");
  const saved = isTaken ? { ...newGame(game.match), date: game.date } : game;
  // A board with no move is kept only as the latest of its kind.
  const others = savedGames().filter(
    ({ id, match }) => id !== saved.id && (match.moves || match.game !== game.match.game),
  );
  forGood.write("games", [saved, ...others].slice(0, MOST_GAMES));
  forThisTab.write(`game.${saved.id}`, saved);
  return saved;
}

/** @returns {string} where the visitor is, such as 2026-01-31 */
export function today() {
  const now = new Date();
  return new Date(now.getTime() - 60_000 * now.getTimezoneOffset()).toISOString().slice(0, 10);
}

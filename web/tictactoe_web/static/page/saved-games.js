// The visitor's games, in this browser.
//
// One rule keeps them safe: a saved game only ever grows, by more moves between the same players.
// Play that leaves it in any other way is saved as another game. Only the visitor deletes one.
import { notify } from "./notice.js";
import { loserOnTime } from "./setup.js";
import { forGood } from "./storage.js";

/** @import { Setup } from "./setup.js" */

/**
 * @typedef {object} Players
 * @property {string} level
 * @property {string} [human] the person's side; none until Swap2 has settled it
 * @property {string} [model]
 * @property {string} [engine]
 * @property {string} [swap2] who opens
 * @property {string} [clock]
 *
 * @typedef {Setup & Players & { left?: string }} Match `left` is X's time and O's
 * @typedef {{ id: string, date: string, time: number, match: Match }} SavedGame
 */

/** Each game has a key of its own, so that two tabs never write over each other. */
const KEY = "saved.";

/** @type {(keyof Match)[]} */
const TERMS = [
  "game",
  "first",
  "position",
  "next",
  "human",
  "level",
  "model",
  "engine",
  "swap2",
  "clock",
];

let hasWarned = false;

/** @param {string} [id] @returns {SavedGame | undefined} */
export const savedGame = (id) => forGood.read(KEY + id, undefined);

/** @returns {SavedGame[]} the latest first */
export function savedGames() {
  const games = forGood.keys(KEY).flatMap((key) => savedGame(key.slice(KEY.length)) ?? []);
  return games.sort((one, other) => other.time - one.time);
}

/** @param {Match} match @returns {SavedGame | undefined} one that it is, or is an earlier part of */
export function savedGameWith(match) {
  const games = savedGames().filter((game) => leadsTo(match, game.match));
  return games.find((game) => leadsTo(game.match, match)) ?? games[0];
}

/**
 * @param {Match} match @param {string} [id] of the saved game that the board was last part of
 * @returns {string} the id of the one that holds it now
 */
export function save(match, id) {
  const saved = savedGame(id);
  const grows = saved && leadsTo(saved.match, match);
  if (saved && !grows && leadsTo(match, saved.match)) return saved.id;
  const game = grows ? saved : { id: newId(), date: today() };
  put({ ...game, time: Date.now(), match });
  return game.id;
}

/** @param {SavedGame} game */
export function put(game) {
  const isKept = forGood.write(KEY + game.id, game);
  if (!isKept && !hasWarned)
    notify("This browser cannot keep the game. Save it, or copy its link.");
  hasWarned ||= !isKept;
  return isKept;
}

/** @param {SavedGame} game */
export const forget = ({ id }) => forGood.remove(KEY + id);

/** Release 2.0.0 kept them all in one list, the latest first, among boards with no move. */
export function migrateSavedGames() {
  const listed = forGood.read("games", /** @type {SavedGame[]} */ ([]));
  const games = listed.filter(({ match }) => match.moves);
  const [earlier, now] = [savedGames(), Date.now()];
  const areKept = games.map(
    (game, place) =>
      earlier.some(({ match }) => leadsTo(game.match, match)) ||
      put({ ...game, id: newId(), time: now - place }),
  );
  if (areKept.every(Boolean)) forGood.remove("games");
}

const newId = () => crypto.getRandomValues(new Uint32Array(2)).join("-");

/** @param {Match} match @returns {string[]} */
export const squaresOf = ({ moves }) => moves?.toLowerCase().match(/[a-t]\d+|pass/g) ?? [];

/** @param {Match} one @param {Match} other @returns whether the other is it, or it with more moves */
function leadsTo(one, other) {
  const squares = squaresOf(other);
  const isStart = squaresOf(one).every((square, ply) => square === squares[ply]);
  const mayGoOn = !loserOnTime(one) || (one.left === other.left && one.moves === other.moves);
  return isStart && mayGoOn && TERMS.every((term) => (one[term] ?? "") === (other[term] ?? ""));
}

/** @returns {string} where the visitor is, such as 2026-01-31 */
export function today() {
  const now = new Date();
  return new Date(now.getTime() - 60_000 * now.getTimezoneOffset()).toISOString().slice(0, 10);
}

// Moves and boards as plain text. Whole records are read by the server.
import { firstMark, isWon, linesOf, PASS, play, squareName, stateOf } from "./rules.js";

/** @import { Game, Player, State } from "./rules.js" */

const SQUARES = /[a-z]\d+|pass|[^\s,]+/g;
const [FEWEST_ROWS, MOST_ROWS] = [3, 20];

/** @type {Record<string, number | undefined>} */
const MARKS = {
  ...{ x: 1, "×": 1, "●": 1, "❌": 1, o: -1, "○": -1, "⭕": -1, 1: 1, "-1": -1, 2: -1 },
  ...Object.fromEntries([..."0.-_+*·⬜"].map((symbol) => [symbol, 0])),
};

/** @param {Game} game @param {number[]} moves */
export const writeMoves = (game, moves) => moves.map((move) => squareName(game, move)).join("");

/**
 * @param {State} start @param {string} text such as `h8 i9` or `h8i9`
 * @returns {State[]} the start, and the state after each move
 */
export function playMoves(start, text) {
  const { game } = start;
  const names = start.cells.map((_, cell) => squareName(game, cell));
  const states = [start];
  for (const square of text.toLowerCase().match(SQUARES) ?? []) {
    const [state, cell] = [states[states.length - 1], names.indexOf(square)];
    const place = `Move ${states.length}, ${square.slice(0, 20)},`;
    if (cell === PASS && square !== "pass")
      throw new Error(`${place} is not a square from a1 to ${names[game.size - 1]}.`);
    if (state.status !== "IN_PROGRESS") throw new Error(`${place} comes after the game's end.`);
    if (state.cells[cell]) throw new Error(`${place} is on a square that is taken.`);
    states.push(play(state, cell));
  }
  return states;
}

/** @param {number[]} cells @returns {string} such as `XO./.X./O..` */
export function writeBoard(cells) {
  const marks = cells.map((mark) => "O.X"[mark + 1]).join("");
  return marks.replace(new RegExp(`.{${Math.sqrt(cells.length)}}(?!$)`, "g"), "$&/");
}

/** @param {string} text rows of X, O and dots, or of 1, -1 and 0 @returns {number[]} */
export function readBoard(text) {
  const plain = text.toLowerCase().replaceAll("−", "-");
  const rows = plain
    .split(/[\n/]/)
    .map((row) => row.match(/-1|[^\s,;|"'[\]()\p{Mark}]/gu) ?? [])
    .filter((row) => row.length);
  const cells = rows.flat().map((symbol) => {
    const mark = MARKS[symbol];
    if (mark === undefined) throw new Error(`A board has X, O and . in its cells, not ${symbol}.`);
    return mark;
  });
  if (plain.includes("0") && /[xo]/.test(plain))
    throw new Error("A zero among letters may mean O or empty; write O or . in its place.");
  const size = Math.sqrt(cells.length);
  if (!Number.isInteger(size) || size < FEWEST_ROWS || size > MOST_ROWS)
    throw new Error(`A board is a square from 3×3 to 20×20, but this has ${cells.length} cells.`);
  if (rows.length > 1 && rows.some((row) => row.length !== size))
    throw new Error(`Each row of this board must have ${size} cells.`);
  return cells;
}

/**
 * @param {Game} game @param {number[]} [cells] @param {Player} [nextPlayer] makes it a set-up
 * @returns {State} checked as far as counting goes
 */
export function startOf(game, cells = Array(game.size ** 2).fill(0), nextPlayer) {
  if (cells.length !== game.size ** 2)
    throw new Error(`The position has ${cells.length} cells, not ${game.size}×${game.size}.`);
  const [xs, os] = [1, -1].map((mark) => cells.filter((each) => each === mark).length);
  if (!nextPlayer && ![0, firstMark(game)].includes(xs - os))
    throw new Error(
      `No game that ${game.firstPlayer} starts has ${xs} X and ${os} O. For a set-up, say who is next.`,
    );
  const won = linesOf(game).filter((line) => isWon(game, cells, line));
  if (nextPlayer && new Set(won.map((line) => cells[line.cells[0]])).size > 1)
    throw new Error("Both X and O have a line, but play stops at the first.");
  return stateOf(game, cells, nextPlayer);
}

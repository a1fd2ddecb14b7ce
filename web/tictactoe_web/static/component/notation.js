// Moves and boards as plain text. Whole records are read by the server.
import { firstMark, isWon, linesOf, PASS, play, squareName, stateOf } from "./rules.js";

/** @import { Game, Player, State } from "./rules.js" */

const TOKENS = /[a-z]\d+|pass|[()]|[^\s,()]+/g;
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
  const [line, ...others] = playLines(start, text);
  if (others.length) throw new Error("These moves are one line, so they take no brackets.");
  return line;
}

/**
 * @param {State} start
 * @param {string} text as in `h8 i9 (j9 k9) j10`: what is in brackets replaces the move before
 * @returns {State[][]} each line from the start, the main one first. They share their first states
 */
export function playLines(start, text) {
  const names = start.cells.map((_, cell) => squareName(start.game, cell));
  const lines = [[start]];
  const open = [...lines];
  for (const token of text.toLowerCase().match(TOKENS) ?? []) {
    const line = open[open.length - 1];
    if (token === "(" && line.length > 1) open.push((lines[lines.length] = line.slice(0, -1)));
    else if (token === ")" && open.length > 1) open.pop();
    else line.push(playSquare(line, token, names));
  }
  if (open.length > 1) throw new Error("A bracket among the moves is never closed.");
  return lines;
}

/** @param {State[]} line @param {string} square @param {string[]} names of the cells */
function playSquare(line, square, names) {
  const [state, cell] = [line[line.length - 1], names.indexOf(square)];
  const place = `Move ${line.length}, ${square.slice(0, 20)},`;
  if (cell === PASS && square !== "pass")
    throw new Error(`${place} is not a square from a1 to ${names[state.game.size - 1]}.`);
  if (state.status !== "IN_PROGRESS") throw new Error(`${place} comes after the game's end.`);
  if (state.cells[cell]) throw new Error(`${place} is on a square that is taken.`);
  return play(state, cell);
}

/** The reverse of `playLines`. @param {State[][]} lines @param {number} ply from which to write them
 * @returns {string} */
export function writeLines(lines, ply = 1) {
  const words = [];
  for (; ; ply++) {
    const [main, ...others] = branchesAt(lines, ply);
    if (!main) return words.join(" ");
    words.push(lastSquare(main[0][ply]), ...others.map((each) => `(${writeLines(each, ply)})`));
    lines = main;
  }
}

/** @param {State[][]} lines that agree before that move @param {number} ply @returns them, by that move */
export function branchesAt(lines, ply) {
  const going = lines.filter((line) => line[ply]);
  return [...new Set(going.map((line) => line[ply]))].map((state) =>
    going.filter((line) => line[ply] === state),
  );
}

/** @param {State} state @returns {string} the square of the move that led to it */
export const lastSquare = ({ game, moves }) => squareName(game, moves[moves.length - 1]);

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
 * @returns {State} checked by its counts and its lines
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
  if (new Set(won.map((line) => cells[line.cells[0]])).size > 1)
    throw new Error("Both X and O have a line, but play stops at the first.");
  const start = stateOf(game, cells, nextPlayer);
  if (!nextPlayer && won.length) checkWin(start);
  return start;
}

/** Play stops at a win, so one of the winner's marks must have been the last move.
 * @param {State} state */
function checkWin({ game, cells, player, status, winningCells }) {
  const winner = status[0];
  if (winner === player) throw new Error(`${winner} has a line, so play cannot have gone on.`);
  const couldBeLast = (/** @type {number} */ cell) =>
    !stateOf(game, cells.with(cell, 0)).winningCells.length;
  if (!winningCells.some(couldBeLast))
    throw new Error(`${winner} has lines that no one move completes, but play stops at the first.`);
}

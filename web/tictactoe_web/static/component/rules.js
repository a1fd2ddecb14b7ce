// The rules, for play that needs no server. Cells run by rows: 1 is X, -1 is O and 0 is empty.

/**
 * @typedef {"X" | "O"} Player
 * @typedef {"IN_PROGRESS" | "X_WON" | "O_WON" | "DRAW"} Status
 * @typedef {{ size: number, winLength: number, firstPlayer: Player }} Game
 * @typedef {object} State
 * @property {Game} game
 * @property {number[]} cells
 * @property {Status} status
 * @property {number[]} winningCells
 * @property {number} [lastMove]
 */

/** @type {Game} */
export const CLASSIC = { size: 3, winLength: 3, firstPlayer: "X" };

/** A whole row up to 8×8, and five beyond. @param {number} size */
export function defaultWinLength(size) {
  return size <= 8 ? size : 5;
}

/** X's score at each ending. */
export const SCORES = { X_WON: 1, DRAW: 0.5, O_WON: 0 };

const DIRECTIONS = [
  [0, 1],
  [1, 0],
  [1, 1],
  [1, -1],
];

/** @type {Map<string, number[][]>} */
const knownLines = new Map();

/** @param {Game} game @returns {number[][]} the cells of every run that wins */
export function linesOf({ size, winLength }) {
  const key = `${size}/${winLength}`;
  let lines = knownLines.get(key);
  if (lines) return lines;
  knownLines.set(key, (lines = []));
  for (let cell = 0; cell < size * size; cell++) {
    for (const [down, across] of DIRECTIONS) {
      const lastRow = Math.floor(cell / size) + down * (winLength - 1);
      const lastColumn = (cell % size) + across * (winLength - 1);
      if (lastRow >= size || lastColumn < 0 || lastColumn >= size) continue;
      lines.push(Array.from({ length: winLength }, (_, i) => cell + i * (down * size + across)));
    }
  }
  return lines;
}

/** @param {Game} game @param {number[]} cells @returns {State} */
export function stateOf(game, cells = Array(game.size ** 2).fill(0)) {
  const won = linesOf(game).filter(
    (line) => cells[line[0]] !== 0 && line.every((cell) => cells[cell] === cells[line[0]]),
  );
  const winningCells = [...new Set(won.flat())].sort((a, b) => a - b);
  /** @type {Status} */
  let status = cells.includes(0) ? "IN_PROGRESS" : "DRAW";
  if (won.length > 0) status = cells[winningCells[0]] === 1 ? "X_WON" : "O_WON";
  return { game, cells, status, winningCells };
}

/** @param {State} state @returns {Player} */
export function playerToMove({ game, cells }) {
  const isFirstPlayersTurn = cells.filter(Boolean).length % 2 === 0;
  return isFirstPlayersTurn === (game.firstPlayer === "X") ? "X" : "O";
}

/** @param {State} state @returns {number[]} */
export function legalMoves({ cells, status }) {
  return status === "IN_PROGRESS" ? [...cells.keys()].filter((cell) => cells[cell] === 0) : [];
}

/** @param {State} state @param {number} move @returns {State} */
export function play(state, move) {
  const cells = [...state.cells];
  cells[move] = playerToMove(state) === "X" ? 1 : -1;
  return { ...stateOf(state.game, cells), lastMove: move };
}

/** @param {Game} game @param {number} cell @returns {string} as in chess: a1 is the bottom left */
export function squareName({ size }, cell) {
  return "abcdefghijklmnopqrst"[cell % size] + (size - Math.floor(cell / size));
}

/** @param {State} state @returns {number} a legal move, drawn from the browser's `crypto` */
export function randomMove(state) {
  const moves = legalMoves(state);
  const [bits] = crypto.getRandomValues(new Uint32Array(1));
  return moves[Math.floor((bits / 2 ** 32) * moves.length)];
}

// The rules, for play that needs no server. Cells run by rows: 1 is X, -1 is O and 0 is empty.
import { forbiddenCells } from "./renju.js";

/**
 * @typedef {"X" | "O"} Player
 * @typedef {"IN_PROGRESS" | "X_WON" | "O_WON" | "DRAW"} Status
 * @typedef {"freestyle" | "exact" | "renju"} Rule
 * @typedef {{ size: number, winLength: number, rule: Rule, firstPlayer: Player }} Game
 * @typedef {{ cells: number[], beyond: number[] }} Line a run, and the cells that would lengthen it
 * @typedef {object} State
 * @property {Game} game
 * @property {number[]} cells
 * @property {Player} player who is to move, or would be
 * @property {boolean} isSetUp whether that was named, or follows a pass, and was not counted
 * @property {Status} status
 * @property {number[]} winningCells
 * @property {number[]} forbiddenCells what the player to move may not play
 * @property {number[]} moves all that led here
 */

/** In place of a cell, among moves. */
export const PASS = -1;

/** @type {Game} */
export const CLASSIC = { size: 3, winLength: 3, rule: "freestyle", firstPlayer: "X" };

/** A whole row up to 8×8, and five beyond or in renju. @param {number} size @param {Rule} rule */
export function defaultWinLength(size, rule) {
  return size <= 8 && rule !== "renju" ? size : 5;
}

/** X's score at each ending. */
export const SCORES = { X_WON: 1, DRAW: 0.5, O_WON: 0 };

const DIRECTIONS = [
  [0, 1],
  [1, 0],
  [1, 1],
  [1, -1],
];

/** @type {Map<string, Line[]>} */
const knownLines = new Map();

/** @param {Game} game @returns {Line[]} every run of the win length */
export function linesOf({ size, winLength }) {
  const key = `${size}/${winLength}`;
  let lines = knownLines.get(key);
  if (lines) return lines;
  knownLines.set(key, (lines = []));
  const steps = [...Array(winLength).keys()];
  for (let cell = 0; cell < size * size; cell++) {
    for (const [down, across] of DIRECTIONS) {
      /** @param {number} step @returns none if it is off the board */
      const cellAt = (step) => {
        const [row, column] = [
          Math.floor(cell / size) + down * step,
          (cell % size) + across * step,
        ];
        return Math.min(row, column) >= 0 && Math.max(row, column) < size
          ? row * size + column
          : [];
      };
      const cells = steps.flatMap(cellAt);
      if (cells.length === winLength)
        lines.push({ cells, beyond: [-1, winLength].flatMap(cellAt) });
    }
  }
  return lines;
}

/** @param {Game} game @returns {number} the mark of the side that starts */
export function firstMark({ firstPlayer }) {
  return firstPlayer === "X" ? 1 : -1;
}

/** @param {Game} game @param {number[]} cells @param {Line} line */
export function isWon(game, cells, line) {
  const mark = cells[line.cells[0]];
  if (mark === 0 || line.cells.some((cell) => cells[cell] !== mark)) return false;
  const mustBeExact = game.rule === "exact" || (game.rule === "renju" && mark === firstMark(game));
  return !mustBeExact || line.beyond.every((cell) => cells[cell] !== mark);
}

/**
 * @param {Game} game @param {number[]} cells @param {Player} [nextPlayer] makes it a set-up
 * @returns {State}
 */
export function stateOf(game, cells = Array(game.size ** 2).fill(0), nextPlayer) {
  const isEven = cells.filter(Boolean).length % 2 === 0;
  const player = nextPlayer ?? (isEven ? game.firstPlayer : opponentOf(game.firstPlayer));
  const board = { game, cells, player, isSetUp: Boolean(nextPlayer), moves: [] };
  const won = linesOf(game).filter((line) => isWon(game, cells, line));
  if (won.length > 0) {
    const winningCells = [...new Set(won.flatMap((line) => line.cells))].sort((a, b) => a - b);
    const status = cells[winningCells[0]] === 1 ? "X_WON" : "O_WON";
    return { ...board, status, winningCells, forbiddenCells: [] };
  }
  const forbidden =
    game.rule === "renju" && player === game.firstPlayer
      ? forbiddenCells(game.size, cells, firstMark(game), DIRECTIONS)
      : [];
  if (cells.filter((mark) => mark === 0).length === forbidden.length)
    return { ...board, status: "DRAW", winningCells: [], forbiddenCells: [] };
  return { ...board, status: "IN_PROGRESS", winningCells: [], forbiddenCells: forbidden };
}

/** @param {State} state @returns whether play could not be trusted to reach it, by its counts */
export function needsNextPlayer({ game, cells, player, status }) {
  const lead = cells.reduce((sum, mark) => sum + mark) * firstMark(game);
  return lead !== Number(player !== game.firstPlayer) || status !== "IN_PROGRESS";
}

/** @param {Player} player @returns {Player} */
export const opponentOf = (player) => (player === "X" ? "O" : "X");

/** @param {State} state @returns {number[]} */
export function legalMoves({ cells, status, forbiddenCells }) {
  if (status !== "IN_PROGRESS") return [];
  return [...cells.keys()].filter((cell) => cells[cell] === 0 && !forbiddenCells.includes(cell));
}

/**
 * A forbidden move, which only a record can hold, loses the game.
 * @param {State} state @param {number} move @returns {State}
 */
export function play(state, move) {
  const cells = [...state.cells];
  if (move !== PASS) cells[move] = state.player === "X" ? 1 : -1;
  const isSetUp = state.isSetUp || move === PASS;
  const after = stateOf(state.game, cells, opponentOf(state.player));
  const next = { ...after, isSetUp, moves: [...state.moves, move] };
  if (!state.forbiddenCells.includes(move)) return next;
  return { ...next, status: `${after.player}_WON`, winningCells: [], forbiddenCells: [] };
}

/** @param {Game} game @param {number} cell @returns {string} as in chess: a1 is the bottom left */
export function squareName({ size }, cell) {
  if (cell === PASS) return "pass";
  return "abcdefghijklmnopqrst"[cell % size] + (size - Math.floor(cell / size));
}

/** @param {State} state @returns {number} a legal move, drawn from the browser's `crypto` */
export function randomMove(state) {
  const moves = legalMoves(state);
  const [bits] = crypto.getRandomValues(new Uint32Array(1));
  return moves[Math.floor((bits / 2 ** 32) * moves.length)];
}

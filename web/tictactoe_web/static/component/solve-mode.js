// Brute force: every game that can follow a board of 3×3, a slice at a time so that the page stays alive.
import { textOf } from "./attributes.js";
import { control } from "./controls.js";
import { make, sleep } from "./dom.js";
import { Mode } from "./mode.js";
import { playMoves, startOf } from "./notation.js";
import { CLASSIC, isWon, linesOf, stateOf } from "./rules.js";
import { gameOf, readSettings } from "./settings.js";

/** @import { Game, State } from "./rules.js" */

const GAMES_PER_SLICE = 2000;
const FRAME_MS = 16;
const ALL_ORDERS = 362_880; // 9!
const ENDINGS = { X_WON: "xWins", O_WON: "oWins", DRAW: "draws" };
const TALLIES = { games: "Games", xWins: "X wins", oWins: "O wins", draws: "Draws" };

/** @typedef {Record<keyof TALLIES | "orders", number>} Tally */

/**
 * Play out every game from `cells`, and pause after each slice of them.
 * `orders` is how many of the 9! orders of the cells start so; summed, it measures progress.
 * @param {Game} game @param {number[]} cells @param {number} mark
 * @param {number} orders @param {Tally} tally
 * @returns {Generator<void>}
 */
function* playOut(game, cells, mark, orders, tally) {
  const lines = linesOf(game);
  const empty = [...cells.keys()].filter((cell) => cells[cell] === 0);
  for (const cell of empty) {
    cells[cell] = mark;
    const hasWon = lines.some((line) => isWon(game, cells, line));
    if (hasWon || empty.length === 1) {
      tally[hasWon ? (mark === 1 ? "xWins" : "oWins") : "draws"]++;
      tally.orders += orders / empty.length;
      if (++tally.games % GAMES_PER_SLICE === 0) yield;
    } else {
      yield* playOut(game, cells, -mark, orders / empty.length, tally);
    }
    cells[cell] = 0;
  }
}

export class SolveMode extends Mode {
  #progress = make("progress", { max: String(ALL_ORDERS), "aria-label": "Games enumerated" });
  #controls = make(
    "div",
    { class: "controls" },
    this.#progress,
    control("restart", () => this.restart()),
  );
  #tallies = make("dl", { class: "tallies" });
  /** @type {State | undefined} none until it is known to be one that can be solved */
  #start;
  #cells = Array(9).fill(0);
  /** @type {Tally} */
  #tally = { games: 0, xWins: 0, oWins: 0, draws: 0, orders: 0 };

  start() {
    this.task.run(async (signal) => {
      const settings = readSettings(this.host);
      const game = await gameOf(settings, this.service, signal);
      signal.throwIfAborted();
      if (game.size !== CLASSIC.size)
        throw new Error(`solve works on 3×3 only: ${game.size}×${game.size} has too many games.`);
      const first = startOf(game, settings.cells, settings.nextPlayer);
      this.#start = playMoves(first, textOf(this.host, "moves") ?? "").at(-1);
      this.restart();
    });
    this.render();
  }

  restart() {
    if (this.#start) this.#solve(this.#start);
  }

  /** The board ends as it began: the last game to be played says nothing of the game's value. */
  draw() {
    if (!this.#start) return { news: "Finding the game…" };
    this.#progress.value = this.#tally.orders;
    const rows = Object.entries(TALLIES).map(([name, label]) => {
      const count = this.#tally[/** @type {keyof Tally} */ (name)].toLocaleString("en");
      return make("div", {}, make("dt", {}, label), make("dd", {}, count));
    });
    this.#tallies.replaceChildren(...rows);
    const games = this.#tally.games.toLocaleString("en");
    return {
      news: this.task.isPending
        ? "Playing every game…"
        : `Solved: ${games} ${games === "1" ? "game" : "games"}.`,
      state: stateOf(this.#start.game, this.#cells),
      parts: [this.#controls, this.#tallies],
    };
  }

  /** @param {State} start */
  #solve({ game, cells, player, status }) {
    this.#cells = [...cells];
    this.#tally = { games: 0, xWins: 0, oWins: 0, draws: 0, orders: 0 };
    if (status !== "IN_PROGRESS") {
      Object.assign(this.#tally, { games: 1, orders: ALL_ORDERS, [ENDINGS[status]]: 1 });
      return this.render();
    }
    const slices = playOut(game, this.#cells, player === "X" ? 1 : -1, ALL_ORDERS, this.#tally);
    this.task.run(async (signal) => {
      while (!slices.next().done) {
        this.render();
        await sleep(FRAME_MS, signal);
      }
    });
    this.render();
  }
}

// Each side's time, as on a chess clock with an increment.
import { make, setAttributes, setText } from "./dom.js";

/** @import { Sides } from "./appearance.js" */
/** @import { Player } from "./rules.js" */
/** @typedef {Record<Player, number>} Times in milliseconds */
/** @typedef {{ ms: number, incrementMs: number, left: Times }} TimeControl */

const TICK_MS = 100;
const LOW_MS = 10_000;
const MOST_MINUTES = 180;

/** @type {Player[]} */
const PLAYERS = ["X", "O"];

/**
 * @param {string} [text] such as `5+3` @param {string} [timeLeft] X's and O's, in milliseconds
 * @returns {TimeControl | undefined}
 */
export function readTimeControl(text, timeLeft) {
  if (!text) return undefined;
  // A plus that is typed into an address arrives as a space.
  const [, minutes, seconds = 0] = /^(\d*\.?\d+)(?:\s*[+ ]\s*(\d{1,3}))?$/.exec(text.trim()) ?? [];
  if (!(Number(minutes) > 0 && Number(minutes) <= MOST_MINUTES))
    throw new Error(
      `clock is up to ${MOST_MINUTES} minutes and the seconds added for each move, as in 5+3.`,
    );
  const ms = Math.ceil(60_000 * Number(minutes));
  const [, X, O] = /^(\d{1,8})[\s,]+(\d{1,8})$/.exec(timeLeft?.trim() ?? `${ms} ${ms}`) ?? [];
  if (!X) throw new Error("time-left is X's milliseconds and then O's, as in 90000,120000.");
  return { ms, incrementMs: 1000 * Number(seconds), left: { X: Number(X), O: Number(O) } };
}

export class Clock {
  /** @type {{ player: Player, since: number } | undefined} */
  #running;
  #timer = 0;
  #faces = PLAYERS.map((player) => make("span", { role: "timer", "data-side": player }));
  #element = make("div", { class: "clocks" }, ...this.#faces);
  #left;
  #control;
  #onSecond;
  #onFlag;

  /** @param {TimeControl} control @param {(times: Times) => void} onSecond @param {() => void} onFlag */
  constructor(control, onSecond, onFlag) {
    this.#onSecond = onSecond;
    this.#control = control;
    this.#left = control.left;
    this.#onFlag = onFlag;
  }

  /** @returns {Times} */
  get times() {
    if (!this.#running) return this.#left;
    const { player, since } = this.#running;
    const left = Math.max(0, Math.round(this.#left[player] - (performance.now() - since)));
    return { ...this.#left, [player]: left };
  }

  /** It stops the clock. @param {Times} times */
  set(times = { X: this.#control.ms, O: this.#control.ms }) {
    this.run();
    this.#left = times;
  }

  /** Who has lost on time, if either has. */
  get flagged() {
    return PLAYERS.find((player) => !this.#left[player]);
  }

  /** @param {Player} [player] whose time runs from now; none stops it */
  run(player) {
    if (player === this.#running?.player) return;
    this.#left = { ...this.times };
    if (this.#running) this.#left[this.#running.player] ||= 1; // only a tick calls the flag
    this.#running = player && { player, since: performance.now() };
    clearInterval(this.#timer);
    let ticks = 0;
    if (player) this.#timer = setInterval(() => this.#tick(player, ++ticks), TICK_MS);
  }

  /** After a move. @param {Player} player */
  press(player) {
    const wasRunning = this.#running?.player === player;
    this.run();
    if (wasRunning) this.#left[player] += this.#control.incrementMs;
  }

  /** @param {Player} player @returns the contract's Limits */
  limitsFor(player) {
    return { timeLeftMs: Math.max(1, this.times[player]), incrementMs: this.#control.incrementMs };
  }

  /** @param {Sides} sides */
  draw(sides) {
    PLAYERS.forEach((player, place) => {
      setAttributes(this.#faces[place], { "aria-label": `${sides[player]}'s time` });
    });
    this.#drawTimes();
    return this.#element;
  }

  /** Between two renders of the mode, only the figures change. */
  #drawTimes() {
    PLAYERS.forEach((player, place) => {
      const [face, ms] = [this.#faces[place], this.times[player]];
      setText(face, inFigures(ms));
      face.classList.toggle("running", player === this.#running?.player);
      face.classList.toggle("low", ms < LOW_MS);
    });
  }

  /** @param {Player} player @param {number} count of the ticks in this turn */
  #tick(player, count) {
    const { times } = this;
    if (!times[player]) {
      this.set(times);
      return this.#onFlag();
    }
    this.#drawTimes();
    if ((count * TICK_MS) % 1000 === 0) this.#onSecond(times);
  }
}

/** @param {number} ms @returns such as 4:07, and near the end 0:08.3 */
function inFigures(ms) {
  const seconds = Math.floor(ms / 1000);
  const tenths = ms < LOW_MS ? `.${Math.floor(ms / 100) % 10}` : "";
  return `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}${tenths}`;
}

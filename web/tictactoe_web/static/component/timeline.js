// Every state of a game, the one on show, and the buttons that step through them.
import { button, enable, make } from "./dom.js";
import { playerToMove, squareName } from "./rules.js";

/** @import { State } from "./rules.js" */

const ENDINGS = { X_WON: "X wins.", O_WON: "O wins.", DRAW: "A draw.", IN_PROGRESS: "" };

/** @param {string} name @param {string} label @param {string} icon @param {() => void} action */
export function control(name, label, icon, action) {
  return button({ class: name, "aria-label": label, title: label }, icon, action);
}

/** @param {State} state @param {string} [prompt] what to say while the game goes on */
export function describe(state, prompt = `${playerToMove(state)} to move.`) {
  const { game, cells, moves, status, winningCells } = state;
  const lastMove = moves.at(-1);
  const outlook = ENDINGS[status] || prompt;
  if (lastMove === undefined) return outlook;
  const isForfeit = status.endsWith("_WON") && winningCells.length === 0;
  const move = squareName(game, lastMove) + (isForfeit ? ", which is forbidden" : "");
  return `${cells[lastMove] === 1 ? "X" : "O"} played ${move}. ${outlook}`;
}

export class Timeline {
  /** @type {State[]} */
  states = [];
  index = 0;
  #back;
  #forward;

  /** @param {(index: number) => void} onStep @param {() => void} onRestart */
  constructor(onStep, onRestart) {
    this.#back = control("back", "Step back", "⏪", () => onStep(this.index - 1));
    this.#forward = control("forward", "Step forward", "⏩", () => onStep(this.index + 1));
    const restart = control("restart", "Restart", "🔄", onRestart);
    this.element = make("div", { class: "controls" }, this.#back, this.#forward, restart);
  }

  get state() {
    return this.states[this.index];
  }

  /** Those of the whole game, also after the state on show. */
  get moves() {
    return this.states.at(-1)?.moves ?? [];
  }

  get isAtEnd() {
    return this.index >= this.states.length - 1;
  }

  /** @param {State[]} states */
  reset(states) {
    [this.states, this.index] = [states, 0];
  }

  /** Add a state after the one on show; any that followed it are dropped. @param {State} state */
  push(state) {
    this.states.splice(++this.index, Infinity, state);
  }

  draw() {
    enable(this.#back, this.index > 0);
    enable(this.#forward, !this.isAtEnd);
  }
}

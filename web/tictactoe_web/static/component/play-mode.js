// A live game: a person against an engine, or an engine against itself.
import { Board } from "./board.js";
import { make, sleep } from "./dom.js";
import { engineFor } from "./engines.js";
import { Mode } from "./mode.js";
import { playerToMove, randomMove, stateOf } from "./rules.js";
import { gameOf, readSettings } from "./settings.js";
import { control, describe, Timeline } from "./timeline.js";

/** @import { Engine } from "./engines.js" */
/** @import { State } from "./rules.js" */

const REPLY_PAUSE_MS = 200;
const AUTO_MOVE_PAUSE_MS = 500;
const NEXT_GAME_PAUSE_MS = 1500;
const WARNING = "The multiverse is not answering, so this browser rolls its own dice for now.";

export class PlayMode extends Mode {
  #board = new Board((cell) => this.#pick(cell));
  #timeline = new Timeline(
    () => this.#proceed(),
    () => this.start(),
  );
  #warning = make("p", { class: "quantum-warning", role: "alert" }, WARNING);
  #pause = control("pause", "Pause", "⏯️", () => this.#setPaused(!this.#isPaused));
  #isPaused = false;
  /** @type {Engine | undefined} */
  #engine;
  /** @type {string | undefined} the person's side; none in auto-play */
  #human;

  start() {
    if (!this.status.parentNode) {
      this.element.append(this.status, this.#board.element, this.#timeline.element);
    }
    this.run(async (signal) => {
      const settings = readSettings(this.host);
      const game = await gameOf(settings, this.service, signal);
      signal.throwIfAborted();
      this.#engine = engineFor(settings, game, this.service, (isFailing) => this.#warn(isFailing));
      this.#human = settings.autoPlay ? undefined : settings.human;
      if (settings.autoPlay && !this.#pause.parentNode) {
        this.status.setAttribute("aria-live", "off"); // it would never stop talking
        this.#pause.setAttribute("aria-pressed", "false");
        this.#timeline.element.append(this.#pause);
      }
      this.#timeline.reset([stateOf(game)]);
    });
  }

  /** Show the timeline's state, and start whatever is due after it. */
  #proceed() {
    this.stop();
    const { state, isAtEnd } = this.#timeline;
    const isOver = state.status !== "IN_PROGRESS";
    const isPersonsTurn = !isOver && playerToMove(state) === this.#human;
    this.#board.show(state, isPersonsTurn);
    const prompt = isPersonsTurn ? `Your move, as ${this.#human}.` : undefined;
    this.status.textContent = describe(state, prompt);

    if (isAtEnd && !isPersonsTurn && !this.#isPaused) {
      if (!isOver) this.#advance((engine, signal) => this.#engineMove(engine, state, signal));
      else if (!this.#human) this.#startNextGame();
    }
    this.emit("position", { ...state.game, cells: [...state.cells], status: state.status });
  }

  /** @param {number} cell */
  #pick(cell) {
    const { state } = this.#timeline;
    this.#board.show(state, false);
    this.#advance((engine, signal) => engine.play(state, cell, signal));
  }

  /** @param {Engine} engine @param {State} state @param {AbortSignal} signal */
  async #engineMove(engine, state, signal) {
    await sleep(this.#human ? REPLY_PAUSE_MS : AUTO_MOVE_PAUSE_MS, signal);
    const opensAutoPlay = !this.#human && state.lastMove === undefined;
    if (opensAutoPlay) return engine.play(state, randomMove(state), signal);
    return engine.reply(state, signal);
  }

  /** @param {(engine: Engine, signal: AbortSignal) => State | Promise<State>} nextState */
  #advance(nextState) {
    this.run(async (signal) => {
      if (!this.#engine) return;
      const player = playerToMove(this.#timeline.state);
      const next = await nextState(this.#engine, signal);
      signal.throwIfAborted();
      this.#timeline.push(next);
      const { lastMove: move, cells, status, winningCells } = next;
      this.emit("move", { move, player, cells: [...cells] });
      if (status !== "IN_PROGRESS") this.emit("gameover", { status, winningCells });
    });
  }

  #startNextGame() {
    this.run(async (signal) => {
      await sleep(NEXT_GAME_PAUSE_MS, signal);
      this.#timeline.reset(this.#timeline.states.slice(0, 1));
    });
  }

  /** @param {boolean} isPaused */
  #setPaused(isPaused) {
    this.#isPaused = isPaused;
    this.#pause.setAttribute("aria-pressed", String(isPaused));
    this.#proceed();
  }

  /** @param {boolean} isFailing */
  #warn(isFailing) {
    if (!isFailing) this.#warning.remove();
    else if (!this.#warning.parentNode) this.element.append(this.#warning);
  }
}

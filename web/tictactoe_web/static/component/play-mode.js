// A live game: a person against an engine, or an engine against itself.
import { enable, make, setPresent, setText, sleep } from "./dom.js";
import { Engine } from "./engine.js";
import { Mode } from "./mode.js";
import { play, playerToMove, randomMove, squareName, stateOf } from "./rules.js";
import { ScoreBar } from "./score-bar.js";
import { gameOf, readSettings } from "./settings.js";
import { control, describe, Timeline } from "./timeline.js";

/** @import { State } from "./rules.js" */

const REPLY_PAUSE_MS = 200;
const AUTO_MOVE_PAUSE_MS = 500;
const NEXT_GAME_PAUSE_MS = 1500;

export class PlayMode extends Mode {
  #timeline = new Timeline(
    (index) => this.#stepTo(index),
    () => this.start(),
  );
  #bar = new ScoreBar();
  #pause = control("pause", "Pause", "⏯️", () => this.#togglePause());
  #hintButton = control("hint", "Hint", "💡", () => this.#askForHint());
  #warning = make("p", { class: "quantum-warning", role: "alert" });

  #scoring = this.newTask();
  #hinting = this.newTask();
  /** Pending while quantum moves come from the browser, as the server cannot give them. */
  #reconnecting = this.newTask();

  /** @type {Engine | undefined} none until the game is known */
  #engine;
  /** @type {string | undefined} the person's side; none in auto-play */
  #human;
  #isPaused = false;
  /** @type {number | undefined} */
  #hint;
  /** @type {WeakMap<State, number>} X's expected score */
  #scores = new WeakMap();

  start() {
    if (!this.status.parentNode) {
      this.element.append(this.status, this.board.element, this.#timeline.element);
    }
    this.#isPaused = false;
    this.#reconnecting.cancel();
    if (this.#engine) return this.#newGame(this.#timeline.states[0]);
    this.task.run(async (signal) => {
      const settings = readSettings(this.host);
      const game = await gameOf(settings, this.service, signal);
      signal.throwIfAborted();
      this.#engine = new Engine(settings, game, this.service);
      this.#human = settings.autoPlay ? undefined : settings.human;
      if (settings.autoPlay) this.status.setAttribute("aria-live", "off"); // it would never stop
      this.#newGame(stateOf(game));
    });
    this.render();
  }

  refresh() {
    this.#score();
    this.render();
  }

  /** @param {number} cell */
  pick(cell) {
    const player = playerToMove(this.#timeline.state);
    const next = play(this.#timeline.state, cell);
    this.#timeline.push(next);
    this.#proceed();
    const { cells, status, winningCells } = next;
    this.emit("move", { move: cell, player, cells: [...cells] });
    if (status !== "IN_PROGRESS") this.emit("gameover", { status, winningCells });
  }

  draw() {
    setPresent(this.#warning, this.#reconnecting.isPending, this.element);
    const cause = this.#reconnecting.error?.message;
    if (cause) setText(this.#warning, `${cause} For now, this browser rolls its own dice.`);
    this.#timeline.draw();
    if (!this.#engine) return "Finding the game…";

    const { state, element: controls } = this.#timeline;
    this.board.show(state, {
      isPlayable: this.#isPersonsTurn,
      isBusy: this.#isDue,
      hint: this.#hint,
    });
    this.#bar.place(this.host, this.status);
    this.#bar.show(this.#scores.get(state), this.#scoring.error?.message);
    setPresent(this.#pause, !this.#human, controls);
    this.#pause.setAttribute("aria-pressed", String(this.#isPaused));
    setPresent(this.#hintButton, Boolean(this.#human) && this.host.hasAttribute("hint"), controls);
    enable(this.#hintButton, this.#isPersonsTurn);
    return this.#hinting.error?.message ?? this.#news();
  }

  #news() {
    const { state, isAtEnd } = this.#timeline;
    if (this.#isPaused) return `Paused. ${describe(state)}`;
    if (this.#hint !== undefined) return `Hint: try ${squareName(state.game, this.#hint)}.`;
    if (this.#hinting.isPending) return "Looking for a hint…";
    if (this.#isDue) return describe(state, `${playerToMove(state)} is thinking…`);
    if (isAtEnd) return describe(state, `Your move, as ${this.#human}.`);
    if (this.#isPersonsTurn) return "History: step forward, or play another move here.";
    return `History: step forward to go on${this.#timeline.index ? ", or back to play" : ""}.`;
  }

  get #isPersonsTurn() {
    const { state } = this.#timeline;
    return state.status === "IN_PROGRESS" && playerToMove(state) === this.#human;
  }

  /** Whether the engine is to move now. */
  get #isDue() {
    const { state, isAtEnd } = this.#timeline;
    const mayGoOn = this.#human ? isAtEnd && !this.#isPersonsTurn : !this.#isPaused;
    return state.status === "IN_PROGRESS" && mayGoOn;
  }

  /** @param {State} start */
  #newGame(start) {
    this.#timeline.reset([start]);
    this.#proceed();
  }

  /** @param {number} index */
  #stepTo(index) {
    this.#timeline.index = index;
    this.#isPaused = !this.#human;
    this.#proceed();
  }

  #togglePause() {
    this.#isPaused = !this.#isPaused;
    this.#proceed();
  }

  /** Drop all that was about another board, and start what is due on this one. */
  #proceed() {
    const { state } = this.#timeline;
    this.#hint = undefined;
    this.#hinting.cancel();
    this.task.cancel();
    if (this.#isDue) this.task.run((signal) => this.#reply(state, signal));
    else if (!this.#human && !this.#isPaused) this.task.run((signal) => this.#playAgain(signal));
    this.#score();
    this.render();
    this.emitPosition(this.#timeline);
  }

  /** @param {State} state @param {AbortSignal} signal */
  async #reply(state, signal) {
    const engine = /** @type {Engine} */ (this.#engine);
    await sleep(this.#human ? REPLY_PAUSE_MS : AUTO_MOVE_PAUSE_MS, signal);
    const opensAutoPlay = !this.#human && state.moves.length === 0;
    if (opensAutoPlay) return this.pick(randomMove(state));
    const move = await engine.move(state, signal).catch((error) => {
      if (!engine.isQuantum || signal.aborted) throw error;
      this.#reconnecting.recover(error, async (later) => void (await engine.move(state, later)));
    });
    signal.throwIfAborted();
    if (move !== undefined) this.#reconnecting.cancel();
    this.pick(move ?? randomMove(state));
  }

  /** @param {AbortSignal} signal */
  async #playAgain(signal) {
    await sleep(NEXT_GAME_PAUSE_MS, signal);
    this.#newGame(this.#timeline.states[0]);
  }

  #score() {
    const [engine, { state }] = [this.#engine, this.#timeline];
    this.#scoring.cancel();
    if (!engine || !this.host.hasAttribute("evaluation") || this.#scores.has(state)) return;
    this.#scoring.run(async (signal) => {
      this.#scores.set(state, await engine.score(state, signal));
    });
  }

  #askForHint() {
    this.#hinting.run(async (signal) => {
      const hint = await this.#engine?.hint(this.#timeline.state, signal);
      if (!signal.aborted) this.#hint = hint;
    });
    this.render();
  }
}

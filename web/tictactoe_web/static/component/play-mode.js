// A live game: a person against an engine, or an engine against itself.
import { describe } from "./appearance.js";
import { isOn } from "./attributes.js";
import { control } from "./controls.js";
import { enable, make, setText, sleep } from "./dom.js";
import { Engine } from "./engine.js";
import { LiveMode } from "./live-mode.js";
import { randomMove, squareName } from "./rules.js";

/** @import { Note } from "./board.js" */
/** @import { State } from "./rules.js" */
/** @import { Settings } from "./settings.js" */

const REPLY_PAUSE_MS = 200;
const AUTO_MOVE_PAUSE_MS = 500;
const NEXT_GAME_PAUSE_MS = 1500;

/** @type {Note} */
const HINT = { kind: "hinted", words: "the hint" };

export class PlayMode extends LiveMode {
  #pause = control("pause", () => this.#togglePause());
  #hintButton = control("hint", () => this.#askForHint());
  #warning = make("p", { class: "quantum-warning", role: "alert" });

  #scoring = this.newTask();
  #hinting = this.newTask();
  /** Pending while quantum moves come from the browser, as the server cannot give them. */
  #reconnecting = this.newTask();

  #isPaused = false;
  /** @type {number | undefined} */
  #hint;
  /** @type {WeakMap<State, number>} X's expected score */
  #scores = new WeakMap();

  restart() {
    this.#isPaused = false;
    this.#reconnecting.cancel();
    super.restart();
  }

  stepped() {
    this.#isPaused = !this.#human;
    this.proceed();
  }

  /** @param {State} state */
  isPersonsTurn(state) {
    return state.status === "IN_PROGRESS" && state.player === this.#human;
  }

  work() {
    const { state } = this.timeline;
    this.#dropHint();
    this.task.cancel();
    if (this.#isDue) this.task.run((signal) => this.#reply(state, signal));
    else if (!this.#human && !this.#isPaused) this.task.run((signal) => this.#playAgain(signal));
  }

  annotate() {
    super.annotate();
    const { state } = this.timeline;
    if (!isOn(this.host, "hint")) this.#dropHint();
    this.#scoring.cancel();
    if (!isOn(this.host, "evaluation") || this.#scores.has(state)) return;
    this.#scoring.run(async (signal) => {
      this.#scores.set(state, await this.#engine.score(state, signal));
    });
  }

  draw() {
    if (!this.settings) return { news: "Finding the game…" };
    const [{ state }, sides, isListed] = [this.timeline, this.sides, isOn(this.host, "move-list")];
    if (!this.#human) this.status.setAttribute("aria-live", "off"); // it would never stop
    const notes = new Map(this.heatMap.notes);
    if (this.#hint !== undefined) notes.set(this.#hint, HINT);
    const score = this.#scores.get(state);
    return {
      news: this.#hinting.error?.message ?? this.#news(),
      offer: this.offer,
      state,
      overlay: { canPlay: () => this.isPersonsTurn(state), isBusy: this.#isDue, notes },
      parts: [
        isOn(this.host, "evaluation") &&
          this.bar.draw(score, state, sides, this.#scoring.error?.message),
        this.timeline.draw(isListed, this.#drawButtons()),
        this.#drawWarning(),
        this.heatMap.draw(sides),
        isListed && this.list.draw(sides),
      ],
      isListed,
    };
  }

  #drawButtons() {
    const { takeBack, restart } = this.drawActions();
    this.#pause.setAttribute("aria-pressed", String(this.#isPaused));
    enable(this.#hintButton, this.isPersonsTurn(this.timeline.state));
    if (!this.#human) return [this.#pause, restart];
    return [takeBack, isOn(this.host, "hint") && this.#hintButton, restart];
  }

  #drawWarning() {
    const cause = this.#reconnecting.error?.message;
    if (cause) setText(this.#warning, `${cause} For now, this browser rolls its own dice.`);
    return this.#reconnecting.isPending && this.#warning;
  }

  #news() {
    const [{ state, index, isAtEnd }, sides] = [this.timeline, this.sides];
    const mover = sides[state.player];
    if (this.#isPaused) return `Paused. ${describe(state, sides)}`;
    if (this.#hint !== undefined) return `Hint: try ${squareName(state.game, this.#hint)}.`;
    if (this.#hinting.isPending) return "Looking for a hint…";
    if (this.#isDue) return describe(state, sides, `${mover} is thinking…`);
    if (isAtEnd) return describe(state, sides, `Your move, as ${mover}.`);
    if (this.isPersonsTurn(state)) return "History: step forward, or play another move here.";
    return `History: step forward to go on${index ? ", or back to play" : ""}.`;
  }

  /** The person's side; none in auto-play. */
  get #human() {
    return this.settings?.autoPlay ? undefined : this.settings?.human;
  }

  get #engine() {
    const settings = /** @type {Settings} */ (this.settings);
    return new Engine(settings, this.timeline.state.game, this.service);
  }

  /** Whether the engine is to move now. */
  get #isDue() {
    const { state, isAtEnd } = this.timeline;
    const mayGoOn = this.#human ? isAtEnd && !this.isPersonsTurn(state) : !this.#isPaused;
    return state.status === "IN_PROGRESS" && mayGoOn;
  }

  #togglePause() {
    this.#isPaused = !this.#isPaused;
    this.proceed();
  }

  /** @param {State} state @param {AbortSignal} signal */
  async #reply(state, signal) {
    const engine = this.#engine;
    await sleep(this.#human ? REPLY_PAUSE_MS : AUTO_MOVE_PAUSE_MS, signal);
    const opensAutoPlay = !this.#human && !state.cells.some(Boolean);
    if (opensAutoPlay) return this.pick(randomMove(state));
    const move = await engine.move(state, signal).catch((error) => {
      if (!engine.settings.quantum || signal.aborted) throw error;
      this.#reconnecting.recover(error, async (later) => void (await engine.move(state, later)));
    });
    signal.throwIfAborted();
    if (move !== undefined) this.#reconnecting.cancel();
    this.pick(move ?? randomMove(state));
  }

  /** @param {AbortSignal} signal */
  async #playAgain(signal) {
    await sleep(NEXT_GAME_PAUSE_MS, signal);
    super.restart();
  }

  #askForHint() {
    this.#hinting.run(async (signal) => {
      const hint = await this.#engine.hint(this.timeline.state, signal);
      if (!signal.aborted) this.#hint = hint;
    });
    this.render();
  }

  #dropHint() {
    this.#hint = undefined;
    this.#hinting.cancel();
  }
}

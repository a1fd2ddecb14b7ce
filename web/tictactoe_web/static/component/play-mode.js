// A live game: a person against an engine, or an engine against itself.
import { describe } from "./appearance.js";
import { isOn, textOf } from "./attributes.js";
import { Clock } from "./clock.js";
import { control } from "./controls.js";
import { enable, make, setText, sleep } from "./dom.js";
import { Engine } from "./engine.js";
import { LiveMode } from "./live-mode.js";
import { opponentOf, randomMove, squareName } from "./rules.js";
import { Swap2 } from "./swap2.js";

/** @import { Note } from "./board.js" */
/** @import { Times } from "./clock.js" */
/** @import { Standing } from "./contract.js" */
/** @import { Player, State } from "./rules.js" */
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
  /** @type {WeakMap<State, Standing>} */
  #standings = new WeakMap();
  /** @type {Clock | undefined} */
  #clock;
  /** @type {WeakMap<State, Times>} as the move from each was made */
  #timesAt = new WeakMap();
  /** @type {Swap2 | undefined} */
  #swap2;

  /** @param {State} start @param {Settings} settings */
  begin(start, settings) {
    const { clock, swap2, autoPlay, human } = settings;
    if (autoPlay && (clock || swap2)) throw new Error("auto-play takes no clock and no swap2.");
    super.begin(start, settings);
    const { states } = this.timeline;
    this.timeline.reset([]); // until nothing can throw
    this.#swap2 = this.#newSwap2(states, settings, textOf(this.host, "human") ? human : undefined);
    this.#clock =
      clock &&
      new Clock(
        clock,
        (timeLeft) => this.emit("tick", { timeLeft }),
        () => this.#flag(),
      );
    this.timeline.reset(states);
  }

  restart() {
    this.#isPaused = false;
    this.#reconnecting.cancel();
    super.restart();
  }

  reopen() {
    super.reopen();
    this.#clock?.set();
    if (this.settings) this.#swap2 = this.#newSwap2(this.opening, this.settings);
  }

  snapshot() {
    const [restore, swap2, times] = [super.snapshot(), this.#swap2, this.#clock?.times];
    return () => {
      restore();
      this.#swap2 = swap2;
      this.#clock?.set(times);
    };
  }

  suspend() {
    super.suspend();
    this.#clock?.run();
  }

  resume() {
    super.resume();
    this.#runClock();
  }

  stepped() {
    this.#isPaused = Boolean(this.settings?.autoPlay);
    this.proceed();
  }

  /** @param {State} state */
  isPersonsTurn(state) {
    if (state.status !== "IN_PROGRESS") return false;
    const swap2 = this.#swap2;
    if (swap2 && !swap2.settled) {
      const isInThisStep = (each = state) => swap2.stepAt(each) === "place";
      return isInThisStep() && isInThisStep(this.timeline.states.at(-1));
    }
    return state.player === this.#human && state.moves.length >= (swap2?.settled?.stones ?? 0);
  }

  /** @param {number} cell */
  addMove(cell) {
    const { state, isAtEnd } = this.timeline;
    super.addMove(cell);
    if (!isAtEnd) this.#turnClockBackTo(state);
    if (this.#clock) this.#timesAt.set(state, this.#clock.times);
    this.#clock?.press(state.player);
  }

  dropLastTurn() {
    super.dropLastTurn();
    this.#turnClockBackTo(this.timeline.state);
  }

  work() {
    const { state } = this.timeline;
    this.#dropHint();
    this.task.cancel();
    this.#runClock();
    if (this.#isDue) this.task.run((signal) => this.#reply(state, signal));
    else if (this.settings?.autoPlay && !this.#isPaused)
      this.task.run((signal) => this.#playAgain(signal));
  }

  emitPosition() {
    super.emitPosition({ human: this.#human, timeLeft: this.#clock?.times });
  }

  annotate() {
    super.annotate();
    const { state } = this.timeline;
    if (!isOn(this.host, "hint")) this.#dropHint();
    this.#scoring.cancel();
    if (!isOn(this.host, "evaluation") || this.#standings.has(state)) return;
    this.#scoring.run(async (signal) => {
      this.#standings.set(state, await this.#engine.standing(state, signal));
    });
  }

  draw() {
    if (!this.settings) return { news: "Finding the game…" };
    const [{ state }, sides, isListed] = [this.timeline, this.sides, isOn(this.host, "move-list")];
    if (this.settings.autoPlay) this.status.setAttribute("aria-live", "off"); // it would never stop
    const notes = new Map(this.heatMap.notes);
    if (this.#hint !== undefined) notes.set(this.#hint, HINT);
    const standing = this.#standings.get(state);
    return {
      news: this.#hinting.error?.message ?? this.#news(),
      offer: this.offer,
      state,
      overlay: { canPlay: () => this.#mayMove(state), isBusy: this.#isDue, notes },
      parts: [
        this.#clock?.draw(sides),
        this.timeline.isAtEnd && this.#swap2?.draw(state, sides),
        isOn(this.host, "evaluation") &&
          this.bar.draw(standing, state, sides, this.#scoring.error?.message),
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
    enable(this.#hintButton, !this.#isOpening && this.#mayMove(this.timeline.state));
    if (this.#clock?.flagged) enable(takeBack, false);
    if (this.settings?.autoPlay) return [this.#pause, restart];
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
    const special = isAtEnd && this.#newsOfClockOrOpening();
    if (special) return special;
    if (this.#hint !== undefined) return `Hint: try ${squareName(state.game, this.#hint)}.`;
    if (this.#hinting.isPending) return "Looking for a hint…";
    if (this.#isDue) return describe(state, sides, `${mover} is thinking…`);
    if (isAtEnd) return describe(state, sides, `Your move, as ${mover}.`);
    if (this.#mayMove(state)) return "History: step forward, or play another move here.";
    return `History: step forward to go on${index ? ", or back to play" : ""}.`;
  }

  #newsOfClockOrOpening() {
    const [loser, sides] = [this.#clock?.flagged, this.sides];
    if (loser) return `${sides[loser]} ran out of time. ${sides[opponentOf(loser)]} wins.`;
    return this.#isOpening && this.#swap2?.news(this.timeline.state, sides);
  }

  /** The person's side; none in auto-play, or before Swap2 has settled it. */
  get #human() {
    if (this.#swap2) return this.#swap2.settled?.human;
    return this.settings?.autoPlay ? undefined : this.settings?.human;
  }

  get #isOpening() {
    return Boolean(this.#swap2 && !this.#swap2.settled);
  }

  get #engine() {
    const settings = /** @type {Settings} */ (this.settings);
    return new Engine(settings, this.timeline.state.game, this.service);
  }

  /** Whether the engine is to move now. */
  get #isDue() {
    const { state, isAtEnd } = this.timeline;
    if (state.status !== "IN_PROGRESS" || this.#clock?.flagged) return false;
    if (this.settings?.autoPlay) return !this.#isPaused;
    return (
      isAtEnd &&
      (this.#isOpening ? this.#swap2?.stepAt(state) === "wait" : state.player !== this.#human)
    );
  }

  /** The person's time runs from their second move, also while they look back. The engine's runs
   * only during a call, so a server that is away loses none. */
  #runClock() {
    const { states } = this.timeline;
    const last = states.at(-1);
    const hasBegun = states
      .slice(this.opening.length - 1, -1)
      .some((each) => !this.#isOpening && this.isPersonsTurn(each));
    this.#clock?.run(last && hasBegun && this.#mayMove(last) ? this.#human : undefined);
  }

  /** @param {State} state */
  #turnClockBackTo(state) {
    if (this.#timesAt.has(state)) this.#clock?.set(this.#timesAt.get(state));
  }

  /** @param {State} state */
  #mayMove(state) {
    return this.isPersonsTurn(state) && !this.#clock?.flagged;
  }

  #flag() {
    const loser = this.#clock?.flagged ?? "X";
    this.proceed();
    this.emit("gameover", { status: `${opponentOf(loser)}_WON`, winningCells: [], isOnTime: true });
  }

  /** @param {State[]} states @param {Settings} settings @param {Player} [human] */
  #newSwap2(states, { swap2: opener }, human) {
    if (!opener) return undefined;
    const swap2 = new Swap2(states, opener === "PERSON", human, (colour) => {
      if (colour) swap2.settle(this.timeline.state, colour);
      else swap2.isAdding = true;
      this.offerToUndo();
      this.proceed();
    });
    return swap2;
  }

  /** @param {State} state @param {AbortSignal} signal */
  async #stepInSwap2(state, signal) {
    const { choice, moves = [] } = await this.#engine.swap2(state, signal);
    signal.throwIfAborted();
    if (choice === "SWAP2_CHOICE_TAKE_BLACK") this.#swap2?.settle(state, "second");
    if (choice === "SWAP2_CHOICE_TAKE_WHITE") this.#swap2?.settle(state, "first");
    for (const move of moves) this.pick(move);
    if (!moves.length) this.proceed();
  }

  #togglePause() {
    this.#isPaused = !this.#isPaused;
    this.proceed();
  }

  /** @param {State} state @param {AbortSignal} signal */
  async #reply(state, signal) {
    const engine = this.#engine;
    const { autoPlay } = engine.settings;
    await sleep(autoPlay ? AUTO_MOVE_PAUSE_MS : REPLY_PAUSE_MS, signal);
    if (this.#isOpening) return this.#stepInSwap2(state, signal);
    if (autoPlay && !state.cells.some(Boolean)) return this.pick(randomMove(state));
    const times = this.#clock?.times;
    this.#clock?.run(state.player);
    const move = await engine
      .move(state, signal, this.#clock?.limitsFor(state.player))
      .catch((error) => {
        if (!signal.aborted) this.#clock?.set(times);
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

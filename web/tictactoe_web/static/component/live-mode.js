// What play and analysis share: a game that grows, and whose moves are never dropped for good.
import { isOn, textOf } from "./attributes.js";
import { control } from "./controls.js";
import { enable } from "./dom.js";
import { HeatMap } from "./heat-map.js";
import { Mode } from "./mode.js";
import { MoveList } from "./move-list.js";
import { playMoves, startOf } from "./notation.js";
import { play } from "./rules.js";
import { ScoreBar } from "./score-bar.js";
import { gameOf, readSettings } from "./settings.js";

/** @import { State } from "./rules.js" */
/** @import { Settings } from "./settings.js" */

const UNDO_TAKE_BACK = "Put it back";

export class LiveMode extends Mode {
  /** @type {Settings | undefined} none until the game is known, or while an attribute is wrong */
  settings;
  /** @type {State[]} the start, and the states after its `moves`: where a restart goes */
  opening = [];
  bar = new ScoreBar();
  list = new MoveList(this.timeline);
  heatMap = new HeatMap(this);
  #takeBack = control("take-back", () => this.#takeMoveBack());
  #restart = control("restart", () => this.restart());
  /** @type {{ name: string, restore: () => void } | undefined} the game before moves were dropped */
  #dropped;

  start() {
    this.element.classList.add("live");
    this.task.run(async (signal) => {
      const settings = readSettings(this.host);
      const game = await gameOf(settings, this.service, signal);
      signal.throwIfAborted();
      if (!this.timeline.state)
        this.begin(startOf(game, settings.cells, settings.nextPlayer), settings);
      this.settings = readSettings(this.host);
      this.proceed();
    });
    this.render();
  }

  /** Lay out the game that the attributes give. @param {State} start @param {Settings} _settings */
  begin(start, _settings) {
    const [moves, played] = ["moves", "played"].map((name) => textOf(this.host, name) ?? "");
    const states = playMoves(start, `${moves} ${played}`);
    this.opening = states.slice(0, playMoves(start, moves).length);
    this.timeline.reset(states);
  }

  refresh() {
    const before = this.settings;
    try {
      this.settings = before && readSettings(this.host);
    } catch {
      this.settings = undefined; // `start` reports it, and keeps the game
    }
    if (!this.settings) return this.start();
    const { level, engine } = this.settings;
    if (level !== before?.level || engine !== before?.engine) return this.proceed();
    this.annotate();
    this.render();
  }

  /** Whether a person makes the move in this state. @param {State} _state */
  isPersonsTurn(_state) {
    return true;
  }

  /** Drop the work on any other board, and start what is due on this one. */
  work() {}

  /** Start or end the work that only shows something. */
  annotate() {
    const state = isOn(this.host, "heat-map") ? this.timeline.state : undefined;
    this.heatMap.follow(state, this.settings?.model);
  }

  proceed() {
    if (!this.settings) return;
    this.work();
    this.annotate();
    this.render();
    this.emitPosition();
  }

  stepped() {
    this.proceed();
  }

  /** @param {number} cell */
  pick(cell) {
    const { player } = this.timeline.state;
    this.addMove(cell);
    const { cells, status, winningCells } = this.timeline.state;
    this.proceed();
    this.emit("move", { move: cell, player, cells: [...cells] });
    if (status !== "IN_PROGRESS") this.emit("gameover", { status, winningCells });
  }

  /** It takes the place of any moves that followed. @param {number} cell */
  addMove(cell) {
    const { state, isAtEnd } = this.timeline;
    if (this.isPersonsTurn(state)) this.offerToUndo(isAtEnd ? undefined : "Restore the old moves");
    this.timeline.push(play(state, cell));
  }

  restart() {
    const { states, lines } = this.timeline;
    const isAsItBegan = states[this.opening.length - 1] === this.opening.at(-1);
    const hasPlayed = this.#lastTurnBefore(states.length - 1) >= this.opening.length - 1;
    if (hasPlayed || !isAsItBegan || lines.length > 1) this.offerToUndo("Undo restart");
    this.reopen();
    this.proceed();
  }

  reopen() {
    this.timeline.reset(this.opening);
  }

  /** @returns {() => void} what puts the game back as it is now */
  snapshot() {
    const [{ states, lines }, opening] = [this.timeline, this.opening];
    return () => {
      this.opening = opening;
      this.timeline.reset(states, undefined, lines);
    };
  }

  /** Call it before moves are dropped. @param {string} [name] none withdraws the last offer */
  offerToUndo(name) {
    this.#dropped = name ? { name, restore: this.snapshot() } : undefined;
  }

  get offer() {
    const dropped = this.#dropped;
    const act = () => {
      this.#dropped = undefined;
      dropped?.restore();
      this.proceed();
    };
    return dropped && { name: dropped.name, act };
  }

  drawActions() {
    enable(this.#takeBack, this.#lastTurnBefore(this.timeline.index) >= 0);
    return { takeBack: this.#takeBack, restart: this.#restart };
  }

  /** @param {number} index @returns the index of the state in which a person last moved, or -1 */
  #lastTurnBefore(index) {
    return this.timeline.states.slice(0, index).findLastIndex((each) => this.isPersonsTurn(each));
  }

  #takeMoveBack() {
    // After several presses, it is the game before the first that comes back.
    if (this.#dropped?.name !== UNDO_TAKE_BACK) this.offerToUndo(UNDO_TAKE_BACK);
    this.dropLastTurn();
    this.proceed();
  }

  dropLastTurn() {
    const { states, index } = this.timeline;
    this.timeline.reset(states.slice(0, this.#lastTurnBefore(index) + 1));
  }
}

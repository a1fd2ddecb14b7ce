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
  bar = new ScoreBar();
  list = new MoveList(this.timeline);
  heatMap = new HeatMap(this);
  #takeBack = control("take-back", () => this.#takeMoveBack());
  #restart = control("restart", () => this.restart());
  /** @type {{ name: string, states: State[] } | undefined} the game before moves were dropped */
  #dropped;

  start() {
    this.element.classList.add("live");
    this.task.run(async (signal) => {
      const settings = readSettings(this.host);
      const game = await gameOf(settings, this.service, signal);
      signal.throwIfAborted();
      const moves = textOf(this.host, "moves") ?? "";
      if (!this.timeline.state)
        this.timeline.reset(playMoves(startOf(game, settings.cells, settings.nextPlayer), moves));
      this.settings = readSettings(this.host);
      this.proceed();
    });
    this.render();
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
    const { state, states, isAtEnd } = this.timeline;
    if (this.isPersonsTurn(state))
      this.#dropped = isAtEnd ? undefined : { name: "Restore the old moves", states };
    const next = play(state, cell);
    this.timeline.push(next);
    this.proceed();
    const { cells, status, winningCells } = next;
    this.emit("move", { move: cell, player: state.player, cells: [...cells] });
    if (status !== "IN_PROGRESS") this.emit("gameover", { status, winningCells });
  }

  restart() {
    const { states } = this.timeline;
    if (this.#lastTurnBefore(states.length - 1) >= 0)
      this.#dropped = { name: "Undo restart", states };
    this.timeline.reset(states.slice(0, 1));
    this.proceed();
  }

  get offer() {
    const dropped = this.#dropped;
    const act = () => {
      this.#dropped = undefined;
      this.timeline.reset(dropped?.states ?? []);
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
    const { states, index } = this.timeline;
    // After several presses, it is the game before the first that comes back.
    if (this.#dropped?.name !== UNDO_TAKE_BACK) this.#dropped = { name: UNDO_TAKE_BACK, states };
    this.timeline.reset(states.slice(0, this.#lastTurnBefore(index) + 1));
    this.proceed();
  }
}

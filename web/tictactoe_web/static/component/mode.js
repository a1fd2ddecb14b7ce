// What the modes share. A mode changes its state, and `render` alone turns that into the page.
import { sidesOf } from "./appearance.js";
import { Board } from "./board.js";
import { arrange, button, make, setAttributes, setText } from "./dom.js";
import { squareName } from "./rules.js";
import { Task } from "./task.js";
import { stepOf, Timeline } from "./timeline.js";

/** @import { Overlay } from "./board.js" */
/** @import { Part } from "./dom.js" */
/** @import { State } from "./rules.js" */
/** @import { Service } from "./service.js" */

/**
 * @typedef {object} View what a mode has to show
 * @property {string} news the status line
 * @property {{ name: string, act: () => void }} [offer] a button in the status line
 * @property {State} [state] the board
 * @property {Overlay} [overlay]
 * @property {Part[]} [parts] what stands beside the board, or below it
 * @property {boolean} [isListed] whether the moves are among them
 */

export class Mode {
  /** A click anywhere in it gives it the focus, so that the arrow keys step. */
  element = make("div", { class: "layout", tabindex: "-1" });
  timeline = new Timeline(() => this.stepped());
  /** @type {Task[]} */
  #tasks = [];
  /** What the mode cannot go on without. */
  task = this.newTask();
  #message = make("span");
  status = make("p", { class: "status", role: "status" });
  #panel = make("div", { class: "panel" });
  #retry = button({ class: "retry" }, "Try again", () => this.retry());
  /** @type {View["offer"]} */
  #offer;
  #offerButton = button({ class: "offer" }, "", () => this.#offer?.act());
  #board;

  /** @param {HTMLElement} host @param {Service} service */
  constructor(host, service) {
    this.host = host;
    this.service = service;
    this.#board = new Board(
      host,
      (cell) => this.pick(cell),
      () => this.render(),
    );
    this.element.addEventListener("keydown", (event) => {
      const count = stepOf(event);
      if (!count || !this.timeline.state) return;
      event.preventDefault();
      this.step(count);
    });
  }

  start() {}

  restart() {}

  /** @param {number} _cell */
  pick(_cell) {}

  /** Called when the timeline has gone to another board. */
  stepped() {}

  /** @returns {View} */
  draw() {
    return { news: "" };
  }

  /** Called for a change to an attribute that leaves the game as it is. */
  refresh() {
    this.render();
  }

  /** @param {number} count */
  step(count) {
    this.timeline.step(count);
  }

  get sides() {
    return sidesOf(this.host, this.timeline.state.game);
  }

  newTask() {
    const task = new Task(() => this.render());
    this.#tasks.push(task);
    return task;
  }

  suspend() {
    for (const task of this.#tasks) task.suspend();
  }

  resume() {
    for (const task of this.#tasks) task.resume();
  }

  retry() {
    for (const task of this.#tasks) if (task.error) task.resume();
  }

  render() {
    const focused = this.element.querySelector(":focus");
    const usesKeyboard = focused?.matches(":focus-visible");
    this.#show(this.draw());
    if (!focused || focused.isConnected) return;
    if (usesKeyboard && this.#board.element.isConnected) this.#board.input.focus();
    else this.element.focus({ preventScroll: true });
  }

  /** @param {View} view */
  #show(view) {
    const { state, overlay = {}, parts = [], isListed = false } = view;
    const sides = state && sidesOf(this.host, state.game);
    if (sides) this.#board.draw(state, sides, overlay);
    setAttributes(this.element, { "data-black": sides?.black });
    this.element.classList.toggle("listed", isListed);
    this.#drawStatus(view);
    arrange(this.#panel, [this.status, ...parts]);
    arrange(this.element, [state && this.#board.element, this.#panel]);
  }

  /** @param {View} view */
  #drawStatus({ news, offer, state }) {
    const [{ error }, { aim }] = [this.task, this.#board.input];
    const aimed = state && aim !== undefined && squareName(state.game, aim);
    this.#message.className = error ? "error" : "";
    setText(this.#message, aimed ? `Tap ${aimed} again to play it.` : (error?.message ?? news));
    this.#offer = offer;
    setText(this.#offerButton, offer?.name ?? "");
    arrange(this.status, [this.#message, error && this.#retry, offer && this.#offerButton]);
  }

  /** @param {string} type @param {object} detail */
  emit(type, detail) {
    this.host.dispatchEvent(new CustomEvent(type, { detail, bubbles: true, composed: true }));
  }

  /** @param {object} more of the detail, which only some modes have */
  emitPosition(more = {}) {
    const { state, states, moves, index } = this.timeline;
    const shown = { cells: [...state.cells], status: state.status, moves: moves.slice(0, index) };
    const wholeGame = { allMoves: [...moves], finalStatus: states[states.length - 1].status };
    const start = { cells: [...states[0].cells], nextPlayer: states[0].player };
    this.emit("position", {
      ...state.game,
      ...shown,
      nextPlayer: state.player,
      start,
      ...wholeGame,
      ...more,
    });
  }
}

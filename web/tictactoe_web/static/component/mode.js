// What the three modes share. A mode changes its state, and `render` alone turns that into the page.
import { Board } from "./board.js";
import { button, make, setText } from "./dom.js";
import { Task } from "./task.js";

/** @import { Service } from "./service.js" */
/** @import { Timeline } from "./timeline.js" */

export class Mode {
  // Boards and moves read from the left, in a page of any direction.
  element = make("div", { class: "frame", dir: "ltr" });
  board = new Board((cell) => this.pick(cell));
  /** @type {Task[]} */
  #tasks = [];
  /** What the mode cannot go on without. */
  task = this.newTask();
  #message = make("span");
  #retry = button({ class: "retry" }, "Try again", () => this.retry());
  status = make("p", { class: "status", role: "status" }, this.#message);

  /** @param {HTMLElement} host @param {Service} service */
  constructor(host, service) {
    this.host = host;
    this.service = service;
  }

  start() {}

  /** @param {number} _cell */
  pick(_cell) {}

  /** Draw all but the status, and return the words for that. */
  draw() {
    return "";
  }

  /** Called for a change to an attribute that only affects how the game is shown. */
  refresh() {
    this.render();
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
    const { error } = this.task;
    const text = this.draw();
    this.board.showCoordinates(this.host.hasAttribute("coordinates"));
    this.#message.className = error ? "error" : "";
    setText(this.#message, error?.message ?? text);
    if (error && !this.#retry.parentNode) this.status.append(this.#retry);
    if (error || !this.#retry.parentNode) return;
    if (this.#retry.matches(":focus")) this.board.focus();
    this.#retry.remove();
  }

  /** @param {string} type @param {object} detail */
  emit(type, detail) {
    this.host.dispatchEvent(new CustomEvent(type, { detail, bubbles: true, composed: true }));
  }

  /** @param {Timeline} timeline */
  emitPosition({ state: { game, cells, status }, states, moves, index }) {
    const shown = { cells: [...cells], status, moves: moves.slice(0, index) };
    const wholeGame = { allMoves: [...moves], finalStatus: states[states.length - 1].status };
    this.emit("position", { ...game, ...shown, ...wholeGame });
  }
}

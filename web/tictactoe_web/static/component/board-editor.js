// Setting up a position: any marks anywhere, and the side to move.
import { arrange, button, group, setText } from "./dom.js";
import { startOf } from "./notation.js";
import { needsNextPlayer, stateOf } from "./rules.js";

/** @import { Sides } from "./appearance.js" */
/** @import { View } from "./mode.js" */
/** @import { Player, State } from "./rules.js" */

/** @type {Player[]} */
const PLAYERS = ["X", "O"];
const MARKS = { X: 1, O: -1 };

export class BoardEditor {
  /** @type {Player} */
  #brush = "X";
  #problem = "";
  #brushes = PLAYERS.map((player) => this.#tool(() => (this.#brush = player)));
  #movers = PLAYERS.map((player) => this.#tool(() => (this.#mover = player)));
  #element = group({ class: "editor", "aria-label": "Set up the position" });
  /** @type {State | undefined} */
  #state;
  #game;
  #cells;
  #mover;
  #actions;
  #onChange;

  /**
   * @param {State} state to begin from @param {() => void} onChange
   * @param {(start?: State) => void} onEnd gets none if the set-up is given up
   */
  constructor({ game, cells, player }, onChange, onEnd) {
    this.#game = game;
    this.#cells = cells;
    this.#mover = player;
    this.#onChange = onChange;
    this.#actions = [
      this.#tool(() => (this.#cells = this.#cells.map(() => 0)), "Clear"),
      button({}, "Cancel", () => onEnd()),
      button({ class: "done" }, "Done", () => {
        const start = this.#start();
        if (start) onEnd(start);
        else onChange();
      }),
    ];
  }

  /** A click on one of the brush's own marks takes it away. @param {number} cell */
  paint(cell) {
    const mark = MARKS[this.#brush];
    this.#cells = this.#cells.with(cell, this.#cells[cell] === mark ? 0 : mark);
    this.#problem = "";
    this.#onChange();
  }

  /** @param {Sides} sides @returns {View} */
  draw(sides) {
    PLAYERS.forEach((player, place) => {
      setText(this.#brushes[place], `Place ${sides[player]}`);
      setText(this.#movers[place], `${sides[player]} to move`);
      this.#brushes[place].setAttribute("aria-pressed", String(player === this.#brush));
      this.#movers[place].setAttribute("aria-pressed", String(player === this.#mover));
    });
    arrange(this.#element, [...this.#brushes, ...this.#movers, ...this.#actions]);
    // The brush stands in for the mover, so that its piece follows the pointer.
    const state = this.#shown(this.#brush);
    return {
      news: this.#problem || "Click to place a piece, and again to take it away.",
      state,
      overlay: { isEditing: true },
      parts: [this.#element],
      isListed: true,
    };
  }

  /** The same object while nothing changes, or a finger's aim would be lost. @param {Player} player */
  #shown(player) {
    if (this.#state?.cells !== this.#cells || this.#state?.player !== player)
      this.#state = { ...stateOf(this.#game, this.#cells, player), forbiddenCells: [] };
    return this.#state;
  }

  /** It is a set-up only where the counts would not tell. */
  #start() {
    try {
      const start = startOf(this.#game, this.#cells, this.#mover);
      return { ...start, isSetUp: needsNextPlayer(start) };
    } catch (error) {
      this.#problem = /** @type {Error} */ (error).message;
    }
  }

  /** @param {() => unknown} change */
  #tool(change, name = "") {
    return button({}, name, () => {
      change();
      this.#onChange();
    });
  }
}

// The visitor's choice of what a board shows.
import { LARGEST_SMALL_SIZE } from "../component/appearance.js";
import { byId } from "./lookup.js";
import { forGood } from "./storage.js";

/** @import { TicTacToeElement } from "../tic-tac-toe.js" */

/** @type {Record<string, boolean>} */
const USUAL = {
  ...{ evaluation: true, hint: true, coordinates: true, moveNumbers: false, heatMap: false },
  ...{ stonesOnSmall: false, stonesOnLarge: true },
};

export class Display {
  /** @type {HTMLInputElement[]} */
  #boxes = [...byId("display").elements];
  /** @type {TicTacToeElement | undefined} */
  #board;
  /** @type {Record<string, boolean | undefined>} */
  #fixed = {};
  #size = 0;
  hasStones = false;
  #onChange;

  /** @param {() => void} onChange */
  constructor(onChange) {
    this.#onChange = onChange;
    for (const box of this.#boxes) {
      box.addEventListener("change", () => {
        forGood.write("display", {
          ...forGood.read("display", {}),
          [this.#keyOf(box)]: box.checked,
        });
        this.#apply();
      });
    }
  }

  /**
   * @param {TicTacToeElement} board @param {number} size
   * @param {Record<string, boolean | undefined>} fixed what is not the visitor's to choose here
   */
  dress(board, size, fixed) {
    [this.#board, this.#size, this.#fixed] = [board, size, fixed];
    this.#apply();
  }

  #apply() {
    const chosen = { ...USUAL, ...forGood.read("display", USUAL) };
    for (const box of this.#boxes) {
      box.checked = this.#fixed[box.name] ?? chosen[this.#keyOf(box)];
      /** @type {HTMLElement} */ (box.parentElement).hidden = this.#fixed[box.name] !== undefined;
    }
    const values = this.#boxes.map(({ name, checked }) => [name, checked]);
    const { stones, ...flags } = Object.fromEntries(values);
    this.hasStones = stones;
    Object.assign(this.#board ?? {}, flags, { appearance: stones ? "stones" : "marks" });
    this.#onChange();
  }

  /** Who wants marks in gomoku may not want stones in tic-tac-toe. @param {HTMLInputElement} box */
  #keyOf({ name }) {
    if (name !== "stones") return name;
    return this.#size > LARGEST_SMALL_SIZE ? "stonesOnLarge" : "stonesOnSmall";
  }
}

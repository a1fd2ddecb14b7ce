// Choosing a cell by mouse, finger or keyboard. The board is one tab stop.
import { LARGEST_SMALL_SIZE } from "./appearance.js";

/** @type {Record<string, number[] | undefined>} */
const STEPS = {
  ...{ ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] },
  ...{ PageUp: [-Infinity, 0], PageDown: [Infinity, 0], Home: [0, -Infinity], End: [0, Infinity] },
};
const FINGER_PX = 44;

export class BoardInput {
  /** @type {number | undefined} the cell that one tap has chosen, and a second would play */
  aim;
  #grid;
  #isTouch = false;

  /** @param {HTMLElement} grid @param {(cell: number) => void} onPick @param {() => void} onAim */
  constructor(grid, onPick, onAim) {
    this.#grid = grid;
    grid.addEventListener("pointerdown", ({ pointerType }) => {
      this.#isTouch = pointerType === "touch";
      grid.classList.add("pointed");
    });
    grid.addEventListener("click", (event) => {
      const cell = this.#cellOf(event);
      const isOpen = this.#cells[cell]?.getAttribute("aria-disabled") === "false";
      const plays = isOpen && (cell === this.aim || !this.#mayBeStray(event));
      this.aim = isOpen && !plays ? cell : undefined;
      if (plays) onPick(cell);
      else onAim();
    });
    grid.addEventListener("keydown", (event) => this.#moveFocus(event));
    grid.addEventListener("keyup", ({ key }) => key === "Tab" && grid.classList.remove("pointed"));
    grid.addEventListener("focusin", ({ target }) => {
      for (const cell of this.#cells) cell.tabIndex = cell === target ? 0 : -1;
    });
  }

  focus() {
    this.#grid.classList.remove("pointed");
    this.#cells.find((cell) => cell.tabIndex === 0)?.focus();
  }

  get #cells() {
    return /** @type {HTMLElement[]} */ ([...this.#grid.children]);
  }

  get #size() {
    return Math.sqrt(this.#grid.children.length);
  }

  /** @param {Event} event */
  #cellOf({ target }) {
    return this.#cells.findIndex((cell) => cell === target);
  }

  /** A click from the keyboard has a `detail` of 0. @param {MouseEvent} event */
  #mayBeStray({ detail }) {
    const isFine =
      this.#size > LARGEST_SMALL_SIZE || this.#grid.clientWidth / this.#size < FINGER_PX;
    return this.#isTouch && detail > 0 && isFine;
  }

  /** @param {KeyboardEvent} event */
  #moveFocus(event) {
    const [step, from, size] = [STEPS[event.key], this.#cellOf(event), this.#size];
    if (!step || from < 0 || event.altKey || event.metaKey) return;
    // Who plays with a pointer means left and right to step through the game.
    if (step[0] === 0 && this.#grid.classList.contains("pointed")) return;
    this.#grid.classList.remove("pointed");
    event.preventDefault();
    const [row, column] = [Math.floor(from / size), from % size].map((place, axis) =>
      Math.max(0, Math.min(place + step[axis], size - 1)),
    );
    this.#cells[row * size + column].focus();
  }
}

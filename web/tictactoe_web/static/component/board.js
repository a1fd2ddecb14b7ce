// The grid of cells. It is one tab stop, within which the arrow keys move.
import { button, enable, make } from "./dom.js";
import { squareName } from "./rules.js";

/** @import { State } from "./rules.js" */

/** @type {Record<string, number[] | undefined>} */
const ARROWS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };

export class Board {
  element = make("div", { class: "board", role: "group" });
  /** @type {HTMLButtonElement[]} */
  #cells = [];
  #size = 0;
  #onPick;

  /** @param {(cell: number) => void} onPick */
  constructor(onPick = () => {}) {
    this.#onPick = onPick;
    this.element.addEventListener("keydown", (event) => this.#moveFocus(event));
    this.element.addEventListener("focusin", ({ target }) => {
      for (const cell of this.#cells) cell.tabIndex = cell === target ? 0 : -1;
    });
  }

  /** @param {State} state @param {boolean} isPlayable */
  show({ game, cells, winningCells, lastMove }, isPlayable = false) {
    if (game.size !== this.#size) this.#build(game.size);
    const label = `${game.size} by ${game.size} board, ${game.winLength} in a row wins`;
    this.element.setAttribute("aria-label", label);
    this.#cells.forEach((element, cell) => {
      const mark = ["O", "", "X"][cells[cell] + 1];
      const isWinning = winningCells.includes(cell);
      element.textContent = element.dataset.mark = mark;
      element.classList.toggle("winning", isWinning);
      element.classList.toggle("last", cell === lastMove);
      const content = (mark || "empty") + (isWinning ? ", in the winning line" : "");
      element.setAttribute("aria-label", `${squareName(game, cell)}, ${content}`);
      enable(element, isPlayable && !mark);
    });
  }

  /** @param {number} size */
  #build(size) {
    this.#size = size;
    this.#cells = Array.from({ length: size * size }, (_, cell) =>
      button({ class: "cell", tabindex: cell === 0 ? "0" : "-1" }, "", () => this.#onPick(cell)),
    );
    this.element.style.setProperty("--size", String(size));
    this.element.replaceChildren(...this.#cells);
  }

  /** @param {KeyboardEvent} event */
  #moveFocus(event) {
    const step = ARROWS[event.key];
    const from = this.#cells.findIndex((cell) => cell === event.target);
    if (!step || from < 0) return;
    event.preventDefault();
    const size = this.#size;
    const row = Math.floor(from / size) + step[0];
    const column = (from % size) + step[1];
    if (column >= 0 && column < size) this.#cells[row * size + column]?.focus();
  }
}

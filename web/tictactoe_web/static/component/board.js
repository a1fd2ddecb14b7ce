// The grid of cells. It is one tab stop, within which the arrow keys move.
import { button, enable, make, setPresent } from "./dom.js";
import { squareName } from "./rules.js";

/** @import { Game, State } from "./rules.js" */

/** @type {Record<string, number[] | undefined>} */
const STEPS = {
  ...{ ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] },
  ...{ PageUp: [-Infinity, 0], PageDown: [Infinity, 0], Home: [0, -Infinity], End: [0, Infinity] },
};
const LARGEST_SMALL_SIZE = 8;

/** @param {Pick<Game, "winLength" | "rule">} game */
export function goalOf({ winLength, rule }) {
  return `${{ freestyle: "", exact: "exactly ", renju: "renju, " }[rule]}${winLength} in a row`;
}

export class Board {
  #grid = make("div", { class: "board", role: "group" });
  #ranks = make("div", { class: "ranks", "aria-hidden": "true" });
  #files = make("div", { class: "files", "aria-hidden": "true" });
  element = make("div", { class: "stage" }, this.#grid);
  /** @type {HTMLButtonElement[]} */
  #cells = [];
  #size = 0;
  #onPick;

  /** @param {(cell: number) => void} onPick */
  constructor(onPick) {
    this.#onPick = onPick;
    this.element.addEventListener("keydown", (event) => this.#moveFocus(event));
    this.element.addEventListener("focusin", ({ target }) => {
      for (const cell of this.#cells) cell.tabIndex = cell === target ? 0 : -1;
    });
  }

  /** @param {boolean} areShown */
  showCoordinates(areShown) {
    for (const labels of [this.#ranks, this.#files]) setPresent(labels, areShown, this.element);
  }

  focus() {
    this.#cells.find((cell) => cell.tabIndex === 0)?.focus();
  }

  /** @param {State} state @param {{ isPlayable?: boolean, isBusy?: boolean, hint?: number }} how */
  show(state, { isPlayable = false, isBusy = false, hint } = {}) {
    const { game, cells, winningCells, forbiddenCells, moves } = state;
    if (game.size !== this.#size) this.#build(game);
    const label = `${game.size} by ${game.size} board, ${goalOf(game)} wins`;
    this.#grid.setAttribute("aria-label", label);
    this.#grid.setAttribute("aria-busy", String(isBusy));
    this.#cells.forEach((element, cell) => {
      const mark = ["O", "", "X"][cells[cell] + 1];
      const isWinning = winningCells.includes(cell);
      const isForbidden = forbiddenCells.includes(cell);
      element.textContent = element.dataset.mark = mark;
      element.classList.toggle("winning", isWinning);
      element.classList.toggle("forbidden", isForbidden);
      element.classList.toggle("last", cell === moves.at(-1));
      element.classList.toggle("hinted", cell === hint);
      const content =
        (mark || (isForbidden ? "forbidden" : "empty")) +
        (isWinning ? ", in the winning line" : "");
      element.setAttribute("aria-label", `${squareName(game, cell)}, ${content}`);
      enable(element, isPlayable && !mark && !isForbidden);
    });
  }

  /** @param {Game} game */
  #build(game) {
    const size = (this.#size = game.size);
    const first = size > LARGEST_SMALL_SIZE ? Math.floor(size / 2) * (size + 1) : 0;
    this.#cells = Array.from({ length: size * size }, (_, cell) =>
      button({ class: "cell", tabindex: cell === first ? "0" : "-1" }, "", () =>
        this.#onPick(cell),
      ),
    );
    this.element.style.setProperty("--size", String(size));
    this.#grid.replaceChildren(...this.#cells);
    const diagonal = Array.from({ length: size }, (_, i) => squareName(game, i * (size + 1)));
    this.#ranks.replaceChildren(...diagonal.map((name) => make("span", {}, name.slice(1))));
    this.#files.replaceChildren(...diagonal.map((name) => make("span", {}, name[0])));
  }

  /** @param {KeyboardEvent} event */
  #moveFocus(event) {
    const step = STEPS[event.key];
    const from = this.#cells.findIndex((cell) => cell === event.target);
    if (!step || from < 0) return;
    event.preventDefault();
    const size = this.#size;
    const [row, column] = [Math.floor(from / size), from % size].map((place, axis) =>
      Math.max(0, Math.min(place + step[axis], size - 1)),
    );
    this.#cells[row * size + column].focus();
  }
}

// The grid of cells, and all that is drawn on them.
import { goalOf, LARGEST_SMALL_SIZE } from "./appearance.js";
import { isOn } from "./attributes.js";
import { BoardInput } from "./board-input.js";
import {
  arrange,
  enable,
  group,
  make,
  OUTSIDE_ANY_FORM,
  setAttributes,
  setText,
  shape,
} from "./dom.js";
import { PASS, squareName } from "./rules.js";

/** @import { Sides } from "./appearance.js" */
/** @import { Game, Player, State } from "./rules.js" */

/**
 * @typedef {object} Note something drawn on a cell
 * @property {string} kind its class
 * @property {string} words for a screen reader
 * @property {string} [label] a few characters
 * @property {Player} [side] whose stone or mark it foresees
 * @property {number} [heat] from 0 to 1
 *
 * @typedef {object} Overlay
 * @property {(cell: number) => boolean} [canPlay] asked of each legal cell
 * @property {boolean} [isEditing] every cell takes a click
 * @property {boolean} [isBusy]
 * @property {Map<number, Note>} [notes]
 */

export class Board {
  #grid = group({ class: "board" });
  #lines = shape("svg", { class: "grid-lines", "aria-hidden": "true" });
  #ranks = make("div", { class: "ranks", "aria-hidden": "true" });
  #files = make("div", { class: "files", "aria-hidden": "true" });
  #surface = make("div", { class: "surface" });
  element = make("div", { class: "stage" }, this.#surface);
  /** @type {HTMLButtonElement[]} */
  #cells = [];
  /** @type {State | undefined} */
  #state;
  #host;

  /** @param {Element} host @param {(cell: number) => void} onPick @param {() => void} onAim */
  constructor(host, onPick, onAim) {
    this.#host = host;
    this.input = new BoardInput(this.#grid, onPick, onAim);
  }

  /** @param {State} state @param {Sides} sides @param {Overlay} overlay */
  draw(state, sides, overlay) {
    const { canPlay = () => false, isEditing = false, isBusy = false, notes = new Map() } = overlay;
    const { game, cells, forbiddenCells, status } = state;
    if (cells.length !== this.#cells.length) this.#build(game);
    if (state !== this.#state) this.input.aim = undefined;
    this.#state = state;
    const labels = isOn(this.#host, "coordinates") ? [this.#ranks, this.#files] : [];
    arrange(this.#surface, [sides.black && this.#lines, this.#grid, ...labels]);
    setAttributes(this.#grid, {
      "aria-label": `${game.size} by ${game.size} board, ${goalOf(game)} wins`,
      "aria-busy": String(isBusy),
      "data-side": state.player,
    });
    const numbers = isOn(this.#host, "move-numbers") ? moveNumbers(state) : new Map();
    this.#cells.forEach((element, cell) => {
      const isLegal = status === "IN_PROGRESS" && !cells[cell] && !forbiddenCells.includes(cell);
      enable(element, isEditing || (isLegal && canPlay(cell)));
      this.#drawCell(cell, state, sides, notes.get(cell), numbers.get(cell));
    });
  }

  /**
   * @param {number} cell @param {State} state @param {Sides} sides
   * @param {Partial<Note>} [note] @param {string} [number]
   */
  #drawCell(cell, state, sides, note = {}, number) {
    const element = this.#cells[cell];
    const mark = /** @type {const} */ (["O", "", "X"])[state.cells[cell] + 1];
    const traits = {
      winning: state.winningCells.includes(cell),
      forbidden: state.forbiddenCells.includes(cell),
      last: cell === state.moves.at(-1),
      aimed: cell === this.input.aim,
    };
    const classes = Object.entries(traits).flatMap(([name, holds]) => (holds ? name : []));
    const words = [
      squareName(state.game, cell),
      contentOf(mark, sides, traits.forbidden),
      number && `move ${number}`,
      traits.winning && "in the winning line",
      note.words,
    ];
    setText(element, mark);
    setAttributes(element, {
      class: ["cell", ...classes, note.kind].join(" ").trim(),
      "aria-label": words.filter(Boolean).join(", "),
      "data-mark": mark,
      "data-side": mark || note.side,
      "data-label": number ?? note.label,
    });
    element.style.setProperty("--heat", note.heat?.toFixed(2) ?? null);
  }

  /** @param {Game} game */
  #build(game) {
    const { size } = game;
    const first = size > LARGEST_SMALL_SIZE ? Math.floor(size / 2) * (size + 1) : 0;
    this.#cells = Array.from({ length: size * size }, (_, cell) =>
      make("button", { ...OUTSIDE_ANY_FORM, tabindex: cell === first ? "0" : "-1" }),
    );
    this.element.style.setProperty("--size", String(size));
    this.#grid.replaceChildren(...this.#cells);
    this.#lines.setAttribute("viewBox", `-0.5 -0.5 ${size} ${size}`);
    this.#lines.replaceChildren(...gridLines(size));
    const diagonal = Array.from({ length: size }, (_, i) => squareName(game, i * (size + 1)));
    this.#ranks.replaceChildren(...diagonal.map((name) => make("span", {}, name.slice(1))));
    this.#files.replaceChildren(...diagonal.map((name) => make("span", {}, name[0])));
  }
}

/** @param {Player | ""} mark @param {Sides} sides @param {boolean} isForbidden */
function contentOf(mark, sides, isForbidden) {
  if (!mark) return isForbidden ? "forbidden" : "empty";
  return sides.black ? sides[mark].toLowerCase() : mark;
}

/** A starting position's stones count, but have no number. @param {State} state */
function moveNumbers({ cells, moves }) {
  const first = cells.filter(Boolean).length - moves.filter((move) => move !== PASS).length + 1;
  return new Map(moves.map((cell, ply) => [cell, String(first + ply)]));
}

/** The lines and star points that stones are played on. @param {number} size */
function gridLines(size) {
  const [last, middle] = [size - 1, (size - 1) / 2];
  const inner = Array.from(
    { length: size - 2 },
    (_, i) => `M0 ${i + 1}H${last}M${i + 1} 0V${last}`,
  );
  const inset = size < 13 ? 2 : 3;
  const places = size <= LARGEST_SMALL_SIZE ? [middle] : [inset, middle, last - inset];
  const stars = places
    .flatMap((cx) => places.map((cy) => ({ cx, cy, r: 0.11 })))
    .filter(({ cx, cy }) => Number.isInteger(cx) && Number.isInteger(cy))
    .filter(({ cx, cy }) => size >= 19 || (cx === middle) === (cy === middle));
  return [
    shape("path", { d: inner.join("") }),
    shape("rect", { width: last, height: last }),
    ...stars.map((star) => shape("circle", star)),
  ];
}

// X's expected score through a game, with a dot on each slip.
import { shape } from "./dom.js";

const [WIDTH, HEIGHT, MARGIN] = [320, 64, 6];

export class ScoreGraph {
  #cursor = shape("line", { class: "cursor", y1: 0, y2: HEIGHT });
  #step;

  /**
   * @param {number[]} scores of the empty board, and after each move
   * @param {string[]} slips for each move: its judgement, or nothing
   * @param {(index: number) => void} onPick
   */
  constructor(scores, slips, onPick) {
    this.#step = (WIDTH - 2 * MARGIN) / Math.max(1, slips.length);
    const points = scores.map((score, i) => [
      this.#x(i),
      MARGIN + (1 - score) * (HEIGHT - 2 * MARGIN),
    ]);
    const edges = [
      [0, HEIGHT],
      [0, points[0][1]],
      ...points,
      [WIDTH, points[slips.length][1]],
      [WIDTH, HEIGHT],
    ];
    const svg = shape("svg", {
      class: "graph",
      viewBox: `0 0 ${WIDTH} ${HEIGHT}`,
      role: "img",
    });
    svg.append(
      shape("polygon", { points: edges.join(" ") }),
      shape("line", { x1: 0, x2: WIDTH, y1: HEIGHT / 2, y2: HEIGHT / 2 }),
      this.#cursor,
      ...slips.flatMap((slip, ply) => {
        const [cx, cy] = points[ply + 1];
        return slip ? [shape("circle", { class: slip, cx, cy, r: 4 })] : [];
      }),
    );
    svg.addEventListener("click", (event) => {
      const { left, width } = svg.getBoundingClientRect();
      const { clientX } = /** @type {MouseEvent} */ (event);
      const x = ((clientX - left) / width) * WIDTH;
      onPick(Math.max(0, Math.min(Math.round((x - MARGIN) / this.#step), slips.length)));
    });
    this.element = svg;
  }

  /** @param {number} index @param {string} xName */
  draw(index, xName) {
    const label = `${xName}'s expected score after each move, from 0 at the bottom to 1 at the top`;
    this.element.setAttribute("aria-label", label);
    for (const end of ["x1", "x2"]) this.#cursor.setAttribute(end, String(this.#x(index)));
    return this.element;
  }

  /** @param {number} index */
  #x(index) {
    return MARGIN + index * this.#step;
  }
}

// The model's chance for each cell of the board on show, and never of any other.
import { make } from "../component/dom.js";
import { squareName } from "../component/rules.js";
import { toPosition } from "../component/service.js";
import { Task } from "../component/task.js";
import { byId } from "./lookup.js";

/** @import { Game, Status } from "../component/rules.js" */
/** @import { Service } from "../component/service.js" */

export class HeatMap {
  #map = byId("heat-map");
  #note = byId("heat-note");
  #service;
  task = new Task(() => {
    if (this.task.error) this.#note.textContent = this.task.error.message;
  });

  /** @param {Service} service */
  constructor(service) {
    this.#service = service;
  }

  /** @param {Game & { cells: number[], moves: number[], status: Status }} shown @param {string | null} model */
  follow({ cells, moves, status, ...game }, model) {
    this.task.cancel();
    this.#map.style.setProperty("--size", String(game.size));
    if (!model) return this.#draw(cells, [], "No model was picked.");
    if (status !== "IN_PROGRESS") return this.#draw(cells, [], "The game is over.");
    this.#draw(cells, [], `Asking ${model}…`);
    this.task.run(async (signal) => {
      const request = { position: toPosition({ game, cells, moves }), model };
      const answer = await this.#service.call("MoveScores", request, { signal });
      signal.throwIfAborted();
      const best = squareName(game, answer.rankedMoves[0]);
      const caption = `For ${answer.player.at(-1)}, ${answer.model} likes ${best} best.`;
      this.#draw(cells, answer.probabilities, `${caption} Figures are percentages.`);
    });
  }

  /** @param {number[]} cells @param {number[]} chances @param {string} caption */
  #draw(cells, chances, caption) {
    const hottest = Math.max(0, ...chances) || 1;
    this.#note.textContent = caption;
    this.#map.replaceChildren(
      ...cells.map((mark, cell) => tile(mark, chances[cell] ?? 0, hottest)),
    );
  }
}

/** @param {number} mark @param {number} chance @param {number} hottest */
function tile(mark, chance, hottest) {
  if (mark !== 0) return make("span", { class: mark === 1 ? "x" : "o" }, mark === 1 ? "X" : "O");
  const element = make("span", {}, chance >= 0.005 ? String(Math.round(100 * chance)) : "");
  element.style.setProperty("--heat", `${100 * Math.sqrt(chance / hottest)}%`);
  return element;
}

// The model's chance for each cell of the board on show, and never of any other.
import { toPosition } from "./contract.js";
import { make, setText } from "./dom.js";
import { squareName } from "./rules.js";

/** @import { Sides } from "./appearance.js" */
/** @import { Note } from "./board.js" */
/** @import { Mode } from "./mode.js" */
/** @import { State } from "./rules.js" */

const LEAST_CHANCE = 0.005;

export class HeatMap {
  #caption = make("p", { class: "heat-note" });
  /** @type {State | undefined} */
  #state;
  /** @type {{ model: string, probabilities: number[], rankedMoves: number[] } | undefined} */
  #scores;
  #service;
  #task;

  /** @param {Mode} mode */
  constructor(mode) {
    this.#service = mode.service;
    this.#task = mode.newTask();
  }

  /** @param {State | undefined} state none turns it off @param {string} [model] */
  follow(state, model) {
    if (state === this.#state) return;
    [this.#state, this.#scores] = [state, undefined];
    this.#task.cancel();
    if (state?.status !== "IN_PROGRESS") return;
    this.#task.run(async (signal) => {
      const request = { position: toPosition(state), model };
      const scores = await this.#service.call("MoveScores", request, { signal });
      if (!signal.aborted) this.#scores = scores;
    });
  }

  /** @returns {[number, Note][]} */
  get notes() {
    const chances = this.#scores?.probabilities ?? [];
    const hottest = Math.max(...chances);
    return chances.flatMap((chance, cell) => {
      if (chance < LEAST_CHANCE) return [];
      const label = String(Math.round(100 * chance));
      const heat = Math.sqrt(chance / hottest);
      return [[cell, { kind: "hot", label, heat, words: `the model's chance is ${label}%` }]];
    });
  }

  /** @param {Sides} sides */
  draw(sides) {
    const [state, scores] = [this.#state, this.#scores];
    if (state?.status !== "IN_PROGRESS") return undefined;
    const best = scores && squareName(state.game, scores.rankedMoves[0]);
    const liking = `For ${sides[state.player]}, ${scores?.model} likes ${best} best.`;
    const excuse = this.#task.error?.message ?? "Asking the model…";
    setText(this.#caption, scores ? `${liking} Figures are percentages.` : excuse);
    return this.#caption;
  }
}

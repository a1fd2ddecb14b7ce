// Who is winning: X's expected score, as X's share of a bar.
import { make, setText } from "./dom.js";

/** @import { Sides } from "./appearance.js" */
/** @import { Standing } from "./contract.js" */
/** @import { State } from "./rules.js" */

/** @param {Standing} standing @param {State} state @param {Sides} sides */
function inWords({ score, plies }, { status }, sides) {
  const leader = score > 0.5 ? sides.X : sides.O;
  if (status !== "IN_PROGRESS") return status === "DRAW" ? "Drawn" : `${leader} has won`;
  if (plies) return `${leader} wins in ${plies}`;
  if (score === 0 || score === 1) return `${leader} wins with best play`;
  if (Math.abs(score - 0.5) < 0.05) return "Even";
  return `${leader} is ahead: ${Math.min(99, Math.round(100 * Math.max(score, 1 - score)))}%`;
}

export class ScoreBar {
  #meter = make("div", { class: "meter" });
  #caption = make("p");
  #element = make("div", { class: "evaluation" }, this.#meter, this.#caption);

  /**
   * @param {Standing | undefined} standing @param {State} state @param {Sides} sides
   * @param {string} [excuse] why there is no score
   */
  draw(standing, state, sides, excuse = "Weighing the board…") {
    const [meter, score] = [this.#meter, standing?.score];
    setText(this.#caption, standing ? inWords(standing, state, sides) : excuse);
    this.#element.classList.toggle("unknown", score === undefined);
    meter.setAttribute("aria-label", `${sides.X}'s expected score`);
    meter.setAttribute("role", score === undefined ? "img" : "meter");
    if (score === undefined) {
      meter.removeAttribute("aria-valuenow");
    } else {
      meter.setAttribute("aria-valuenow", String(Math.round(100 * score)));
      meter.style.setProperty("--share", `${100 * score}%`);
    }
    return this.#element;
  }
}

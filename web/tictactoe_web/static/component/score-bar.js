// Who is winning: X's expected score, as X's share of a bar.
import { make, setText } from "./dom.js";

/** @import { Sides } from "./appearance.js" */
/** @import { State } from "./rules.js" */

/** @param {number} score @param {State} state @param {Sides} sides */
function inWords(score, { status }, sides) {
  const leader = score > 0.5 ? sides.X : sides.O;
  if (status !== "IN_PROGRESS") return status === "DRAW" ? "Drawn" : `${leader} has won`;
  if (score === 0 || score === 1) return `${leader} wins with best play`;
  if (Math.abs(score - 0.5) < 0.05) return "Even";
  return `${leader} is ahead: ${Math.min(99, Math.round(100 * Math.max(score, 1 - score)))}%`;
}

export class ScoreBar {
  #meter = make("div", { class: "meter" });
  #caption = make("p");
  #element = make("div", { class: "evaluation" }, this.#meter, this.#caption);

  /**
   * @param {number | undefined} score @param {State} state @param {Sides} sides
   * @param {string} [excuse] why there is no score
   */
  draw(score, state, sides, excuse = "Weighing the board…") {
    const meter = this.#meter;
    setText(this.#caption, score === undefined ? excuse : inWords(score, state, sides));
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

// Who is winning: X's expected score, as X's share of a bar.
import { make, setText } from "./dom.js";

/** @param {number} score */
function inWords(score) {
  if (score === 0 || score === 1) return `${score ? "X" : "O"} wins with best play`;
  if (Math.abs(score - 0.5) < 0.05) return "Even";
  const share = Math.min(99, Math.round(100 * Math.max(score, 1 - score)));
  return `${score > 0.5 ? "X" : "O"} is ahead: ${share}%`;
}

export class ScoreBar {
  #meter = make("div", { class: "meter", "aria-label": "X's expected score" });
  #caption = make("p");
  #element = make("div", { class: "evaluation" }, this.#meter, this.#caption);

  /** It is there while the host asks for it. @param {Element} host @param {Element} above */
  place(host, above) {
    if (!host.hasAttribute("evaluation")) this.#element.remove();
    else if (!this.#element.parentNode) above.after(this.#element);
  }

  /** @param {number | undefined} score @param {string} [problem] why there is none */
  show(score, problem) {
    const meter = this.#meter;
    setText(
      this.#caption,
      score === undefined ? (problem ?? "Weighing the board…") : inWords(score),
    );
    this.#element.classList.toggle("unknown", score === undefined);
    meter.setAttribute("role", score === undefined ? "img" : "meter");
    if (score === undefined) return meter.removeAttribute("aria-valuenow");
    meter.setAttribute("aria-valuenow", String(Math.round(100 * score)));
    meter.style.setProperty("--share", `${100 * score}%`);
  }
}

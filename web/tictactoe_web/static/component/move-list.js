// The moves of a game, each a button that shows its board. Like the board, it is one tab stop.
import { lastPlayer } from "./appearance.js";
import { slipOf } from "./contract.js";
import { arrange, button, group, make, setAttributes, setText } from "./dom.js";
import { lastSquare } from "./notation.js";

/** @import { Sides } from "./appearance.js" */
/** @import { ReviewedMove } from "./contract.js" */
/** @import { State } from "./rules.js" */
/** @import { Timeline } from "./timeline.js" */

export class MoveList {
  #element = group({ class: "moves", "aria-label": "Moves" });
  #result = make("span", { class: "result" });
  /** @type {HTMLButtonElement[]} */
  #buttons = [];
  /** @type {State | undefined} the one that was last brought into view */
  #shown;
  #timeline;

  /** @param {Timeline} timeline */
  constructor(timeline) {
    this.#timeline = timeline;
  }

  /** @param {Sides} sides @param {ReviewedMove[]} reviewed the first moves' verdicts */
  draw(sides, reviewed = [], result = "") {
    const { states, state, index } = this.#timeline;
    const before = states[0].isSetUp ? 0 : states[0].cells.filter(Boolean).length;
    this.#buttons = states.slice(1).map((after, ply) => {
      const element = this.#buttons[ply] ?? button({}, "", () => this.#timeline.goTo(ply + 1));
      drawMove(element, after, before + ply + 1, sides, reviewed[ply]);
      element.classList.toggle("forks", this.#timeline.choicesAfter(ply).length > 1);
      element.setAttribute("aria-current", ply === index - 1 ? "step" : "false");
      element.tabIndex = ply === Math.max(0, index - 1) ? 0 : -1;
      return element;
    });
    setText(this.#result, result);
    arrange(this.#element, [...this.#buttons, Boolean(result) && this.#result]);
    // The list has no size until the mode has put it on the page.
    if (state !== this.#shown) queueMicrotask(() => this.#reveal());
    this.#shown = state;
    return this.#element;
  }

  /** `scrollIntoView` would scroll the page too. */
  #reveal() {
    const [list, current] = [this.#element, this.#buttons.find(({ tabIndex }) => tabIndex === 0)];
    if (!current) return;
    if (list.matches(":focus-within")) current.focus({ preventScroll: true });
    const [top, height] = [current.offsetTop, current.offsetHeight];
    const least = top + 2 * height - list.clientHeight;
    list.scrollTop = Math.max(least, Math.min(list.scrollTop, top - height));
  }
}

/**
 * Gomoku players number each stone. Marks go by turns, as in ATN.
 * @param {Element} element @param {State} after @param {number} number
 * @param {Sides} sides @param {ReviewedMove} [verdict]
 */
function drawMove(element, after, number, sides, verdict) {
  const player = lastPlayer(after);
  const move = lastSquare(after) + (verdict?.suffix ?? "");
  const slip = verdict && slipOf(verdict);
  const turn = number % 2 ? `${(number + 1) / 2}. ` : "";
  setText(element, sides.black ? move : turn + player + move);
  setAttributes(element, {
    class: ["move", number % 2 ? "first" : "second", slip].join(" ").trim(),
    title: verdict?.isMissedWin ? `${slip}: a missed win` : slip || undefined,
    "data-side": player,
    "data-number": String(number),
    "aria-label": sides.black && `${number}. ${sides[player]} ${move}`,
  });
}

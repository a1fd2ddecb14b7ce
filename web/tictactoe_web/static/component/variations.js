// The other moves that a game's lines have: in place of the one on show, and after it.
import { arrange, button, group, make } from "./dom.js";
import { lastSquare } from "./notation.js";

/** @import { State } from "./rules.js" */
/** @import { Timeline } from "./timeline.js" */

export class Variations {
  #element = group({ class: "variations", "aria-label": "Variations" });
  /** @type {unknown[]} what it was last drawn for */
  #drawn = [];
  #timeline;
  #onPick;

  /** @param {Timeline} timeline @param {() => void} onPick */
  constructor(timeline, onPick) {
    this.#timeline = timeline;
    this.#onPick = onPick;
  }

  draw() {
    const { lines, state, index } = this.#timeline;
    if (lines.length < 2) return undefined;
    if (this.#drawn[0] === lines && this.#drawn[1] === state) return this.#element;
    this.#drawn = [lines, state];
    const instead = index ? this.#timeline.choicesAfter(index - 1) : [];
    const next = this.#timeline.choicesAfter(index);
    const parts = [
      ...this.#row(
        "Instead",
        index - 1,
        instead.filter((each) => each !== state),
      ),
      ...this.#row("Next", index, next.length > 1 ? next : []),
    ];
    arrange(
      this.#element,
      parts.length ? parts : [make("span", {}, "Underlined moves have variations.")],
    );
    return this.#element;
  }

  /** @param {string} name @param {number} index of the state that they follow @param {State[]} choices */
  #row(name, index, choices) {
    const buttons = choices.map((choice) =>
      button({ "aria-label": `${name}: ${lastSquare(choice)}` }, lastSquare(choice), () => {
        this.#timeline.index = index;
        this.#timeline.branch(choice.moves[index]);
        this.#onPick();
      }),
    );
    return buttons.length ? [make("span", { "aria-hidden": "true" }, name), ...buttons] : [];
  }
}

// Every state of a game and of its variations, the one on show, and the buttons that step through them.
import { control } from "./controls.js";
import { arrange, enable, make } from "./dom.js";
import { play } from "./rules.js";

/** @import { Part } from "./dom.js" */
/** @import { State } from "./rules.js" */

/** @type {Record<string, number | undefined>} */
const KEYS = { ArrowLeft: -1, ArrowRight: 1, Home: -Infinity, End: Infinity };

/** @param {KeyboardEvent} event @returns how many moves its key steps, unless it is meant otherwise */
export function stepOf({ key, defaultPrevented, altKey, ctrlKey, metaKey, shiftKey }) {
  return defaultPrevented || altKey || ctrlKey || metaKey || shiftKey ? undefined : KEYS[key];
}

export class Timeline {
  /** @type {State[][]} each from the start, the main one first. They share their first states */
  lines = [];
  /** @type {State[]} the line on show */
  states = [];
  index = 0;
  #element = make("div", { class: "controls" });
  #start = control("start", () => this.step(-Infinity));
  #back = control("back", () => this.step(-1));
  #forward = control("forward", () => this.step(1));
  #end = control("end", () => this.step(Infinity));
  #onStep;

  /** @param {() => void} onStep */
  constructor(onStep) {
    this.#onStep = onStep;
  }

  get state() {
    return this.states[this.index];
  }

  /** Those of the whole game, also after the state on show. */
  get moves() {
    return this.states.at(-1)?.moves ?? [];
  }

  get isAtEnd() {
    return this.index >= this.states.length - 1;
  }

  /** @param {State[]} states */
  reset(states, index = states.length - 1, lines = [states]) {
    [this.states, this.index, this.lines] = [states, index, lines];
  }

  /** @param {number} index @returns the states that follow that one of the line on show */
  choicesAfter(index) {
    const through = this.lines.filter((line) => line[index] === this.states[index]);
    return [...new Set(through.flatMap((line) => line[index + 1] ?? []))];
  }

  /** Make a move from the state on show. If no line has it, it begins a variation.
   * @param {number} cell */
  branch(cell) {
    const { lines, states, index } = this;
    const known = this.choicesAfter(index).find(({ moves }) => moves.at(-1) === cell);
    const longer = [...states.slice(0, index + 1), known ?? play(this.state, cell)];
    if (known) {
      const line = [states, ...lines].find((line) => line[index + 1] === known);
      return this.reset(line ?? longer, index + 1, lines);
    }
    const place = this.isAtEnd ? lines.indexOf(states) : lines.length;
    this.reset(longer, index + 1, lines.toSpliced(place, 1, longer));
  }

  /** Drop the move on show, and all that follows it in any line. */
  prune() {
    const { state, index } = this;
    const before = this.states.slice(0, index);
    const rest = this.lines.filter((line) => line[index] !== state);
    const sibling = rest.find((line) => line[index] && line[index - 1] === before[index - 1]);
    const place = this.lines.findIndex((line) => line[index] === state);
    const line = sibling ?? before;
    // The line that takes its place takes its rank too, unless it has a higher one.
    const rank = sibling ? Math.min(place, rest.indexOf(sibling)) : place;
    this.reset(line, index - 1, rest.filter((each) => each !== line).toSpliced(rank, 0, line));
  }

  /** Add a state after the one on show; any that followed it are dropped. @param {State} state */
  push(state) {
    this.reset([...this.states.slice(0, this.index + 1), state]);
  }

  /** @param {number} count */
  step(count) {
    this.goTo(this.index + Math.trunc(count));
  }

  /** @param {number} wanted */
  goTo(wanted) {
    const index = Math.max(0, Math.min(wanted, this.states.length - 1));
    if (index === this.index || Number.isNaN(index)) return;
    this.index = index;
    this.#onStep();
  }

  /** @param {boolean} hasEnds @param {Part[]} others the mode's own buttons */
  draw(hasEnds, others) {
    for (const element of [this.#start, this.#back]) enable(element, this.index > 0);
    for (const element of [this.#forward, this.#end]) enable(element, !this.isAtEnd);
    const steps = [hasEnds && this.#start, this.#back, this.#forward, hasEnds && this.#end];
    arrange(this.#element, [...steps, ...others]);
    return this.#element;
  }
}

// Every state of a game, the one on show, and the buttons that step through them.
import { control } from "./controls.js";
import { arrange, enable, make } from "./dom.js";

/** @import { Part } from "./dom.js" */
/** @import { State } from "./rules.js" */

/** @type {Record<string, number | undefined>} */
const KEYS = { ArrowLeft: -1, ArrowRight: 1, Home: -Infinity, End: Infinity };

/** @param {KeyboardEvent} event @returns how many moves its key steps, unless it is meant otherwise */
export function stepOf({ key, defaultPrevented, altKey, ctrlKey, metaKey, shiftKey }) {
  return defaultPrevented || altKey || ctrlKey || metaKey || shiftKey ? undefined : KEYS[key];
}

export class Timeline {
  /** @type {State[]} */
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
  reset(states, index = states.length - 1) {
    [this.states, this.index] = [states, index];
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

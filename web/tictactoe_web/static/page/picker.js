// The choice of game and opponent, as the attributes of the first board.
import { goalOf } from "../component/board.js";
import { make } from "../component/dom.js";
import { ruleIn } from "../component/service.js";
import { byId } from "./lookup.js";

/** @typedef {{ name: string, boardSize: number, winLength: number, rule?: string }} Model */

const FAVOURITE = "8x8-k5";

export class Picker {
  #form = byId("picker");
  #models;
  #game;

  /** @param {Model[]} models @param {Element} game */
  constructor(models, game) {
    this.#models = models.toSorted((a, b) => a.boardSize - b.boardSize);
    this.#game = game;
    const options = this.#models.map((model) => {
      const { name, boardSize: size, winLength } = model;
      const label = `${name} (${size}×${size}, ${goalOf({ winLength, rule: ruleIn(model) })})`;
      return new Option(label, name, name === FAVOURITE, name === FAVOURITE);
    });
    this.#form.elements.model.replaceChildren(
      ...options,
      make("option", { value: "" }, "Another game…"),
    );
    this.#form.querySelector("fieldset").disabled = false;
    this.#form.addEventListener("change", () => this.#apply());
    this.#form.addEventListener("submit", (/** @type {Event} */ event) => event.preventDefault());
    this.#apply();
  }

  #apply() {
    const { elements } = this.#form;
    const [size, winLength] = [elements["board-size"], elements["win-length"]];
    const model = this.#models.find(({ name }) => name === elements.model.value);
    if (model) elements.rule.value = ruleIn(model);
    const isRenju = elements.rule.value === "renju";
    size.value = model?.boardSize ?? within(size.value, isRenju ? 5 : 3, 20);
    winLength.value =
      model?.winLength ?? (isRenju ? 5 : within(winLength.value, 1, Number(size.value)));
    winLength.readOnly = isRenju;
    byId("other-game").hidden = Boolean(model);
    // The guided engine plays any game: with the game's model if it has one, and else by search.
    elements.engine.options[0].disabled = !model;
    if (!model) elements.engine.value = "guided";
    for (const [name, value] of new FormData(this.#form))
      this.#game.setAttribute(name, String(value));
  }
}

/** @param {string} text @param {number} least @param {number} most */
function within(text, least, most) {
  return Math.max(least, Math.min(Math.round(Number(text)), most));
}

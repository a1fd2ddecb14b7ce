// The choice of game: by its name, or any other by its size and rule.
import { button } from "../component/dom.js";
import { idOf, kindOf, nameOf, NAMES } from "./games.js";
import { byId } from "./lookup.js";
import { forGood } from "./storage.js";

/** @import { Offer } from "./offer.js" */

export class GamePicker {
  #form = byId("other-game");
  /** @type {Map<string, HTMLElement>} */
  #named = new Map();
  #other = button({}, "Other", () => this.#openOther());
  /** The game that the form last chose. It stays open for that, even if the game has a name. */
  #typed = "";
  #offer;
  #onPick;

  /** @param {Offer} offer @param {(game: string) => void} onPick */
  constructor(offer, onPick) {
    this.#offer = offer;
    this.#onPick = onPick;
    for (const game of Object.keys(NAMES).filter((game) => offer.plays(game))) {
      const pick = () => {
        this.#typed = "";
        onPick(game);
      };
      this.#named.set(game, button({}, nameOf(game), pick));
    }
    byId("game-names").append(...this.#named.values(), offer.firstOtherGame ? this.#other : "");
    byId("served-games").hidden = offer.hasSearch;
    this.#form.elements.served.append(...offer.otherGames.map((id) => new Option(nameOf(id), id)));
    this.#form.addEventListener("change", () => this.#pickTyped());
  }

  /** @param {string} game */
  show(game) {
    const isOther = !this.#named.has(game) || game === this.#typed;
    for (const [id, element] of this.#named)
      element.setAttribute("aria-pressed", String(id === game && !isOther));
    this.#other.setAttribute("aria-pressed", String(isOther));
    this.#form.hidden = !isOther;
    const { elements } = this.#form;
    for (const [name, value] of Object.entries({ ...kindOf(game), served: game }))
      elements[name].value = value;
    elements.winLength.readOnly = elements.rule.value === "renju";
    if (!NAMES[game]) forGood.write("other-game", game);
  }

  #openOther() {
    const last = forGood.read("other-game", "");
    const game = last && this.#offer.plays(last) ? last : this.#offer.firstOtherGame;
    if (game && this.#form.hidden) this.#onPick(game);
  }

  #pickTyped() {
    const { elements } = this.#form;
    const rule = elements.rule.value;
    const size = within(elements.size.value, rule === "renju" ? 5 : 3, 20);
    const winLength = rule === "renju" ? 5 : within(elements.winLength.value, 1, size);
    this.#typed = this.#offer.hasSearch ? idOf({ size, winLength, rule }) : elements.served.value;
    this.#onPick(this.#typed);
  }
}

/** @param {string} text @param {number} least @param {number} most */
function within(text, least, most) {
  return Math.max(least, Math.min(Math.round(Number(text)), most));
}

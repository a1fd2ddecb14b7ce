// "Your games": what tells each from the others, and a way to open it or delete it.
import { icon } from "../component/controls.js";
import { button, make } from "../component/dom.js";
import { opponentOf } from "../component/rules.js";
import { colourOf, kindOf, nameOf } from "./games.js";
import { byId } from "./lookup.js";
import { forget, put, savedGames, squaresOf } from "./saved-games.js";
import { statusOf } from "./setup.js";

/** @import { SavedGame } from "./saved-games.js" */

const GAMES_AT_A_TIME = 50;
const BIN = "M4 7h16M9 7V4h6v3M6.5 7l1 13h9l1-13";

export class GameList {
  #list = byId("recent-games");
  #shown = GAMES_AT_A_TIME;
  /** @type {string | undefined} */
  #current;
  /** @type {SavedGame | undefined} its place in the list offers to bring it back */
  #deleted;
  #onOpen;

  /** @param {(game: SavedGame) => void} onOpen */
  constructor(onOpen) {
    this.#onOpen = onOpen;
    byId("recent").addEventListener("toggle", () => this.#draw());
    addEventListener("storage", () => this.#draw());
  }

  /** @param {string} [current] the id of the game on the board */
  show(current) {
    this.#current = current;
    this.#draw();
  }

  #draw() {
    if (!byId("recent").open) return;
    const place = [...this.#list.children].findIndex((row) => row.matches(":focus-within"));
    const games = [...savedGames(), this.#deleted ?? []].flat().sort((a, b) => b.time - a.time);
    const more =
      games.length > this.#shown &&
      this.#button("Show more", () => (this.#shown += GAMES_AT_A_TIME));
    const rows = games.slice(0, this.#shown).map((game) => this.#row(game));
    this.#list.replaceChildren(...rows, more ? make("li", {}, more) : "");
    this.#list.children[place]?.querySelector("button").focus({ preventScroll: true });
  }

  /** @param {SavedGame} game */
  #row(game) {
    if (game === this.#deleted) {
      const restore = () => {
        put(game);
        this.#deleted = undefined;
      };
      return make("li", {}, this.#button("Deleted. Bring it back", restore));
    }
    const [title, about] = describe(game);
    const id = `game-${game.id}`;
    const open = button({ id, "aria-current": String(game.id === this.#current) }, "", () =>
      this.#onOpen(game),
    );
    open.append(make("b", {}, title), " ", make("span", {}, about));
    const remove = this.#button("", () => forget((this.#deleted = game)));
    Object.assign(remove, { className: "delete", ariaLabel: "Delete", title: "Delete" });
    remove.setAttribute("aria-describedby", id);
    remove.append(icon(BIN));
    return make("li", {}, open, remove);
  }

  /** @param {string} name @param {() => unknown} change */
  #button(name, change) {
    return button({}, name, () => {
      change();
      this.#draw();
    });
  }
}

/** @param {SavedGame} game */
function describe({ date, match }) {
  const [count, status] = [squaresOf(match).length, statusOf(match)];
  const human = match.human === "O" ? "O" : "X";
  /** @type {Record<string, string>} */
  const results = { [`${human}_WON`]: "won", [`${opponentOf(human)}_WON`]: "lost", DRAW: "drawn" };
  const opponent = [`level ${match.level}`, match.model, match.engine && `${match.engine} engine`];
  const terms = [match.clock, match.swap2 && "Swap2", date];
  return [
    `${nameOf(match.game)}: ${count} ${count === 1 ? "move" : "moves"}, ${results[status] ?? "unfinished"}`,
    `As ${colourOf(human, kindOf(match.game), match.first)} against ${[...opponent, ...terms].filter(Boolean).join(", ")}`,
  ];
}

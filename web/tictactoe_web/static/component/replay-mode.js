// An annotated game to step through. The server reads the ATN, so there is only one reader.
import { Board } from "./board.js";
import { button, make } from "./dom.js";
import { Mode } from "./mode.js";
import { play, squareName, stateOf } from "./rules.js";
import { fromGameState } from "./service.js";
import { describe, Timeline } from "./timeline.js";

/** @import { Game } from "./rules.js" */
/** @typedef {{ move: number, player: string, suffix: string, comment: string }} ReviewedMove */

/** @param {Element} host @returns {string | undefined} */
export function atnIn(host) {
  return host.querySelector(':scope > script[type="text/atn"]')?.textContent ?? undefined;
}

export class ReplayMode extends Mode {
  #board = new Board();
  #timeline = new Timeline(
    () => this.#show(),
    () => this.#timeline.goTo(0),
  );
  #comment = make("p", { class: "comment", "aria-live": "polite" });
  /** @type {ReviewedMove[]} */
  #moves = [];
  /** @type {HTMLButtonElement[]} */
  #moveButtons = [];

  start() {
    this.element.replaceChildren(this.status);
    this.run(async (signal) => {
      this.status.textContent = "Reading the game…";
      const request = { atn: atnIn(this.host) };
      const review = await this.service.call("ReviewGame", request, { signal, timeoutMs: 30_000 });
      signal.throwIfAborted();

      const { game } = fromGameState(review.state);
      const states = [stateOf(game)];
      this.#moves = review.moves;
      for (const { move } of this.#moves) states.push(play(states[states.length - 1], move));
      this.#moveButtons = this.#moves.map((move, ply) => this.#moveButton(game, move, ply));
      const result = make("span", { class: "result" }, review.result);
      this.element.append(
        this.#board.element,
        this.#timeline.element,
        make("div", { class: "moves" }, ...this.#moveButtons, result),
        this.#comment,
        headerList(review.headers),
      );
      this.#timeline.reset(states);
    });
  }

  /** @param {Game} game @param {ReviewedMove} reviewed @param {number} ply */
  #moveButton(game, { move, player, suffix }, ply) {
    const turn = ply % 2 === 0 ? `${ply / 2 + 1}. ` : "";
    const text = turn + player.replace("PLAYER_", "") + squareName(game, move) + suffix;
    return button({ class: "move" }, text, () => this.#timeline.goTo(ply + 1));
  }

  #show() {
    const { state, index } = this.#timeline;
    this.#board.show(state);
    this.status.textContent = describe(state);
    this.#comment.textContent = this.#moves[index - 1]?.comment ?? "Step forward, or pick a move.";
    this.#moveButtons.forEach((element, ply) => {
      element.setAttribute("aria-current", ply === index - 1 ? "step" : "false");
    });
  }
}

/** @param {{ key: string, value: string }[]} headers */
function headerList(headers) {
  const list = make("dl", { class: "headers" });
  for (const { key, value } of headers) list.append(make("dt", {}, key), make("dd", {}, value));
  return list;
}

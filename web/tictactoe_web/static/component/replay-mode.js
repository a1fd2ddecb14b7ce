// An annotated game to step through. The server reads the ATN, so there is only one reader.
import { button, make, setText } from "./dom.js";
import { Mode } from "./mode.js";
import { play, squareName, stateOf } from "./rules.js";
import { ScoreBar } from "./score-bar.js";
import { ScoreGraph } from "./score-graph.js";
import { gameIn, ruleName } from "./service.js";
import { readEngine, readRule, requireAgreement } from "./settings.js";
import { describe, Timeline } from "./timeline.js";

/** @import { Game } from "./rules.js" */
/**
 * @typedef {object} ReviewedMove
 * @property {number} move
 * @property {string} player
 * @property {string} suffix
 * @property {string} comment
 * @property {string} [judgement]
 * @property {number} xExpectedScore
 */

/** @type {Record<string, string | undefined>} for a game that was resigned or agreed */
const RESULTS = { "1-0": "X wins, 1-0.", "0-1": "O wins, 0-1.", "1/2-1/2": "A draw, 1/2-1/2." };

/** @param {Element} host @returns {string | undefined} */
export function atnIn(host) {
  return host.querySelector(':scope > script[type="text/atn"]')?.textContent ?? undefined;
}

export class ReplayMode extends Mode {
  #timeline = new Timeline(
    (index) => this.#stepTo(index),
    () => this.#stepTo(0),
  );
  #bar = new ScoreBar();
  #comment = make("p", { class: "comment", "aria-live": "polite", dir: "auto" });
  /** @type {any} the contract's ReviewGameResponse, once it has come */
  #review;
  /** @type {ScoreGraph | undefined} */
  #graph;
  /** @type {HTMLButtonElement[]} */
  #moveButtons = [];

  start() {
    this.element.replaceChildren(this.status);
    this.task.run(async (signal) => {
      const named = readEngine(this.host);
      const engine = named === "ENGINE_POLICY" ? undefined : named; // a policy cannot review
      const model = this.host.getAttribute("model") || undefined;
      const rule = readRule(this.host);
      const request = { atn: atnIn(this.host), rule: rule && ruleName(rule), engine, model };
      const review = await this.service.call("ReviewGame", request, { signal, timeoutMs: 30_000 });
      signal.throwIfAborted();
      this.#build(review);
      this.task.cancel();
      this.#stepTo(0);
      this.emit("review", { atn: review.annotatedAtn });
    });
    this.render();
  }

  draw() {
    if (!this.#graph) return "Reviewing the game…";
    const { state, index, isAtEnd } = this.#timeline;
    const { moves, comment, result } = this.#review;
    this.board.show(state);
    this.#timeline.draw();
    this.#bar.place(this.host, this.status);
    this.#bar.show((moves[index - 1] ?? this.#review).xExpectedScore);
    this.#graph.pointAt(index);
    if (!this.host.hasAttribute("evaluation")) this.#graph.element.remove();
    else if (!this.#graph.element.parentNode) this.#timeline.element.after(this.#graph.element);
    setText(
      this.#comment,
      moves[index - 1]?.comment ?? (comment || "Step forward, or pick a move."),
    );
    this.#moveButtons.forEach((element, ply) => {
      element.setAttribute("aria-current", ply === index - 1 ? "step" : "false");
    });
    return describe(state, isAtEnd ? (RESULTS[result] ?? "The record ends here.") : undefined);
  }

  /** @param {any} review */
  #build(review) {
    /** @type {ReviewedMove[]} */
    const moves = review.moves;
    const game = gameIn(review.state.position);
    requireAgreement(this.host, game);
    const states = [stateOf(game)];
    for (const { move } of moves) states.push(play(states[states.length - 1], move));
    this.#review = review;
    this.#timeline.reset(states);
    const scores = [review, ...moves].map(({ xExpectedScore }) => xExpectedScore ?? 0.5);
    this.#graph = new ScoreGraph(scores, moves.map(slipOf), (index) => this.#stepTo(index));
    this.#moveButtons = moves.map((move, ply) => this.#moveButton(game, move, ply));
    this.element.append(
      ...warningList(review.warnings ?? []),
      this.board.element,
      this.#timeline.element,
      make(
        "div",
        { class: "moves" },
        ...this.#moveButtons,
        make("span", { class: "result" }, review.result),
      ),
      this.#comment,
      headerList(review.headers),
    );
  }

  /** @param {Game} game @param {ReviewedMove} reviewed @param {number} ply */
  #moveButton(game, reviewed, ply) {
    const { move, player, suffix } = reviewed;
    const turn = ply % 2 === 0 ? `${ply / 2 + 1}. ` : "";
    const text = turn + player.replace("PLAYER_", "") + squareName(game, move) + suffix;
    const slip = slipOf(reviewed);
    return button({ class: `move ${slip}`.trim(), title: slip }, text, () => this.#stepTo(ply + 1));
  }

  /** @param {number} index */
  #stepTo(index) {
    this.#timeline.index = index;
    this.render();
    this.emitPosition(this.#timeline);
  }
}

/** @param {ReviewedMove} move @returns {string} inaccuracy, mistake, blunder or nothing */
function slipOf({ judgement = "" }) {
  return judgement.replace(/JUDGEMENT_(UNSPECIFIED)?/, "").toLowerCase();
}

/** @param {{ line: number, column: number, message: string }[]} warnings */
function warningList(warnings) {
  const items = warnings.map(({ line, column, message }) =>
    make("li", {}, `Line ${line}, column ${column}: ${message}`),
  );
  return items.length
    ? [make("ul", { class: "warnings", "aria-label": "Warnings" }, ...items)]
    : [];
}

/** @param {{ key: string, value: string }[]} headers */
function headerList(headers) {
  const list = make("dl", { class: "headers" });
  for (const { key, value } of headers)
    list.append(make("dt", {}, key), make("dd", {}, make("bdi", {}, value)));
  return list;
}

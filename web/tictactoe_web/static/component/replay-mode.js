// A reviewed game to step through. The server reads the record, so there is only one reader.
import { describe } from "./appearance.js";
import { isOn, textOf } from "./attributes.js";
import { BestLines, searchEngine } from "./best-lines.js";
import { ruleName, stateIn } from "./contract.js";
import { make, setText } from "./dom.js";
import { Mode } from "./mode.js";
import { MoveList } from "./move-list.js";
import { Review } from "./review.js";
import { play } from "./rules.js";
import { ScoreBar } from "./score-bar.js";
import { gameOf, readSettings, requireAgreement } from "./settings.js";

/** @import { View } from "./mode.js" */
/** @import { Settings } from "./settings.js" */

const REVIEW_TIMEOUT_MS = 30_000;

/** @param {Element} host @returns {string | undefined} */
export function recordIn(host) {
  const child = host.querySelector(':scope > script[type="text/atn"]');
  return textOf(host, "record") ?? child?.textContent ?? undefined;
}

export class ReplayMode extends Mode {
  #bar = new ScoreBar();
  #list = new MoveList(this.timeline);
  #lines = new BestLines(this);
  #meter = make("progress", { "aria-label": "Moves judged" });
  #count = make("p");
  #progress = make("div", { class: "progress" }, this.#meter, this.#count);
  /** @type {any} the contract's ReviewGameResponse, while it has moves left */
  #soFar;
  /** @type {{ review: Review, settings: Settings } | undefined} */
  #done;
  /** @type {number | undefined} the index at which the game was left, to try other moves */
  #leftAt;
  #opensAtEnd = false;
  /** The engine that the review was asked of. */
  #engine = textOf(this.host, "engine");

  start() {
    this.#done = this.#soFar = this.#leftAt = undefined;
    this.#engine = textOf(this.host, "engine");
    this.timeline.reset([], 0);
    this.task.run(async (signal) => {
      const settings = readSettings(this.host);
      this.#opensAtEnd = settings.opensAtEnd;
      const response = await this.#ask(settings, signal);
      signal.throwIfAborted();
      const review = new Review(response, this.timeline, (cell) => this.pick(cell));
      requireAgreement(this.host, review.states[0]);
      this.#done = { review, settings };
      this.timeline.reset(review.states, this.#opensAtEnd ? undefined : 0);
      this.stepped();
      this.emit("review", { atn: response.annotatedAtn, warnings: response.warnings });
    });
    this.render();
  }

  refresh() {
    if (this.#engine !== textOf(this.host, "engine") || (!this.#done && this.task.error))
      this.start();
    else this.render();
  }

  restart() {
    if (this.#done) this.#backToGame(0);
  }

  /** A better move takes the place of the one on show. From there, either side may play.
   * @param {number} cell */
  pick(cell) {
    if (this.#leftAt === undefined) this.#leftAt = this.timeline.index--;
    this.timeline.push(play(this.timeline.state, cell));
    this.stepped();
  }

  stepped() {
    if (this.#done && this.#leftAt !== undefined)
      this.#lines.follow(this.timeline.state, this.#done.settings);
    else this.task.cancel();
    this.render();
    this.emitPosition();
  }

  draw() {
    if (!this.#done) return this.#drawProgress();
    return this.#leftAt === undefined ? this.#drawGame(this.#done.review) : this.#drawTrial();
  }

  /** @param {Settings} settings @param {AbortSignal} signal */
  async #ask(settings, signal) {
    const { model, engine } = settings;
    const { size, winLength, rule } = await this.#unsaid(settings, signal);
    const game = { boardSize: size, winLength, rule: rule && ruleName(rule), model };
    const request = { atn: recordIn(this.host), ...game, engine: searchEngine(engine) };
    /** @param {any} response */
    const onProgress = (response) => {
      if (response.movesLeft) this.#soFar = response;
      this.render();
    };
    const options = { signal, timeoutMs: REVIEW_TIMEOUT_MS, onProgress };
    return this.service.call("StreamReview", request, options);
  }

  /** What holds where the record does not say. A model has no say in a record of another board.
   * @param {Settings} settings @param {AbortSignal} signal */
  async #unsaid(settings, signal) {
    if (!settings.model) return settings;
    const game = await gameOf(settings, this.service, signal);
    const request = { text: recordIn(this.host), boardSize: game.size };
    const options = { signal, fallbacks: { ATN_INVALID: () => undefined } };
    const read = await this.service.call("ReadGame", request, options);
    return !read || read.start.cells.length === game.size ** 2 ? game : settings;
  }

  /** @returns {View} */
  #drawProgress() {
    const news = "Reviewing the game…";
    if (this.task.error) return { news };
    if (!this.#soFar) return { news, parts: [this.#progress] };
    const { moves, movesLeft, start, state } = this.#soFar;
    this.#meter.max = moves.length + movesLeft;
    this.#meter.value = moves.length;
    setText(this.#count, `${moves.length} of ${this.#meter.max} moves judged`);
    return {
      news,
      state: stateIn(this.#opensAtEnd ? state.position : start),
      parts: [this.#progress],
      isListed: true,
    };
  }

  /** @param {Review} review @returns {View} */
  #drawGame(review) {
    const [{ state, index, isAtEnd }, sides] = [this.timeline, this.sides];
    const hasScores = isOn(this.host, "evaluation");
    /** @type {Record<string, string | undefined>} for a game that was resigned or agreed */
    const results = { "1-0": `${sides.X} wins`, "0-1": `${sides.O} wins`, "1/2-1/2": "A draw" };
    const result = results[review.result];
    const ending = result ? `${result}, ${review.result}.` : "The record ends here.";
    return {
      news: describe(state, sides, isAtEnd ? ending : undefined),
      state,
      overlay: { canPlay: (cell) => review.betterMoves.includes(cell), notes: review.notes },
      parts: [
        hasScores && this.#bar.draw({ score: review.scores[index] }, state, sides),
        this.timeline.draw(true, []),
        review.drawVerdict(sides),
        hasScores && review.graph.draw(index, sides.X),
        hasScores && review.drawTally(sides),
        review.warnings,
        this.#list.draw(sides, review.moves, review.result),
        review.headers,
      ],
      isListed: true,
    };
  }

  /** @returns {View} */
  #drawTrial() {
    const [{ state, states }, sides] = [this.timeline, this.sides];
    const review = this.#done?.review;
    const shared = review?.moves.filter((_, ply) => review.states[ply + 1] === states[ply + 1]);
    return {
      news: describe(state, sides),
      offer: { name: "Back to the game", act: () => this.#backToGame(this.#leftAt) },
      state,
      overlay: { canPlay: () => true, notes: this.#lines.notes },
      parts: [
        isOn(this.host, "evaluation") && this.#bar.draw(this.#lines.standing, state, sides),
        this.timeline.draw(true, []),
        this.#lines.draw(sides),
        this.#list.draw(sides, shared),
      ],
      isListed: true,
    };
  }

  /** @param {number} [index] */
  #backToGame(index) {
    this.#leftAt = undefined;
    this.timeline.reset(this.#done?.review.states ?? [], index);
    this.stepped();
  }
}

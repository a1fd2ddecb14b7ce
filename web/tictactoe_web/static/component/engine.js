// Who chooses moves and judges boards: the browser on plain 3×3, and otherwise the server.
import { bestMoves, valueOf } from "./minimax.js";
import { playerToMove, SCORES } from "./rules.js";
import { ServiceError, toPosition } from "./service.js";

/** @import { Game, State } from "./rules.js" */
/** @import { Service } from "./service.js" */
/** @import { Settings } from "./settings.js" */

const QUANTUM_TIMEOUT_MS = 2000;
// An analysis that names no engine gets the server's strongest.
const HINT = { lines: 1, limits: { maxTimeMs: 600 } };
const GLANCE = { lines: 1, limits: { maxTimeMs: 200 } };

export class Engine {
  #settings;
  #service;
  #isClassic;

  /** @param {Settings} settings @param {Game} game @param {Service} service */
  constructor(settings, game, service) {
    this.#settings = settings;
    this.#service = service;
    this.#isClassic = game.size === 3 && game.winLength === 3;
    this.isQuantum = settings.quantum;
  }

  /** @param {State} state @param {AbortSignal} signal @returns {Promise<number>} */
  async move(state, signal) {
    const { model, level, engine } = this.#settings;
    if (this.isQuantum) {
      const weighting = model ? "WEIGHTING_POLICY" : "WEIGHTING_UNIFORM";
      return (await this.#ask("QuantumBranch", state, { weighting }, signal, QUANTUM_TIMEOUT_MS))
        .move;
    }
    if (this.#isClassic && !model && !level && !engine) return bestMoves(state)[0];
    const answer = this.#ask("ChooseMove", state, { level, engine }, signal);
    if (model || engine) return (await answer).move;
    const bySearch = () =>
      this.#ask("ChooseMove", state, { level, engine: "ENGINE_SEARCH" }, signal);
    return (await unless("MODEL_NOT_FOUND", answer, bySearch)).move;
  }

  /** @param {State} state @param {AbortSignal} signal @returns {Promise<number>} */
  async hint(state, signal) {
    if (this.#isClassic) return bestMoves(state)[0];
    const bySearch = this.#ask("Analyze", state, HINT, signal).then(({ moves }) => bestOf(moves));
    const byModel = () => this.#ask("ChooseMove", state, {}, signal);
    return (await unless("SEARCH_DISABLED", bySearch, byModel)).move;
  }

  /** @param {State} state @param {AbortSignal} signal @returns {Promise<number>} X's */
  async score(state, signal) {
    if (state.status !== "IN_PROGRESS") return SCORES[state.status];
    const side = playerToMove(state) === "X" ? 1 : -1;
    if (this.#isClassic) return (1 + side * Math.sign(valueOf(state))) / 2;
    const byModel = () => this.#ask("MoveScores", state, {}, signal);
    const answer = await unless(
      "SEARCH_DISABLED",
      this.#ask("Analyze", state, GLANCE, signal),
      byModel,
    );
    if (answer.xExpectedScore === undefined)
      throw new Error("This model cannot say who is winning.");
    return answer.xExpectedScore;
  }

  /**
   * @param {string} method @param {State} state @param {object} fields
   * @param {AbortSignal} signal @param {number} [timeoutMs]
   */
  #ask(method, state, fields, signal, timeoutMs) {
    const request = { position: toPosition(state), model: this.#settings.model, ...fields };
    return this.#service.call(method, request, { signal, timeoutMs });
  }
}

/**
 * The rank of a move that was neither searched nor proven says nothing for it.
 * @param {{ move: number, isSearched: boolean, outcome: string }[]} moves best first
 */
function bestOf(moves) {
  const judged = moves.find(({ isSearched, outcome }) => isSearched || outcome === "OUTCOME_WIN");
  return judged ?? moves[0];
}

/** @param {string} reason @param {Promise<any>} answer @param {() => Promise<any>} fallback */
function unless(reason, answer, fallback) {
  return answer.catch((error) => {
    if (error instanceof ServiceError && error.reason === reason) return fallback();
    throw error;
  });
}

// Who chooses moves and judges boards: the browser on plain 3×3, and otherwise the server.
import { judged, standingIn, toPosition } from "./contract.js";
import { bestMoves, pliesToEnd, valueOf } from "./minimax.js";
import { SCORES } from "./rules.js";

/** @import { Standing } from "./contract.js" */
/** @import { Game, State } from "./rules.js" */
/** @import { CallOptions, Service } from "./service.js" */
/** @import { Settings } from "./settings.js" */

const QUANTUM_TIMEOUT_MS = 2000;
/** However much time is on its clock, nobody likes to wait longer for a move. */
const CLOCK_TIMEOUT_MS = 15_000;
const HINT_MS = 600;
const GLANCE_MS = 200;

export class Engine {
  #service;
  #isClassic;

  /** @param {Settings} settings @param {Game} game @param {Service} service */
  constructor(settings, game, service) {
    this.settings = settings;
    this.#service = service;
    this.#isClassic = game.size === 3 && game.winLength === 3;
  }

  /**
   * @param {State} state @param {AbortSignal} signal
   * @param {{ timeLeftMs: number, incrementMs: number }} [limits] its clock
   * @returns {Promise<number>}
   */
  async move(state, signal, limits) {
    const { model, level, engine, quantum } = this.settings;
    if (quantum) {
      const weighting = model ? "WEIGHTING_POLICY" : "WEIGHTING_UNIFORM";
      const options = { signal, timeoutMs: QUANTUM_TIMEOUT_MS };
      return (await this.#ask("QuantumBranch", state, { weighting }, options)).move;
    }
    if (this.#isClassic && !model && !level && !engine) return bestMoves(state)[0];
    const options = { signal, timeoutMs: limits && CLOCK_TIMEOUT_MS };
    const bySearch = () =>
      this.#ask("ChooseMove", state, { level, limits, engine: "ENGINE_SEARCH" }, options);
    const fallbacks = model || engine ? undefined : { MODEL_NOT_FOUND: bySearch };
    return (
      await this.#ask("ChooseMove", state, { level, limits, engine }, { ...options, fallbacks })
    ).move;
  }

  /** @param {State} state @param {AbortSignal} signal @returns {Promise<number>} */
  async hint(state, signal) {
    if (this.#isClassic) return bestMoves(state)[0];
    const { move, moves } = await this.#analyze(state, HINT_MS, "ChooseMove", signal);
    return move ?? judged(moves)[0].move;
  }

  /** @param {State} state @param {AbortSignal} signal @returns {Promise<Standing>} */
  async standing(state, signal) {
    if (state.status !== "IN_PROGRESS") return { score: SCORES[state.status] };
    if (this.#isClassic) {
      const [value, side] = [valueOf(state), state.player === "X" ? 1 : -1];
      return { score: (1 + side * Math.sign(value)) / 2, plies: pliesToEnd(state) };
    }
    const answer = await this.#analyze(state, GLANCE_MS, "MoveScores", signal);
    if (answer.xExpectedScore === undefined)
      throw new Error("This model cannot say who is winning.");
    return standingIn(answer);
  }

  /** @param {State} state @param {AbortSignal} signal @returns {Promise<{ choice: string, moves: number[] }>} */
  swap2(state, signal) {
    return this.#ask("ChooseSwap2", state, {}, { signal });
  }

  /**
   * An analysis that names no engine gets the server's strongest.
   * @param {State} state @param {number} maxTimeMs
   * @param {string} byModel the method to call on a server with no search @param {AbortSignal} signal
   */
  #analyze(state, maxTimeMs, byModel, signal) {
    const best = { lines: 1, omitUnsearched: true };
    const fallbacks = {
      SEARCH_DISABLED: () => this.#ask(byModel, state, {}, { signal }),
      // The server allows a search less time than this.
      LIMIT_EXCEEDED: () => this.#ask("Analyze", state, best, { signal }),
    };
    return this.#ask("Analyze", state, { ...best, limits: { maxTimeMs } }, { signal, fallbacks });
  }

  /** @param {string} method @param {State} state @param {object} fields @param {CallOptions} options */
  #ask(method, state, fields, options) {
    const request = { position: toPosition(state), model: this.settings.model, ...fields };
    return this.#service.call(method, request, options);
  }
}

// Who applies the rules and answers the person: the browser, the quantum call, or a served model.
import { bestMoves } from "./minimax.js";
import { legalMoves, play, randomMove } from "./rules.js";
import { fromGameState, ServiceError, toPosition } from "./service.js";

/** @import { Game, State } from "./rules.js" */
/** @import { Service } from "./service.js" */
/** @import { Settings } from "./settings.js" */

/**
 * @typedef {object} Engine
 * @property {(state: State, move: number, signal: AbortSignal) => State | Promise<State>} play
 * @property {(state: State, signal: AbortSignal) => State | Promise<State>} reply
 */

const QUANTUM_TIMEOUT_MS = 2000;

/**
 * @param {Settings} settings @param {Game} game @param {Service} service
 * @param {(isFailing: boolean) => void} warn
 * @returns {Engine}
 */
export function engineFor(settings, game, service, warn) {
  if (settings.quantum) return quantum(settings, service, warn);
  const isClassic = game.size === 3 && game.winLength === 3;
  if (settings.model || settings.level || !isClassic) return served(settings, service);
  return { play, reply: (state) => play(state, bestMoves(state)[0]) };
}

/**
 * It keeps the rules in the browser, so that play can go on without the server.
 * @param {Settings} settings @param {Service} service @param {(isFailing: boolean) => void} warn
 * @returns {Engine}
 */
function quantum({ model }, service, warn) {
  const weighting = model ? "WEIGHTING_POLICY" : "WEIGHTING_UNIFORM";
  return {
    play,
    async reply(state, signal) {
      const request = { position: toPosition(state), model, weighting };
      const answer = await service
        .call("QuantumBranch", request, { signal, timeoutMs: QUANTUM_TIMEOUT_MS })
        .catch(() => null);
      signal.throwIfAborted();
      const hasFailed = !legalMoves(state).includes(answer?.move);
      warn(hasFailed);
      return play(state, hasFailed ? randomMove(state) : answer.move);
    },
  };
}

/** @param {Settings} settings @param {Service} service @returns {Engine} */
function served({ model, level }, service) {
  return {
    async play(state, move, signal) {
      const request = { position: toPosition(state), model, move };
      return fromGameState((await service.call("PlayMove", request, { signal })).state, move);
    },
    async reply(state, signal) {
      const request = { position: toPosition(state), model, level };
      const answer = await service.call("ChooseMove", request, { signal }).catch((error) => {
        const gameHasNoModel = error instanceof ServiceError && error.reason === "MODEL_NOT_FOUND";
        if (model || !gameHasNoModel) throw error;
        return service.call("ChooseMove", { ...request, engine: "ENGINE_SEARCH" }, { signal });
      });
      return fromGameState(answer.state, answer.move);
    },
  };
}

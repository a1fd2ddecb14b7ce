// The move service, over the Connect protocol's JSON.

/** @import { Game, State } from "./rules.js" */

export class ServiceError extends Error {
  /** @param {string} message @param {string} reason the contract's, or UNAVAILABLE */
  constructor(message, reason) {
    super(message);
    this.reason = reason;
  }
}

/** @typedef {{ signal?: AbortSignal, timeoutMs?: number }} CallOptions */

export class Service {
  /** @param {string} server @param {() => string | undefined} token */
  constructor(server, token) {
    this.server = server.replace(/\/+$/, "");
    this.token = token;
  }

  /**
   * @param {string} method
   * @param {object} request
   * @param {CallOptions} options
   * @returns {Promise<any>}
   */
  async call(method, request, { signal, timeoutMs = 10_000 } = {}) {
    const token = this.token();
    const timeout = AbortSignal.timeout(timeoutMs);
    let response, body;
    try {
      response = await fetch(`${this.server}/tictactoe_api.v1.MoveService/${method}`, {
        method: "POST",
        headers: {
          "content-type": "application/json",
          "connect-protocol-version": "1",
          "connect-timeout-ms": String(timeoutMs),
          ...(token ? { authorization: `Bearer ${token}` } : {}),
        },
        body: JSON.stringify(request),
        signal: signal ? AbortSignal.any([signal, timeout]) : timeout,
      });
      body = await response.json();
    } catch {
      const isForeign = !this.server.startsWith(location.origin);
      const hint = isForeign ? " Is it running, with this page's origin in --cors-origin?" : "";
      throw new ServiceError(`The server at ${this.server} did not answer.${hint}`, "UNAVAILABLE");
    }
    if (response.ok) return body;
    const reason = response.headers.get("tictactoe-reason") ?? "UNAVAILABLE";
    throw new ServiceError(body?.message ?? `The server answered ${response.status}.`, reason);
  }
}

/** @param {State} state @returns {object} the contract's Position */
export function toPosition({ game, cells }) {
  return { cells, winLength: game.winLength, firstPlayer: `PLAYER_${game.firstPlayer}` };
}

/** @param {any} message the contract's GameState @param {number} [lastMove] @returns {State} */
export function fromGameState({ position, status, winningCells }, lastMove) {
  /** @type {Game} */
  const game = {
    size: Math.sqrt(position.cells.length),
    winLength: position.winLength,
    firstPlayer: position.firstPlayer.replace("PLAYER_", ""),
  };
  const cells = position.cells;
  return { game, cells, status: status.replace("GAME_STATUS_", ""), winningCells, lastMove };
}

// The move service, over the Connect protocol's JSON.

/** @import { Game, Rule, State } from "./rules.js" */

export class ServiceError extends Error {
  /** @param {string} message @param {string} reason the contract's, UNAVAILABLE or ORIGIN_REFUSED */
  constructor(message, reason) {
    super(message);
    this.reason = reason;
  }

  /** Whether the same call could succeed later. */
  get mayPass() {
    return ["UNAVAILABLE", "ORIGIN_REFUSED", "OVERLOADED"].includes(this.reason);
  }
}

/** @typedef {{ signal?: AbortSignal, timeoutMs?: number }} CallOptions */

const PROBE_TIMEOUT_MS = 2000;
const MOST_LAST_MOVES = 16;

export class Service {
  #server;
  #token;
  #onError;

  /**
   * @param {string} server
   * @param {() => string | undefined} token
   * @param {(error: ServiceError) => void} onError
   */
  constructor(server, token, onError = () => {}) {
    this.#server = server.replace(/\/+$/, "");
    this.#token = token;
    this.#onError = onError;
  }

  /** What keeps a token from being sent at all, if anything. @param {string} token */
  static faultOf(token) {
    return /[^!-~]/.test(token) ? "A token has only printable ASCII characters, and no space." : "";
  }

  /**
   * @param {string} method
   * @param {object} request
   * @param {CallOptions} options
   * @returns {Promise<any>}
   */
  async call(method, request, { signal, timeoutMs = 10_000 } = {}) {
    const token = this.#token();
    try {
      return await answerIn(await this.#post(method, request, timeoutMs, signal));
    } catch (cause) {
      signal?.throwIfAborted();
      const error = cause instanceof ServiceError ? cause : await this.#explain(cause);
      signal?.throwIfAborted();
      // A refusal of the token before this one says nothing of this one.
      if (token !== this.#token()) return this.call(method, request, { signal, timeoutMs });
      this.#onError(error);
      throw error;
    }
  }

  /**
   * @param {string} method @param {object} request
   * @param {number} timeoutMs @param {AbortSignal} [signal]
   */
  #post(method, request, timeoutMs, signal) {
    const token = this.#token()?.trim() ?? "";
    if (Service.faultOf(token)) throw new ServiceError(Service.faultOf(token), "TOKEN_INVALID");
    const timeout = AbortSignal.timeout(timeoutMs);
    return fetch(`${this.#server}/tictactoe_api.v1.MoveService/${method}`, {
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
  }

  /**
   * A browser does not say whether a call was refused for its origin, or never arrived. But any
   * origin may fetch the server's script, so if that works, the origin is the cause.
   * @param {unknown} cause
   */
  async #explain(cause) {
    const server = `The server at ${this.#server}`;
    if (!(cause instanceof TypeError))
      return new ServiceError(`${server} did not answer in time.`, "UNAVAILABLE");
    const isForeign = new URL(this.#server, location.href).origin !== location.origin;
    const signal = AbortSignal.timeout(PROBE_TIMEOUT_MS);
    const script = `${this.#server}/tic-tac-toe.js`;
    const probe =
      isForeign &&
      (await fetch(script, { method: "HEAD", cache: "no-store", signal }).catch(() => null));
    if (!probe || !probe.ok) return new ServiceError(`${server} is not answering.`, "UNAVAILABLE");
    const remedy = `start it with --cors-origin ${location.origin}`;
    return new ServiceError(`${server} refuses this page's origin; ${remedy}.`, "ORIGIN_REFUSED");
  }
}

/** A proxy's error page is no JSON, and has no reason. @param {Response} response */
async function answerIn(response) {
  const text = await response.text();
  const isJson = response.headers.get("content-type")?.startsWith("application/json");
  const body = isJson ? JSON.parse(text) : undefined;
  if (response.ok && body) return body;
  const reason = response.headers.get("tictactoe-reason") ?? "UNAVAILABLE";
  throw new ServiceError(
    body?.message ?? `The server answered with status ${response.status}.`,
    reason,
  );
}

/** @param {Pick<State, "game" | "cells" | "moves">} state @returns {object} the contract's Position */
export function toPosition({ game, cells, moves }) {
  return {
    cells,
    lastMoves: moves.slice(-MOST_LAST_MOVES),
    winLength: game.winLength,
    rule: ruleName(game.rule),
    firstPlayer: `PLAYER_${game.firstPlayer}`,
  };
}

/** @param {Rule} rule @returns {string} as the contract names it */
export function ruleName(rule) {
  return `RULE_${rule.toUpperCase()}`;
}

/** @param {{ rule?: string }} message a Position or a ModelInfo */
export function ruleIn({ rule = "RULE_FREESTYLE" }) {
  return /** @type {Rule} */ (rule.replace("RULE_", "").toLowerCase());
}

/** @param {any} position the contract's @returns {Game} */
export function gameIn(position) {
  const { cells, winLength, firstPlayer } = position;
  return {
    size: Math.sqrt(cells.length),
    winLength,
    rule: ruleIn(position),
    firstPlayer: firstPlayer.replace("PLAYER_", ""),
  };
}

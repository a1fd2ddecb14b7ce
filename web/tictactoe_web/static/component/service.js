// The move service, over the Connect protocol's JSON.
import { seal, unseal } from "./envelopes.js";
import { checkAddress, explain, notTheService, ServiceError } from "./failures.js";

/**
 * @typedef {object} CallOptions
 * @property {AbortSignal} [signal]
 * @property {number} [timeoutMs]
 * @property {Record<string, () => any>} [fallbacks] by reason: the answer to a refusal that is no fault
 * @property {(message: any) => void} [onProgress] makes the call a stream, and gets each message
 */

const REASON = "tictactoe-reason";
/** What a file server says to a call. */
const NO_SUCH_METHOD = [404, 405, 501];
const STREAM_TYPE = "application/connect+json";
/** A search may run up to its deadline, and its answer has yet to travel. */
const STREAM_GRACE_MS = 5000;

export class Service {
  #server;
  #methods;
  #token;
  #onError;

  /**
   * @param {string} server
   * @param {() => string | undefined} token
   * @param {(error: ServiceError) => void} onError
   */
  constructor(server, token, onError = () => {}) {
    this.#server = server.replace(/\/+$/, "");
    this.#methods = `${this.#server}/tictactoe_api.v1.MoveService`;
    this.#token = token;
    this.#onError = onError;
  }

  /**
   * @param {string} method @param {object} request @param {CallOptions} options
   * @returns {Promise<any>} the answer, or a stream's last message
   */
  async call(method, request, options = {}) {
    const { signal, fallbacks } = options;
    const token = this.#token();
    try {
      return await this.#post(method, request, options);
    } catch (cause) {
      signal?.throwIfAborted();
      const error =
        cause instanceof ServiceError ? cause : await explain(cause, this.#server, this.#methods);
      signal?.throwIfAborted();
      // A refusal of the token before this one says nothing of this one.
      if (token !== this.#token()) return this.call(method, request, options);
      if (fallbacks && Object.hasOwn(fallbacks, error.reason)) return fallbacks[error.reason]();
      this.#onError(error);
      throw error;
    }
  }

  /** @param {string} method @param {object} request @param {CallOptions} options */
  async #post(method, request, { signal, timeoutMs = 10_000, onProgress }) {
    checkAddress(this.#server);
    const timeout = AbortSignal.timeout(timeoutMs + (onProgress ? STREAM_GRACE_MS : 0));
    const response = await fetch(`${this.#methods}/${method}`, {
      method: "POST",
      headers: {
        "content-type": onProgress ? STREAM_TYPE : "application/json",
        "connect-protocol-version": "1",
        "connect-timeout-ms": String(timeoutMs),
        ...authorization(this.#token()?.trim()),
      },
      body: onProgress ? seal(request) : JSON.stringify(request),
      signal: signal ? AbortSignal.any([signal, timeout]) : timeout,
    });
    const isStream = response.headers.get("content-type")?.startsWith(STREAM_TYPE);
    if (!onProgress || !isStream || !response.body) return answerIn(response, this.#server);
    return lastIn(response.body, (message) => signal?.aborted || onProgress(message));
  }
}

/** @param {string} [token] @returns {Record<string, string>} */
function authorization(token) {
  if (!token) return {};
  if (!/[^!-~]/.test(token)) return { authorization: `Bearer ${token}` };
  const message = "A token has only printable ASCII characters, and no space.";
  throw new ServiceError(message, "TOKEN_INVALID");
}

/** The server's own words for a bad token are about a header, which a player never sees.
 * @param {string} message @param {(name: string) => string | null | undefined} [header] */
function refusal(message, header) {
  const reason = header?.(REASON);
  const words = reason === "TOKEN_INVALID" ? "This server needs a valid token." : message;
  const error = new ServiceError(words, reason ?? "UNAVAILABLE");
  error.retryAfterMs = 1000 * Number(header?.("retry-after")) || 0;
  return error;
}

/** A proxy's error page is no JSON, and has no reason. @param {Response} response @param {string} server */
async function answerIn(response, server) {
  const text = await response.text();
  const isJson = response.headers.get("content-type")?.startsWith("application/json");
  const body = isJson ? JSON.parse(text) : undefined;
  if (response.ok && body) return body;
  const isStrange = response.ok || NO_SUCH_METHOD.includes(response.status);
  if (isStrange && !response.headers.has(REASON) && !body?.code)
    throw notTheService(new URL(server, location.href).href.replace(/\/$/, ""), response.status);
  const words = `The server answered with status ${response.status}.`;
  throw refusal(body?.message ?? words, (name) => response.headers.get(name));
}

/** @param {ReadableStream<Uint8Array>} body @param {(message: any) => void} onProgress */
async function lastIn(body, onProgress) {
  let last;
  for await (const { isEnd, message } of unseal(body)) {
    if (!isEnd) onProgress((last = message));
    else if (!message.error) return last;
    else throw refusal(message.error.message, (name) => message.metadata?.[name]?.[0]);
  }
  throw refusal("The server's answer broke off before its end.");
}

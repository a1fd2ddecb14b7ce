// Why a call failed. A browser gives one error for every cause, so the true one has to be found.

export class ServiceError extends Error {
  /** How long the server asked to be left alone. */
  retryAfterMs = 0;

  /** @param {string} message @param {string} reason the contract's, or one of this file's */
  constructor(message, reason) {
    super(message);
    this.reason = reason;
  }

  /** Whether the same call could succeed later. */
  get mayPass() {
    const passing = ["UNAVAILABLE", "ORIGIN_REFUSED", "OVERLOADED", "DEADLINE_EXCEEDED"];
    return passing.includes(this.reason);
  }
}

const PROBE_TIMEOUT_MS = 2000;
const OUR_HEADER = "tictactoe-service";
const LOOPBACK = /^((.+\.)?localhost|127\.[\d.]+|\[::1\])$/;

/** @type {Set<string>} the addresses that the page's Content-Security-Policy has kept calls from */
const blocked = new Set();
addEventListener(
  "securitypolicyviolation",
  ({ blockedURI, effectiveDirective, disposition }) => {
    if (disposition === "enforce" && effectiveDirective === "connect-src") blocked.add(blockedURI);
  },
  { capture: true },
);

/**
 * @param {unknown} cause what `fetch`, or reading its answer, threw
 * @param {string} server @param {string} methods the address under which its methods are
 */
export async function explain(cause, server, methods) {
  /** @param {string} words */
  const unavailable = (words) =>
    new ServiceError(`The server at ${server} ${words}.`, "UNAVAILABLE");
  if (cause instanceof SyntaxError) return unavailable("sent an answer that cannot be read");
  if (cause instanceof DOMException && cause.name === "TimeoutError")
    return unavailable("did not answer in time");
  const address = new URL(methods, location.href);
  const finding = await examine(server, methods, address.origin !== location.origin);
  if (finding === "answers") return unavailable("answers, but the call was dropped on its way");
  if (finding === "silent") return (await blockOf(address)) ?? unavailable("is not answering");
  if (finding === "stranger") return notTheService(server);
  // A file or a sandboxed frame has the origin "null", which any site can take on.
  const remedy = /^https?:/.test(origin)
    ? `start it with --cors-origin ${origin}`
    : "serve this page over HTTP, outside any sandbox, and name that address in --cors-origin";
  const message = `The server at ${server} refuses this page's origin; ${remedy}.`;
  return new ServiceError(message, "ORIGIN_REFUSED");
}

/** @param {string} server @param {number} [status] of its answer */
export function notTheService(server, status) {
  const words = `What answers at ${server} is not the move service${status ? ` (status ${status})` : ""}`;
  return new ServiceError(`${words}; check the server attribute, and any proxy.`, "UNAVAILABLE");
}

/** A browser would take `localhost:8080` for a scheme, and `example.com` for a path.
 * @param {string} server */
export function checkAddress(server) {
  if (/[?#]/.test(server))
    throw new ServiceError(`server is an address with no ? or #, not ${server}.`, "FIELD_INVALID");
  const isBareHost = /^(localhost(?![\w-])|\[|[\w-]+([.][\w-]|:\d))/i.test(server);
  const scheme = URL.canParse(server, location.href) && new URL(server, location.href).protocol;
  if (!isBareHost && (scheme === "http:" || scheme === "https:")) return;
  const example = `http://${isBareHost ? server : "localhost:8080"}`;
  const words = `server must be an address with its scheme, such as ${example}, not ${server}.`;
  throw new ServiceError(words, "FIELD_INVALID");
}

/**
 * An origin is refused only if the server is up, a call gets through to it, and the same call fails
 * when the page asks to read the answer. Any origin may read the server's script, with its mark.
 * @param {string} server @param {string} methods @param {boolean} isForeign
 */
async function examine(server, methods, isForeign) {
  const signal = AbortSignal.timeout(PROBE_TIMEOUT_MS);
  /** @param {string} address @param {RequestInit} options */
  const probe = (address, options) =>
    fetch(address, { cache: "no-store", signal, ...options }).catch(() => undefined);
  const call = { method: "POST", headers: { "content-type": "application/json" }, body: "{}" };

  const script = isForeign && (await probe(`${server}/tic-tac-toe.js`, { method: "HEAD" }));
  const getsThrough =
    isForeign && (await probe(`${methods}/ListModels`, { ...call, mode: "no-cors" }));
  if (await probe(`${methods}/ListModels`, call)) return "answers";
  if (!getsThrough || signal.aborted) return "silent";
  return script && script.headers.has(OUR_HEADER) ? "refuses" : "stranger";
}

/** @param {URL} address @returns what in the browser itself stops calls to it, if anything */
async function blockOf({ href, origin, protocol, hostname }) {
  await new Promise((resolve) => setTimeout(resolve)); // a violation is reported in a later task
  if ([...blocked].some((address) => address === origin || address.startsWith(href))) {
    const words = `This page's Content-Security-Policy blocks calls to ${origin}`;
    return new ServiceError(`${words}; add that to its connect-src.`, "BLOCKED_BY_PAGE");
  }
  if (location.protocol === "https:" && protocol === "http:" && !LOOPBACK.test(hostname)) {
    const words = `A page on HTTPS may not call ${origin}`;
    return new ServiceError(`${words}; serve that over HTTPS too.`, "BLOCKED_BY_PAGE");
  }
}

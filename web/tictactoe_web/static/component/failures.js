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
  if (!URL.canParse(server, location.href))
    return new ServiceError(`server must be an address, not ${server}.`, "FIELD_INVALID");

  const address = new URL(methods, location.href);

  const finding = await examine(server, methods, address.origin !== location.origin);
  if (finding === "answers") return unavailable("answers, but the call was dropped on its way");

  if (finding === "silent") return (await blockOf(address)) ?? unavailable("is not answering");
  const remedy = `start it with --cors-origin ${location.origin}`;
  const message = `The server at ${server} refuses this page's origin; ${remedy}.`;
  return new ServiceError(message, "ORIGIN_REFUSED");
}

/**
 * An origin is refused only if the server is up, a call gets through to it, and the same call fails
 * when the page asks to read the answer. Any origin may read the script, but not a proxy's error page.
 * @param {string} server @param {string} methods @param {boolean} isForeign
 */
async function examine(server, methods, isForeign) {
  const signal = AbortSignal.timeout(PROBE_TIMEOUT_MS);
  /** @param {string} address @param {RequestInit} options */
  const probe = (address, options) =>
    fetch(address, { cache: "no-store", signal, ...options }).catch(() => undefined);
  const call = { method: "POST", headers: { "content-type": "application/json" }, body: "{}" };

  const mayRefuse =
    isForeign &&
    (await probe(`${server}/tic-tac-toe.js`, { method: "HEAD" }))?.ok &&
    (await probe(`${methods}/ListModels`, { ...call, mode: "no-cors" }));
  if (await probe(`${methods}/ListModels`, call)) return "answers";
  return mayRefuse && !signal.aborted ? "refuses" : "silent";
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

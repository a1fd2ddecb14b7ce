// One piece of work at a time, whose state is always there to be shown.
import { ServiceError } from "./failures.js";

/** @typedef {(signal: AbortSignal) => Promise<void>} Work */

const RETRY_PAUSES_MS = [500, 1000, 2000, 3000];

export class Task {
  /** @type {Error | undefined} why it failed; it stands until a later try succeeds */
  error;
  /** @type {Work | undefined} what is still to be done */
  #work;
  #attempt = new AbortController();
  #failures = 0;
  #timer = 0;
  #onChange;

  /** @param {() => void} onChange called when work ends, well or badly */
  constructor(onChange) {
    this.#onChange = onChange;
  }

  get isPending() {
    return this.#work !== undefined;
  }

  /** Drop any other work, and start this. @param {Work} [work] */
  run(work) {
    [this.#work, this.error, this.#failures] = [work, undefined, 0];
    this.resume();
  }

  cancel() {
    this.run();
  }

  /** Take up work that has just failed elsewhere. @param {Error} error @param {Work} work */
  recover(error, work) {
    this.suspend();
    this.#work = work;
    this.#fail(error);
  }

  /** End every timer and call, but remember the work. */
  suspend() {
    this.#attempt.abort();
    clearTimeout(this.#timer);
  }

  /** Try the unfinished work now. */
  async resume() {
    this.suspend();
    if (!this.#work) return;
    const { signal } = (this.#attempt = new AbortController());
    /** @type {Error | undefined} */
    const error = await this.#work(signal).then(
      () => undefined,
      (cause) => cause,
    );
    if (signal.aborted) return;
    if (error) this.#fail(error);
    else this.cancel();
    this.#onChange();
  }

  /** @param {Error} error */
  #fail(error) {
    this.error = error;
    if (!(error instanceof ServiceError && error.mayPass)) return;
    const pause = RETRY_PAUSES_MS[Math.min(this.#failures++, RETRY_PAUSES_MS.length - 1)];
    this.#timer = setTimeout(() => this.resume(), Math.max(pause, error.retryAfterMs));
  }
}

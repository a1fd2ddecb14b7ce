// What the three modes share: a status line, and one task at a time that a newer one drops.
import { button, make } from "./dom.js";

/** @import { Service } from "./service.js" */

export class Mode {
  element = make("div", { class: "frame" });
  status = make("p", { class: "status", role: "status" });
  #task = new AbortController();

  /** @param {HTMLElement} host @param {Service} service */
  constructor(host, service) {
    this.host = host;
    this.service = service;
  }

  start() {}

  /** End every timer and call. */
  stop() {
    this.#task.abort();
  }

  /**
   * Drop the running task and start this one. If it fails, say why and offer another try.
   * @param {(signal: AbortSignal) => Promise<void>} task
   */
  run(task) {
    this.stop();
    const { signal } = (this.#task = new AbortController());
    task(signal).catch((error) => {
      if (signal.aborted) return;
      const retry = button({ class: "retry" }, "Try again", () => this.run(task));
      this.status.replaceChildren(make("span", { class: "error" }, error.message), " ", retry);
    });
  }

  /** @param {string} type @param {object} detail */
  emit(type, detail) {
    this.host.dispatchEvent(new CustomEvent(type, { detail, bubbles: true, composed: true }));
  }
}

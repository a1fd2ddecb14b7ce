// <tic-tac-toe>: attributes in, events out. It renders in the light DOM, where a page can reach it.
import { PlayMode } from "./play-mode.js";
import { atnIn, ReplayMode } from "./replay-mode.js";
import { Service } from "./service.js";
import { SolveMode } from "./solve-mode.js";
import { addStyles } from "./styles.js";

/** @import { Mode } from "./mode.js" */

const SCRIPT_FOLDER = new URL("..", import.meta.url).href;

export class TicTacToeElement extends HTMLElement {
  static observedAttributes = [
    ...["quantum", "auto-play", "solve", "server"],
    ...["board-size", "win-length", "first-player", "human", "model", "level"],
  ];

  /** @type {Mode | undefined} */
  #mode;
  /** @type {string | undefined} */
  #token;
  /** @type {string | undefined} */
  #atn;
  #isRestartDue = false;
  #atnObserver = new MutationObserver(() => {
    if (atnIn(this) !== this.#atn) this.#restartSoon();
  });

  /** The bearer token for the service. It is no attribute, so that it stays out of the markup. */
  get token() {
    return this.#token;
  }

  set token(value) {
    const hasChanged = value !== this.#token;
    this.#token = value;
    if (hasChanged && this.querySelector(".error")) this.#restartSoon();
  }

  connectedCallback() {
    if (Object.hasOwn(this, "token")) {
      // It was set before this class was defined, and hides the accessor.
      const { token } = this;
      Reflect.deleteProperty(this, "token");
      this.token = token;
    }
    addStyles(this);
    this.#atnObserver.observe(this, { childList: true, subtree: true, characterData: true });
    this.#restartSoon();
  }

  disconnectedCallback() {
    this.#atnObserver.disconnect();
    this.#mode?.stop();
  }

  /** @param {string} _name @param {string | null} before @param {string | null} after */
  attributeChangedCallback(_name, before, after) {
    if (before !== after) this.#restartSoon();
  }

  /** Several changes in a row make one restart. */
  #restartSoon() {
    if (this.#isRestartDue) return;
    this.#isRestartDue = true;
    queueMicrotask(() => {
      this.#isRestartDue = false;
      if (this.isConnected) this.#restart();
    });
  }

  #restart() {
    this.#mode?.stop();
    this.querySelector(":scope > .frame")?.remove(); // a clone has one that is not its own
    this.#atn = atnIn(this);
    const service = new Service(this.getAttribute("server") || SCRIPT_FOLDER, () => this.#token);
    const LiveMode = this.hasAttribute("solve") ? SolveMode : PlayMode;
    this.#mode = new (this.#atn === undefined ? LiveMode : ReplayMode)(this, service);
    this.append(this.#mode.element);
    this.#mode.start();
  }
}

// <tic-tac-toe>: attributes in, events out. It renders in the light DOM, where a page can reach it.
import { PlayMode } from "./play-mode.js";
import { atnIn, ReplayMode } from "./replay-mode.js";
import { Service } from "./service.js";
import { SolveMode } from "./solve-mode.js";
import { addStyles } from "./styles.js";

/** @import { Mode } from "./mode.js" */

const SCRIPT_FOLDER = new URL("..", import.meta.url).href;

/** These leave the game as it is. */
const DISPLAY_ATTRIBUTES = ["coordinates", "evaluation", "hint"];

export class TicTacToeElement extends HTMLElement {
  static observedAttributes = [
    ...["quantum", "auto-play", "solve", "server"],
    ...["board-size", "win-length", "rule", "first-player"],
    ...["human", "model", "level", "engine"],
    ...DISPLAY_ATTRIBUTES,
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
    if (hasChanged && this.isConnected) this.#mode?.retry();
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
    if (!this.#mode || this.#isRestartDue || atnIn(this) !== this.#atn) this.#restartSoon();
    else this.#mode.resume();
  }

  disconnectedCallback() {
    this.#atnObserver.disconnect();
    this.#mode?.suspend();
  }

  /** @param {string} name @param {string | null} before @param {string | null} after */
  attributeChangedCallback(name, before, after) {
    if (before === after) return;
    if (!DISPLAY_ATTRIBUTES.includes(name)) return this.#restartSoon();
    this.#mode?.refresh();
    if (!this.isConnected) this.#mode?.suspend();
  }

  /** Several changes in a row make one restart. */
  #restartSoon() {
    this.#isRestartDue = true;
    queueMicrotask(() => {
      if (this.#isRestartDue && this.isConnected) this.#restart();
    });
  }

  #restart() {
    this.#isRestartDue = false;
    this.#mode?.suspend();
    this.querySelector(":scope > .frame")?.remove(); // a clone has one that is not its own
    this.#atn = atnIn(this);
    const service = new Service(
      this.getAttribute("server") || SCRIPT_FOLDER,
      () => this.#token,
      ({ reason, message }) => this.#mode?.emit("problem", { reason, message }),
    );
    const LiveMode = this.hasAttribute("solve") ? SolveMode : PlayMode;
    this.#mode = new (this.#atn === undefined ? LiveMode : ReplayMode)(this, service);
    this.append(this.#mode.element);
    this.#mode.start();
  }
}

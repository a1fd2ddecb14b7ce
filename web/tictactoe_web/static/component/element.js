// <tic-tac-toe>: attributes in, events out. It renders in the light DOM, where a page can reach it.
import { AnalysisMode } from "./analysis-mode.js";
import {
  ATTRIBUTES,
  GAME_ATTRIBUTES,
  isOn,
  propertyOf,
  reflectAttributes,
  textOf,
  undashed,
  valueOf,
} from "./attributes.js";
import { make } from "./dom.js";
import { PlayMode } from "./play-mode.js";
import { recordIn, ReplayMode } from "./replay-mode.js";
import { Service } from "./service.js";
import { SolveMode } from "./solve-mode.js";
import { addStyles } from "./styles/sheet.js";
import { Theme } from "./theme.js";

/** @import { Mode } from "./mode.js" */

const SCRIPT_FOLDER = new URL("..", import.meta.url).href;
const SAME_TOKEN_PAUSE_MS = 300;
const PROPERTIES = ["token", ...ATTRIBUTES.map(propertyOf)];

export class TicTacToeElement extends HTMLElement {
  static observedAttributes = [...new Set([...ATTRIBUTES, ...ATTRIBUTES.map(undashed), "token"])];

  static {
    reflectAttributes(this.prototype);
  }

  // Boards and moves read from the left, in a page of any direction.
  #frame = make("div", { class: "frame", dir: "ltr" });
  #theme = new Theme(this, this.#frame);
  #children = new MutationObserver((changes) => {
    if (changes.some(({ target }) => !this.#frame.contains(target))) this.#updateSoon();
  });
  /** @type {Mode | undefined} */
  #mode;
  /** @type {string | undefined} */
  #token;
  /** The values that the mode was made for. */
  #game = "";
  #isUpdateDue = false;
  #retryTimer = 0;

  /** The bearer token for the service. No attribute reflects it, so it stays out of the markup. */
  get token() {
    return this.#token;
  }

  set token(value) {
    // A page that sets the same token on each `problem` must not make a tight loop.
    const pause = (value || undefined) === this.#token ? SAME_TOKEN_PAUSE_MS : 0;
    this.#token = value || undefined;
    clearTimeout(this.#retryTimer);
    if (this.#mode) this.#retryTimer = setTimeout(() => this.#retry(), pause);
  }

  restart() {
    this.#update();
    this.#mode?.restart();
  }

  /** @param {number} count how many moves to go forward, or back if negative */
  step(count) {
    this.#update();
    this.#mode?.step(count);
  }

  /** This is how a framework unsets a token, which is no longer there to be observed.
   * @param {string} name */
  removeAttribute(name) {
    if (name.toLowerCase() === "token") this.token = undefined;
    super.removeAttribute(name);
  }

  // A framework that hydrates a server's markup checks that these are what it rendered.

  get firstChild() {
    return super.firstChild === this.#frame ? this.#frame.nextSibling : super.firstChild;
  }

  get textContent() {
    const own = [...this.childNodes].filter((node) => node !== this.#frame);
    return own.map((node) => (node instanceof Comment ? "" : node.textContent)).join("");
  }

  set textContent(text) {
    super.textContent = text;
  }

  connectedCallback() {
    this.#adoptEarlyProperties();
    addStyles(this);
    this.#children.observe(this, { childList: true, subtree: true, characterData: true });
    this.#theme.watch();
    this.#mode?.resume();
    this.#updateSoon();
  }

  disconnectedCallback() {
    this.#children.disconnect();
    this.#theme.stop();
    this.#mode?.suspend();
  }

  /** @param {string} name @param {string | null} before @param {string | null} after */
  attributeChangedCallback(name, before, after) {
    if (name === "token") {
      if (after === null) return;
      super.removeAttribute(name);
      if (!Object.hasOwn(this, name)) this.token = after;
    } else if (before !== after) {
      this.#updateSoon();
    }
  }

  /** One that was set before this class was defined hides its accessor. */
  #adoptEarlyProperties() {
    for (const name of PROPERTIES.filter((name) => Object.hasOwn(this, name))) {
      const value = Reflect.get(this, name);
      Reflect.deleteProperty(this, name);
      Reflect.set(this, name, value);
    }
  }

  #retry() {
    if (this.isConnected) this.#mode?.retry();
  }

  /** Several changes in a row make one update. */
  #updateSoon() {
    this.#isUpdateDue = true;
    queueMicrotask(() => this.#update());
  }

  #update() {
    if (!this.#isUpdateDue || !this.isConnected) return;
    this.#isUpdateDue = false;
    this.#keepFrame();
    const record = recordIn(this);
    const game = JSON.stringify([record, ...GAME_ATTRIBUTES.map((name) => valueOf(this, name))]);
    if (game === this.#game) return this.#mode?.refresh();
    this.#game = game;
    this.#mode?.suspend();
    const service = new Service(
      textOf(this, "server")?.trim() ?? SCRIPT_FOLDER,
      () => this.#token,
      ({ reason, message }) => this.#mode?.emit("problem", { reason, message }),
    );
    const mode = new (record === undefined ? this.#modeWithNoRecord() : ReplayMode)(this, service);
    this.#mode?.element.remove();
    this.#frame.append(mode.element);
    this.#mode = mode;
    mode.start();
  }

  #modeWithNoRecord() {
    if (isOn(this, "solve")) return SolveMode;
    return isOn(this, "analysis") ? AnalysisMode : PlayMode;
  }

  /** A page may rewrite the children, or clone them with a frame that is not this element's. */
  #keepFrame() {
    for (const frame of this.querySelectorAll(":scope > .frame"))
      if (frame !== this.#frame) frame.remove();
    if (this.#frame.parentNode !== this) this.prepend(this.#frame);
    this.#theme.apply();
  }
}

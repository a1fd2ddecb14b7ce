// The form for a token. It is there while the server refuses calls for want of one.
import { Service } from "../component/service.js";
import { byId } from "./lookup.js";
import { forThisTab } from "./storage.js";

const RECHECK_MS = 2000;

export class SignIn {
  /** @type {string | undefined} */
  token = forThisTab.read("token", "") || undefined;
  #form = byId("sign-in");
  #field = byId("token");
  #timer = 0;
  #server;
  #onAccepted;

  /** @param {string} server @param {() => void} onAccepted */
  constructor(server, onAccepted) {
    this.#server = server;
    this.#onAccepted = onAccepted;
    this.#form.addEventListener("submit", async () => {
      const token = this.#field.value.trim();
      this.#say("");
      const error = await this.#tryToken(token);
      if (!error) return this.#accept(token);
      const isRefused = error.reason === "TOKEN_INVALID" && /^[!-~]*$/.test(token);
      this.#say(isRefused ? "That token is refused." : error.message);
    });
  }

  /** @param {{ reason: string }} problem */
  hear({ reason }) {
    if (reason !== "TOKEN_INVALID" || !this.#form.hidden) return;
    this.#form.hidden = false;
    this.#say(this.token ? "The server no longer takes your token. Enter one to go on." : "");
    this.#field.focus();
    this.#recheckLater();
  }

  /** The server may take the token again, or stop asking for one. */
  #recheckLater() {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(async () => {
      const isRefused = document.hidden || (await this.#tryToken(this.token));
      if (this.#form.hidden) return;
      if (isRefused) this.#recheckLater();
      else this.#accept(this.token);
    }, RECHECK_MS);
  }

  /** @param {string} [token] @returns {Promise<{ reason: string, message: string } | undefined>} */
  #tryToken(token) {
    return new Service(this.#server, () => token).call("ListModels", {}).then(
      () => undefined,
      (error) => error,
    );
  }

  /** @param {string} [token] */
  #accept(token) {
    clearTimeout(this.#timer);
    forThisTab.write("token", (this.token = token) ?? "");
    if (this.#form.matches(":focus-within"))
      byId("views").querySelector("a").focus({ preventScroll: true });
    this.#form.reset();
    this.#form.hidden = true;
    this.#onAccepted();
  }

  /** @param {string} text */
  #say(text) {
    byId("token-problem").textContent = text;
    this.#field.setAttribute("aria-invalid", String(Boolean(text)));
  }
}

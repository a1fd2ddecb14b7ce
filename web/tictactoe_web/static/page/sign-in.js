// The form for a token. It opens whenever the server refuses the one in use.
import { Service, ServiceError } from "../component/service.js";
import { byId } from "./lookup.js";

export class SignIn {
  /** @type {string | undefined} */
  token;
  #form = byId("sign-in");
  #field = byId("token");
  #problem = byId("token-problem");

  /** @param {string} server @param {(token: string) => void} onAccepted */
  constructor(server, onAccepted) {
    this.#form.addEventListener("submit", async (/** @type {SubmitEvent} */ event) => {
      event.preventDefault();
      const token = this.#field.value.trim();
      this.#say("");
      try {
        await new Service(server, () => token).call("ListModels", {});
      } catch (error) {
        if (!(error instanceof ServiceError)) throw error;
        const isRefused = error.reason === "TOKEN_INVALID";
        return this.#say(
          isRefused ? `That token is refused. ${Service.faultOf(token)}` : error.message,
        );
      }
      this.token = token;
      this.#form.reset();
      this.#form.hidden = true;
      byId("models").focus();
      onAccepted(token);
    });
  }

  /** @param {{ reason: string }} problem */
  hear({ reason }) {
    if (reason !== "TOKEN_INVALID" || !this.#form.hidden) return;
    this.#form.hidden = false;
    if (this.token) this.#say("The server no longer takes your token. Enter a new one to go on.");
  }

  /** @param {string} text */
  #say(text) {
    this.#problem.textContent = text.trim();
    this.#field.setAttribute("aria-invalid", String(Boolean(text)));
  }
}

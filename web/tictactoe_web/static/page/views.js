// Shows the view that the address names, and hands it what the visitor types, pastes and drops.
import { stepOf } from "../component/timeline.js";
import { go, readAddress } from "./address.js";
import { AnalysisView } from "./analysis-view.js";
import { Desk } from "./desk.js";
import { textIn } from "./files.js";
import { GamePicker } from "./game-picker.js";
import { byId } from "./lookup.js";
import { hideModes, showModes } from "./modes-view.js";
import { notify } from "./notice.js";
import { PlayView } from "./play-view.js";
import { ReviewView } from "./review-view.js";

/** @import { Service } from "../component/service.js" */
/** @import { Fields } from "./address.js" */
/** @import { Offer } from "./offer.js" */
/** @import { SignIn } from "./sign-in.js" */

const FIELDS = "textarea, select, input:not([type=checkbox])";

export class Views {
  #view = "";
  #desk;
  #offer;
  #signIn;
  #play;
  #analysis;
  #review;
  #picker;

  /** @param {Offer} offer @param {Service} service @param {SignIn} signIn */
  constructor(offer, service, signIn) {
    this.#offer = offer;
    this.#signIn = signIn;
    this.#desk = new Desk(signIn);
    this.#play = new PlayView(this.#desk, offer);
    this.#analysis = new AnalysisView(this.#desk, offer, service, () => this.#play.latestGame);
    this.#review = new ReviewView(this.#desk, service, () => this.#play.latestRecord);
    this.#picker = new GamePicker(offer, (game) =>
      (this.#view === "play" ? this.#play : this.#analysis).pick(game),
    );
    document.body.classList.toggle("has-search", offer.hasSearch);
    addEventListener("popstate", () => this.#follow());
    addEventListener("keydown", (event) => this.#step(event));
    byId("views").addEventListener("click", (/** @type {MouseEvent} */ event) => {
      const link = event.target;
      // A link to the view on show would only add a step to the history.
      if (link instanceof HTMLAnchorElement && link.hash === `#${this.#view}`)
        event.preventDefault();
    });
    this.#takeRecords();
    this.#follow();
  }

  retry() {
    for (const view of [this.#analysis, this.#review]) view.task.resume();
  }

  #follow() {
    const { view, fields } = readAddress();
    const needsSearch = ["analysis", "review"].includes(view);
    if (needsSearch && !this.#offer.hasSearch) {
      notify("This server runs without search, so it has no analysis and no review.");
      return this.#open("play", {});
    }
    const known = needsSearch || view === "modes" ? view : "play";
    try {
      this.#open(known, fields);
    } catch (error) {
      notify(`This link cannot be opened. ${/** @type {Error} */ (error).message}`);
      this.#open(known, {});
    }
  }

  /** @param {string} view @param {Fields} fields */
  #open(view, fields) {
    if (view !== this.#view) scrollTo(0, 0);
    const focused = document.activeElement;
    this.#view = document.body.dataset.view = view;
    this.#analysis.task.cancel();
    this.#review.task.cancel();
    for (const part of document.querySelectorAll("[data-views]"))
      part.toggleAttribute("hidden", !part.getAttribute("data-views")?.includes(view));
    for (const link of byId("views").children)
      link.setAttribute("aria-current", link.hash === `#${view}` ? "page" : "false");
    hideModes();
    if (view === "play") this.#picker.show(this.#play.open(fields));
    if (view === "analysis") this.#picker.show(this.#analysis.open(fields));
    if (view === "review") this.#review.open(fields);
    if (view === "modes") {
      this.#desk.lay();
      showModes(this.#signIn.token, this.#offer.hasSearch);
    }
    // The button that led here may be gone.
    if (focused && !focused.checkVisibility()) byId("table").focus({ preventScroll: true });
  }

  /** The arrow keys step wherever the focus is, but for a field. @param {KeyboardEvent} event */
  #step(event) {
    const count = stepOf(event);
    if (!count || !this.#desk.board || isInField(event)) return;
    event.preventDefault();
    this.#desk.board.step(count);
  }

  #takeRecords() {
    const chooser = byId("paste-game").elements.file;
    byId("open-file").addEventListener("click", () => chooser.click());
    chooser.addEventListener("change", async () => {
      await this.#takeFile(chooser.files[0]);
      chooser.value = ""; // or the same file, once mended, would be no change
    });
    addEventListener("dragover", (event) => isInField(event) || event.preventDefault());
    addEventListener("drop", (event) => {
      const file = event.dataTransfer?.files[0];
      if (!file && isInField(event) && !(event.target instanceof HTMLTextAreaElement)) return;
      event.preventDefault(); // or the browser would leave the game, to show the file
      if (file) this.#takeFile(file);
      else if (this.#view !== "play") this.#take(event.dataTransfer?.getData("text") ?? "");
    });
    addEventListener("paste", (event) => {
      if (!isInField(event) && ["analysis", "review"].includes(this.#view))
        this.#take(event.clipboardData?.getData("text") ?? "");
    });
  }

  /** @param {File} [file] */
  async #takeFile(file) {
    if (file)
      await textIn(file).then(
        (text) => this.#take(text),
        ({ message }) => notify(message),
      );
  }

  /** @param {string} text */
  #take(text) {
    if (!text.trim()) return;
    if (!this.#offer.hasSearch) notify("This server runs without search, so it has no review.");
    else if (this.#view === "analysis") this.#analysis.load(text);
    else if (this.#view === "review") this.#review.load(text);
    else go("review", { record: text });
  }
}

/** @param {Event} event */
const isInField = ({ target }) => target instanceof Element && target.matches(FIELDS);

// What the views share: the board on show, the buttons beside it, and the choice of what it shows.
import { enable } from "../component/dom.js";
import { go } from "./address.js";
import { Display } from "./display.js";
import { download } from "./files.js";
import { colourOf } from "./games.js";
import { byId } from "./lookup.js";
import { notify } from "./notice.js";
import { setupShown } from "./setup.js";

/** @import { TicTacToeElement } from "../tic-tac-toe.js" */
/** @import { Shown } from "./setup.js" */
/** @import { SignIn } from "./sign-in.js" */

/**
 * @typedef {object} Papers a view's game as a record
 * @property {() => { name: string, text: string }} [file] for saving
 * @property {() => string} [record] for a review
 */

export class Desk {
  display = new Display(() => this.#nameSides());
  /** @type {TicTacToeElement | undefined} */
  board;
  /** @type {Shown | undefined} */
  #shown;
  /** @type {Papers} */
  #papers = {};
  #signIn;

  /** @param {SignIn} signIn */
  constructor(signIn) {
    this.#signIn = signIn;
    const actions = {
      "to-review": () => go("review", { record: this.#papers.record?.() }),
      "to-analysis": () => go("analysis", { ...this.#setupOnShow() }),
      "to-play": () =>
        go("play", { ...this.#setupOnShow(), human: this.#sideToMove() }, { isAsGiven: true }),
      "copy-link": copyLink,
      save: () => {
        const file = this.#papers.file?.();
        if (file) download(file.name, file.text);
      },
    };
    for (const [id, act] of Object.entries(actions)) {
      byId(id).addEventListener("click", () => {
        if (byId(id).getAttribute("aria-disabled") !== "true") act();
      });
    }
  }

  /** @param {TicTacToeElement} [board] none clears the desk */
  lay(board) {
    [this.board, this.#shown] = [board, undefined];
    this.offer({});
    byId("desk").classList.toggle("bare", !board);
    if (!board) return byId("table").replaceChildren();
    board.token = this.#signIn.token;
    board.addEventListener("position", ({ detail }) => {
      this.#shown = detail;
      this.offer(this.#papers);
    });
    byId("table").replaceChildren(board);
  }

  /** @param {Papers} papers */
  offer(papers) {
    this.#papers = papers;
    enable(byId("save"), Boolean(papers.file));
    enable(byId("to-review"), Boolean(papers.record));
    enable(byId("to-analysis"), Boolean(this.#shown));
    enable(byId("to-play"), this.#shown?.status === "IN_PROGRESS");
  }

  #setupOnShow() {
    return this.#shown && setupShown(this.#shown, this.#shown.moves);
  }

  #sideToMove() {
    return this.#shown && this.#shown.nextPlayer;
  }

  #nameSides() {
    const { firstPlayer = "X", rule = "freestyle" } = this.board ?? {};
    for (const option of byId("opponent").querySelectorAll("[data-side]")) {
      const name = colourOf(option.value, { size: 0, rule }, firstPlayer, this.display.hasStones);
      option.textContent = `${name}, ${option.value === firstPlayer ? "first" : "second"}`;
    }
  }
}

async function copyLink() {
  try {
    await navigator.clipboard.writeText(location.href);
    notify("The link to this game is copied.");
  } catch {
    // Only a secure page has a clipboard.
    prompt("Copy the link to this game:", location.href);
  }
}

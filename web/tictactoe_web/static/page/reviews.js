// Reviewing and saving the game on the first board, or one that is pasted in.
import { make } from "../component/dom.js";
import { squareName } from "../component/rules.js";
import { byId } from "./lookup.js";

/** @import { Game, Status } from "../component/rules.js" */
/** @typedef {Game & { finalStatus: Status, allMoves: number[] }} Played */

const RESULTS = { X_WON: "1-0", O_WON: "0-1", DRAW: "1/2-1/2", IN_PROGRESS: "" };

export class Reviews {
  #played = "";
  #reviewed = "";
  #token;

  /** @param {() => string | undefined} token */
  constructor(token) {
    this.#token = token;
    byId("review-game").addEventListener("click", () => this.#review(this.#played));
    byId("save-game").addEventListener("click", () => download("game.atn", this.#played));
    byId("save-review").addEventListener("click", () => download("review.atn", this.#reviewed));
    byId("paste").addEventListener("submit", (/** @type {SubmitEvent} */ event) => {
      event.preventDefault();
      this.#review(byId("pasted-atn").value);
    });
    byId("review").addEventListener("review", (/** @type {CustomEvent} */ { detail }) => {
      this.#reviewed = detail.atn;
      byId("save-review").hidden = false;
    });
  }

  /** @param {Played} game @param {Element} board */
  follow(game, board) {
    const engine = board.getAttribute("engine") ?? "";
    const players = board.getAttribute("human") === "O" ? [engine, "human"] : ["human", engine];
    this.#played = atnOf(game, players);
    for (const id of ["review-game", "save-game"]) byId(id).disabled = game.allMoves.length === 0;
  }

  /** @param {string} atn */
  #review(atn) {
    const attributes = { id: "reviewed-game", coordinates: "", evaluation: "" };
    const replay = make(
      /** @type {any} */ ("tic-tac-toe"),
      attributes,
      make("script", { type: "text/atn" }, atn),
    );
    replay.token = this.#token();
    byId("save-review").hidden = true;
    byId("reviewed-game").replaceWith(replay);
    byId("review-heading").focus();
    byId("review").scrollIntoView();
  }
}

/** @param {Played} game @param {string[]} players X's and O's */
function atnOf(game, [x, o]) {
  const headers = {
    ...{ PlayerX: x, PlayerO: o, BoardSize: game.size, WinLength: game.winLength },
    ...(game.rule === "freestyle" ? {} : { Rule: game.rule }),
  };
  const turns = game.allMoves.map((move, ply) => {
    const square = squareName(game, move);
    return ply % 2 === 0 ? `\n${ply / 2 + 1}. X${square}` : ` O${square}`;
  });
  const lines = Object.entries(headers).map(([key, value]) => `[${key} "${value}"]`);
  return `${[...lines, turns.join(""), RESULTS[game.finalStatus]].join("\n").trim()}\n`;
}

/** @param {string} name @param {string} text */
function download(name, text) {
  const href = URL.createObjectURL(new Blob([text], { type: "text/plain;charset=utf-8" }));
  make("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

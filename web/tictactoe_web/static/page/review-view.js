// The review of a game that was played here, pasted or dropped.
import { LARGEST_SMALL_SIZE } from "../component/appearance.js";
import { button, make, setText } from "../component/dom.js";
import { go, keep } from "./address.js";
import { idOf } from "./games.js";
import { byId } from "./lookup.js";
import { today } from "./saved-games.js";
import { forThisTab } from "./storage.js";
import { TextForm } from "./text-form.js";

/** @import { TicTacToeElement } from "../tic-tac-toe.js" */
/** @import { Fields } from "./address.js" */
/** @import { Desk } from "./desk.js" */

/** The reasons that only another text can mend. */
const OF_THE_TEXT = ["ATN_INVALID", "LIMIT_EXCEEDED", "FIELD_INVALID", "BOARD_SIZE_INVALID"];
const FIXED = { evaluation: true, hint: false, heatMap: false };

export class ReviewView {
  #fields = byId("paste-game").elements;
  #form = new TextForm(byId("paste-game"), (text) => this.load(text));
  #desk;
  #latestRecord;

  /** @param {Desk} desk @param {() => string | undefined} latestRecord */
  constructor(desk, latestRecord) {
    this.#desk = desk;
    this.#latestRecord = latestRecord;
    byId("review-latest").addEventListener("click", () => go("review", { record: latestRecord() }));
  }

  /** @param {Fields} fields */
  open(fields) {
    const { record, size, rule } = fields.record ? fields : forThisTab.read("review", fields);
    this.#complain();
    byId("warned-lines").replaceChildren();
    byId("review-latest").hidden = !this.#latestRecord();
    if (!record) return void this.#desk.lay();
    keep("review", { size, rule, record });
    forThisTab.write("review", { size, rule, record });
    this.#form.text = record;
    [this.#fields.size.value, this.#fields.rule.value] = [size ?? "", rule ?? ""];
    if (size || rule) this.#fields.size.closest("details").open = true;
    const board = Object.assign(make("tic-tac-toe"), { record, boardSize: size, rule });
    board.openAt = "end";
    this.#desk.lay(board);
    this.#watch(board);
  }

  /** @param {string} record */
  load(record) {
    go("review", { size: this.#fields.size.value, rule: this.#fields.rule.value, record });
    if (this.#desk.board) scrollTo(0, 0);
  }

  /** @param {TicTacToeElement} board */
  #watch(board) {
    const { display } = this.#desk;
    // Until the record is read, its size is unknown and the board picks its own look.
    display.dress(board, LARGEST_SMALL_SIZE + 1, FIXED);
    board.appearance = undefined;
    let game = "";
    board.addEventListener("position", ({ detail }) => {
      if (!game) display.dress(board, detail.size, FIXED);
      game = idOf(detail);
    });
    board.addEventListener("review", ({ detail: { atn, warnings } }) => {
      this.#desk.offer({ file: () => ({ name: `${game}-${today()}-review.atn`, text: atn }) });
      const lines = [...new Set(warnings.map(({ line }) => line))];
      byId("warned-lines").replaceChildren(
        ...lines.map((line) => button({}, `Check line ${line}`, () => this.#form.selectLine(line))),
      );
    });
    board.addEventListener("problem", ({ detail: { reason, message } }) => {
      if (game || !OF_THE_TEXT.includes(reason)) return;
      this.#desk.lay();
      this.#complain(message);
    });
    // The board's own "Try again" would send the text as it was.
    board.addEventListener("click", (event) => {
      const isRetry = event.target instanceof Element && event.target.matches(".retry");
      if (isRetry && !game) byId("paste-game").requestSubmit();
    });
  }

  /** @param {string} [message] */
  #complain(message) {
    setText(byId("send-record"), message ? "Try again" : "Review");
    this.#form.complain(message);
  }
}

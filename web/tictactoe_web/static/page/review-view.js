// The review of a game that was played here, pasted or dropped.
import { stateIn } from "../component/contract.js";
import { button, make, setText } from "../component/dom.js";
import { Task } from "../component/task.js";
import { go, keep } from "./address.js";
import { idOf, nameOf } from "./games.js";
import { byId } from "./lookup.js";
import { readRecord, unlessOfTheText } from "./reading.js";
import { today } from "./saved-games.js";
import { forThisTab } from "./storage.js";
import { TextForm } from "./text-form.js";

/** @import { Game, Rule } from "../component/rules.js" */
/** @import { Service } from "../component/service.js" */
/** @import { Fields } from "./address.js" */
/** @import { Desk } from "./desk.js" */

const FIXED = { evaluation: true, hint: false, heatMap: false };

export class ReviewView {
  #fields = byId("paste-game").elements;
  #form = new TextForm(byId("paste-game"), (text) => this.load(text));
  task = new Task(() => this.#complain(this.task.error?.message));
  #desk;
  #service;
  #latestRecord;

  /** @param {Desk} desk @param {Service} service @param {() => string | undefined} latestRecord */
  constructor(desk, service, latestRecord) {
    this.#service = service;
    this.#desk = desk;
    this.#latestRecord = latestRecord;
    byId("review-latest").addEventListener("click", () => go("review", { record: latestRecord() }));
  }

  /** @param {Fields} fields */
  open(fields) {
    const { record, size, rule } = fields.record ? fields : forThisTab.read("review", fields);
    this.#complain();
    for (const id of ["warned-lines", "assumed"]) byId(id).replaceChildren();
    byId("review-latest").hidden = !this.#latestRecord();
    this.#desk.lay();
    if (!record) return;
    keep("review", { size, rule, record });
    forThisTab.write("review", { size, rule, record });
    this.#form.text = record;
    [this.#fields.size.value, this.#fields.rule.value] = [size ?? "", rule ?? ""];
    if (size || rule) this.#fields.size.closest("details").open = true;
    const assumed = {
      size: Number(size) || undefined,
      rule: /** @type {Rule} */ (rule || undefined),
    };
    this.task.run((signal) => this.#review(record, assumed, signal));
  }

  /** @param {string} record */
  load(record) {
    go("review", { size: this.#fields.size.value, rule: this.#fields.rule.value, record });
  }

  /** @param {string} record @param {{ size?: number, rule?: Rule }} assumed @param {AbortSignal} signal */
  async #review(record, assumed, signal) {
    const gameIn = async (kind = {}) =>
      stateIn((await readRecord(this.#service, record, signal, kind)).start).game;
    const isAssuming = Boolean(assumed.size || assumed.rule);
    const asWritten = isAssuming ? await gameIn().catch(unlessOfTheText) : undefined;
    // A record may rule a field out, as a board of 3×3 does renju.
    const asAssumed = await gameIn(assumed).catch((error) =>
      asWritten ? unlessOfTheText(error) : Promise.reject(error),
    );
    signal.throwIfAborted();
    const game = /** @type {Game} */ (asAssumed ?? asWritten);
    const id = idOf(game);
    if (isAssuming && !(asAssumed && asWritten && idOf(asWritten) === id)) {
      const why = asAssumed ? "does not say" : "does not fit the size or rule that you gave";
      setText(byId("assumed"), `The record ${why}, so it is read as ${nameOf(id)}.`);
    }

    const board = Object.assign(make("tic-tac-toe"), {
      record,
      boardSize: game.size,
      rule: game.rule,
    });
    board.openAt = "end";
    this.#desk.lay(board);
    this.#desk.display.dress(board, game.size, FIXED);
    scrollTo(0, 0);
    board.addEventListener("review", ({ detail: { atn, warnings } }) => {
      this.#desk.offer({ file: () => ({ name: `${id}-${today()}-review.atn`, text: atn }) });
      const lines = [...new Set(warnings.map(({ line }) => line))];
      byId("warned-lines").replaceChildren(
        ...lines.map((line) => button({}, `Check line ${line}`, () => this.#form.selectLine(line))),
      );
    });
  }

  /** @param {string} [message] */
  #complain(message) {
    setText(byId("send-record"), message ? "Try again" : "Review");
    this.#form.complain(message);
  }
}

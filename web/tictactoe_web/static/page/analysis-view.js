// The analysis board, and setting it up from pasted text.
import { ruleName, stateIn } from "../component/contract.js";
import { readBoard, writeLines } from "../component/notation.js";
import { defaultWinLength } from "../component/rules.js";
import { Task } from "../component/task.js";
import { go, keep } from "./address.js";
import { atnOf, sgfOf } from "./files.js";
import { kindOf, nameOf } from "./games.js";
import { byId } from "./lookup.js";
import { notify } from "./notice.js";
import { linesOf, readRecord, unlessOfTheText, warningsOf } from "./reading.js";
import { today } from "./saved-games.js";
import { boardFor, linesIn, setupOf, setupShown, statesOf } from "./setup.js";
import { forThisTabFirst } from "./storage.js";
import { TextForm } from "./text-form.js";

/** @import { State } from "../component/rules.js" */
/** @import { Service } from "../component/service.js" */
/** @import { Fields } from "./address.js" */
/** @import { Desk } from "./desk.js" */
/** @import { Offer } from "./offer.js" */
/** @import { Setup } from "./setup.js" */

/** @typedef {{ lines: State[][], warnings?: string[], hasComments?: boolean }} Reading */

/** Every record has a square or a property in it, which no drawn board has. */
const SIGN_OF_A_RECORD = /[a-z]\d|[a-z]\[|piskvorky/i;

const AS_GIVEN = { isAsGiven: true };
/** The server would take a bracket among plain squares for a comment. */
const SQUARES_WITH_VARIATIONS = /^\s*[a-t]\d[\w\s,]*\([\w\s,()]*$/i;

export class AnalysisView {
  #form = new TextForm(byId("paste-position"), (text) => this.load(text));
  task = new Task(() => this.#form.complain(this.task.error?.message));
  /** @type {Setup} */
  #setup = { game: "" };
  #desk;
  #offer;
  #service;
  #usualGame;

  /** @param {Desk} desk @param {Offer} offer @param {Service} service @param {() => string} usualGame */
  constructor(desk, offer, service, usualGame) {
    this.#desk = desk;
    this.#offer = offer;
    this.#service = service;
    this.#usualGame = usualGame;
  }

  /** @param {Fields} fields @returns {string} the game's id */
  open(fields) {
    // An address with no position, such as a bookmark, stands for that game's board as it was left.
    const isBare = !history.state && !fields.moves && !fields.position && !fields.variations;
    const key = fields.game ? `analysis.${fields.game}` : "analysis";
    const given = isBare || !fields.game ? forThisTabFirst.read(key, fields) : fields;
    const { game = this.#usualGame(), first, position, next, moves, variations } = given;
    const setup = { game, first, position, next, moves, variations };
    for (const check of [statesOf, linesIn]) check(setup);
    const model = this.#offer.modelFor((this.#setup = setup).game);
    const board = Object.assign(boardFor(setup), { analysis: true, variations });
    if (model && !model.isDefault) board.model = model.name;
    this.#desk.lay(board);
    this.#desk.display.dress(board, kindOf(game).size, {
      hint: false,
      heatMap: model ? undefined : false,
    });
    board.addEventListener("position", ({ detail }) =>
      this.#keep({ ...setupShown(detail, detail.allMoves), variations: detail.variations }),
    );
    this.#form.complain();
    return game;
  }

  /** Each game's board is as it was left. An empty one takes the position on show, if that fits.
   * @param {string} game */
  pick(game) {
    const left = forThisTabFirst.read(`analysis.${game}`, /** @type {Setup} */ ({ game }));
    const carried = { ...this.#setup, game };
    const isSameBoard = kindOf(game).size === kindOf(this.#setup.game).size;
    const carries = !left.moves && !left.position && isSameBoard && isPlayable(carried);
    go("analysis", { ...(carries ? carried : left) }, AS_GIVEN);
  }

  /** @param {string} text a list of moves, a record or a drawn board */
  load(text) {
    this.#form.text = text;
    this.task.run(async (signal) => {
      const shown = this.#setup.game;
      const {
        lines,
        warnings = [],
        hasComments,
      } = SIGN_OF_A_RECORD.test(text)
        ? (this.#asMoves(text) ?? (await this.#asRecord(text, signal)))
        : await this.#asBoard(text, signal);
      signal.throwIfAborted();
      const [main] = lines;
      const setup = setupOf(main[0], main[main.length - 1].moves);
      go(
        "analysis",
        { ...setup, variations: lines.length > 1 ? writeLines(lines) : undefined },
        AS_GIVEN,
      );
      const notes = [
        setup.game !== shown && `That is another game, so the board is now ${nameOf(setup.game)}.`,
        hasComments && "Its comments are not shown here; a review shows those of the main line.",
      ];
      if (notes.some(Boolean)) notify(notes.filter(Boolean).join(" "));
      scrollTo(0, 0);
      this.#form.complain(warnings.join(" "));
    });
  }

  /** @param {Setup} setup */
  #keep(setup) {
    this.#setup = setup;
    for (const key of ["analysis", `analysis.${setup.game}`]) forThisTabFirst.write(key, setup);
    keep("analysis", { ...setup }, AS_GIVEN);
    const record = () => atnOf(statesOf(setup), { Date: today() });
    const name = `${setup.game}-${today()}-analysis`;
    const file = () =>
      setup.variations
        ? { name: `${name}.sgf`, text: sgfOf(linesIn(setup)) }
        : { name: `${name}.atn`, text: record() };
    this.#desk.offer({
      file: setup.moves || setup.position ? file : undefined,
      record: setup.moves ? record : undefined,
    });
  }

  /** Plain squares belong to the game on the board. @param {string} moves @returns {Reading | undefined} */
  #asMoves(moves) {
    try {
      return { lines: linesIn({ game: this.#setup.game, moves }) };
    } catch (error) {
      if (SQUARES_WITH_VARIATIONS.test(moves)) throw error;
      return undefined; // the server reads more, and says where a slip is
    }
  }

  /** What a record does not say is as on the board. @param {string} text @param {AbortSignal} signal */
  async #asRecord(text, signal) {
    const shown = kindOf(this.#setup.game);
    /** @param {object} kind */
    const read = (kind) => readRecord(this.#service, text, signal, kind);
    // A record of another board takes nothing from this one.
    let record = await read(shown).catch(unlessOfTheText);
    if (record?.start.cells.length !== shown.size ** 2) record = await read({ size: shown.size });
    const hasComments = [record, ...record.moves].some(({ comment }) => comment);
    return { lines: linesOf(record), warnings: warningsOf(record), hasComments };
  }

  /** @param {string} text @param {AbortSignal} signal @returns {Promise<Reading>} */
  async #asBoard(text, signal) {
    const cells = readBoard(text);
    const [size, shown] = [Math.sqrt(cells.length), kindOf(this.#setup.game)];
    const { winLength, rule } =
      size === shown.size
        ? shown
        : {
            winLength: defaultWinLength(size, "freestyle"),
            rule: /** @type {const} */ ("freestyle"),
          };
    const lead = cells.reduce((sum, mark) => sum + mark);
    const nextPlayer = byId("paste-position").elements.next.value || undefined;
    const position = {
      cells,
      winLength,
      rule: ruleName(rule),
      firstPlayer: lead < 0 && !nextPlayer ? "PLAYER_O" : "PLAYER_X",
      nextPlayer,
    };
    // The server says whether it can be played.
    const { state } = await this.#service.call("PlayMove", { position }, { signal });
    return { lines: [[stateIn(state.position)]] };
  }
}

/** @param {Setup} setup */
function isPlayable(setup) {
  try {
    return Boolean(linesIn(setup));
  } catch {
    return false;
  }
}

// The analysis board, and setting it up from pasted text.
import { movesIn, ruleName, stateIn } from "../component/contract.js";
import { readBoard } from "../component/notation.js";
import { defaultWinLength } from "../component/rules.js";
import { Task } from "../component/task.js";
import { go, keep } from "./address.js";
import { atnOf } from "./files.js";
import { kindOf } from "./games.js";
import { byId } from "./lookup.js";
import { savedGames, today } from "./saved-games.js";
import { boardFor, setupOf, setupShown, statesOf } from "./setup.js";
import { forGood } from "./storage.js";
import { TextForm } from "./text-form.js";

/** @import { Service } from "../component/service.js" */
/** @import { Fields } from "./address.js" */
/** @import { Desk } from "./desk.js" */
/** @import { Offer } from "./offer.js" */
/** @import { Setup } from "./setup.js" */

/** Every record has a square or a property in it, which no drawn board has. */
const SIGN_OF_A_RECORD = /[a-z]\d|[a-z]\[|piskvorky/i;

export class AnalysisView {
  #form = new TextForm(byId("paste-position"), (text) => this.load(text));
  task = new Task(() => this.#form.complain(this.task.error?.message));
  #game = "";
  #desk;
  #offer;
  #service;

  /** @param {Desk} desk @param {Offer} offer @param {Service} service */
  constructor(desk, offer, service) {
    this.#desk = desk;
    this.#offer = offer;
    this.#service = service;
  }

  /** @param {Fields} fields @returns {string} the game's id */
  open(fields) {
    const usual = { game: savedGames()[0]?.match.game ?? this.#offer.firstGame };
    const last = forGood.read("analysis", /** @type {Fields} */ (usual));
    const { game = usual.game, first, position, next, moves } = fields.game ? fields : last;
    const setup = { game, first, position, next, moves };
    statesOf(setup);
    const model = this.#offer.modelFor((this.#game = game));
    const board = Object.assign(boardFor(setup), { analysis: true });
    if (model && !model.isDefault) board.model = model.name;
    this.#desk.lay(board);
    this.#desk.display.dress(board, kindOf(game).size, {
      hint: false,
      heatMap: model ? undefined : false,
    });
    board.addEventListener("position", ({ detail }) =>
      this.#keep(setupShown(detail, detail.allMoves)),
    );
    this.#form.complain();
    return game;
  }

  /** @param {string} game */
  pick(game) {
    const last = forGood.read("analysis", { game: "" });
    go("analysis", last.game === game ? last : { game });
  }

  /** @param {string} text a list of moves, a record or a drawn board */
  load(text) {
    this.#form.text = text;
    this.task.run(async (signal) => {
      const setup = SIGN_OF_A_RECORD.test(text)
        ? (this.#asMoves(text) ?? (await this.#asRecord(text, signal)))
        : await this.#asBoard(text, signal);
      signal.throwIfAborted();
      go("analysis", { ...setup });
      scrollTo(0, 0);
    });
  }

  /** @param {Setup} setup */
  #keep(setup) {
    forGood.write("analysis", setup);
    keep("analysis", { ...setup });
    const record = () => atnOf(statesOf(setup), { Date: today() });
    const file = () => ({ name: `${setup.game}-${today()}-analysis.atn`, text: record() });
    this.#desk.offer(setup.moves ? { file, record } : {});
  }

  /** Plain squares belong to the game on the board, if they fit it. @param {string} moves */
  #asMoves(moves) {
    try {
      const states = statesOf({ game: this.#game, moves });
      return setupOf(states[0], states[states.length - 1].moves);
    } catch {
      return undefined; // the server reads more, and says where a slip is
    }
  }

  /** A review is how the server reads a record, so this asks for the least one.
   * @param {string} atn @param {AbortSignal} signal */
  async #asRecord(atn, signal) {
    const request = { atn, limits: { maxNodes: 1 } };
    /** @param {object} game */
    const read = (game, fallbacks = {}) =>
      this.#service.call("ReviewGame", { ...request, ...game }, { signal, fallbacks });
    const { rule } = kindOf(this.#game);
    const review = await read({ rule: ruleName(rule) }, { ATN_INVALID: () => read({}) });
    const moves = movesIn(review).map(({ move }) => move);
    return setupOf(stateIn(review.start), moves);
  }

  /** @param {string} text @param {AbortSignal} signal */
  async #asBoard(text, signal) {
    const cells = readBoard(text);
    const [size, shown] = [Math.sqrt(cells.length), kindOf(this.#game)];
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
    return setupOf(stateIn(state.position), []);
  }
}

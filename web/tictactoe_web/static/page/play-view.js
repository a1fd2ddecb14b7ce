// A game against the engine: who the opponent is, and keeping the game.
import { button, make } from "../component/dom.js";
import { go, keep } from "./address.js";
import { atnOf } from "./files.js";
import { kindOf, nameOf } from "./games.js";
import { byId } from "./lookup.js";
import { gameOfModel } from "./offer.js";
import { asLeftHere, gameWith, save, savedGames, today } from "./saved-games.js";
import { boardFor, setupShown, statesOf } from "./setup.js";
import { forGood } from "./storage.js";

/** @import { Fields } from "./address.js" */
/** @import { Desk } from "./desk.js" */
/** @import { Offer } from "./offer.js" */
/** @import { Match, SavedGame } from "./saved-games.js" */
/** @import { Shown } from "./setup.js" */

const USUAL_LEVEL = "3";
/** One's own move, and the reply. */
const MOVES_TAKEN_BACK = 2;
const ENGINES = {
  guided: "Guided search",
  search: "Plain search",
  policy: "The model alone",
};

export class PlayView {
  /** @type {SavedGame | undefined} */
  #game;
  #fields = {
    ...{ level: byId("opponent").elements.level, human: byId("opponent").elements.human },
    ...{ model: byId("engines").elements.model, engine: byId("engines").elements.engine },
  };
  #desk;
  #offer;

  /** @param {Desk} desk @param {Offer} offer */
  constructor(desk, offer) {
    this.#desk = desk;
    this.#offer = offer;
    const { level, human, model, engine } = this.#fields;
    model.append(
      new Option("The game's own", ""),
      ...offer.models.map(({ name }) => new Option(name, name)),
    );
    level.addEventListener("change", () => this.#retune({ level: level.value }));
    engine.addEventListener("change", () => this.#retune({ engine: engine.value }));
    human.addEventListener("change", () => this.#changeSide(human.value));
    model.addEventListener("change", () => this.#changeModel(model.value));
    const name = byId("player-name");
    name.value = forGood.read("name", "");
    name.addEventListener("input", () => forGood.write("name", name.value.trim()));
    byId("recent").addEventListener("toggle", () => this.#listGames());
  }

  /** @param {Fields} fields @returns {string} the game's id */
  open(fields) {
    const latest = savedGames().find(({ match }) => this.#offer.plays(match.game));
    // An earlier step of the history has the game as it was then.
    const left = fields.game ? asLeftHere(history.state?.id) : undefined;
    const match = this.#checked(left?.match ?? (fields.game ? fields : (latest?.match ?? {})));
    this.#show(left ? { ...left, match } : gameWith(match));
    return match.game;
  }

  /** Each kind of game goes on where it was left. @param {string} game @param {string} [model] */
  pick(game, model) {
    const left = savedGames().find(({ match }) => match.game === game)?.match;
    const match = left?.moves || left?.position ? left : { game, human: this.#game?.match.human };
    go("play", model ? { ...match, model } : match);
  }

  /** The latest game with a move in it, for a review. */
  get latestRecord() {
    const game = savedGames().find(({ match }) => match.moves);
    return game && this.#recordOf(game);
  }

  /** A link may come from another server, so what this one lacks is dropped.
   * @param {Fields} fields @returns {Match} */
  #checked({ game = this.#offer.firstGame, first, position, next, moves, ...opponent }) {
    statesOf({ game, first, position, next, moves });
    if (!this.#offer.plays(game))
      throw new Error(`This server has no opponent for ${nameOf(game)}.`);
    const level = opponent.level ?? savedGames()[0]?.match.level ?? USUAL_LEVEL;
    if (!/^[1-5]$/.test(level)) throw new Error("A level is a number from 1 to 5.");
    const model = this.#offer.modelFor(game, opponent.model);
    return {
      ...{ game, first, position, next, level, human: opponent.human === "O" ? "O" : "X" },
      model: model?.name === opponent.model ? opponent.model : undefined,
      engine: this.#offer.enginesFor(model).find((engine) => engine === opponent.engine),
      moves,
    };
  }

  /** @param {Match} match */
  #opponentIn({ game, model: name, engine: chosen }) {
    const model = this.#offer.modelFor(game, name);
    const engines = this.#offer.enginesFor(model);
    return { model, engines, engine: engines.find((each) => each === chosen) ?? engines[0] };
  }

  /** @param {SavedGame} game */
  #show(game) {
    const { match } = game;
    const { model, engines, engine } = this.#opponentIn(match);
    const { level, human } = match;
    // With no default among a game's models, a call has to name one.
    const name = match.model ?? (model?.isDefault ? undefined : model?.name);
    const board = Object.assign(boardFor(match), { level, human, engine, model: name });
    board.moveList = true;
    this.#desk.lay(board);
    this.#desk.display.dress(board, kindOf(match.game).size, {
      evaluation: this.#offer.judges(match.game, model) ? undefined : false,
      heatMap: model ? undefined : false,
    });
    board.addEventListener("position", ({ detail }) => this.#follow(detail));
    this.#fields.engine.replaceChildren(
      ...engines.map(
        (each, rank) =>
          new Option(
            ENGINES[each] + (rank || engines.length === 1 ? "" : " (best)"),
            rank ? each : "",
          ),
      ),
    );
    for (const [key, field] of Object.entries(this.#fields)) {
      field.value = Reflect.get(match, key) ?? "";
      if (field.selectedIndex < 0) field.selectedIndex = 0;
    }
    this.#keep(game);
  }

  /** @param {Shown} shown */
  #follow(shown) {
    const game = this.#game;
    if (!game) return;
    const match = { ...game.match, moves: setupShown(shown, shown.allMoves).moves };
    const before = statesOf(game.match).at(-1)?.moves ?? [];
    const parting = before.findIndex((move, ply) => move !== shown.allMoves[ply]);
    const dropped = parting < 0 ? 0 : before.length - parting;
    const added = shown.allMoves.length - (before.length - dropped);
    // Dropping more than a take-back does makes it another game, and leaves this one saved.
    if (dropped > MOVES_TAKEN_BACK) return this.#keep(gameWith(match));
    // Moves that were dropped have come back.
    if (added > 1) return this.#keep(gameWith(match, game));
    if (dropped || added) this.#keep({ ...game, match, date: before.length ? game.date : today() });
  }

  /** @param {SavedGame} game */
  #keep(game) {
    const { id, date, match } = (this.#game = save(game));
    keep("play", match, { id });
    const name = `${match.game}-${date}.atn`;
    const papers = {
      file: () => ({ name, text: this.#fileOf(game) }),
      record: () => this.#recordOf(game),
    };
    this.#desk.offer(match.moves ? papers : {});
    this.#listGames();
  }

  /** The players have the names by which `tictactoe play --resume` knows them. @param {SavedGame} game */
  #fileOf(game) {
    const { engine, model } = this.#opponentIn(game.match);
    const about = { Model: engine === "search" ? undefined : model?.name, Level: game.match.level };
    return atnWith(game, "human", engine === "search" ? "minimax" : engine, about);
  }

  /** @param {SavedGame} game */
  #recordOf(game) {
    return atnWith(game, "You", `Level ${game.match.level}`);
  }

  /** @param {Partial<Match>} changes that the board takes in mid-game */
  #retune(changes) {
    if (!this.#game) return;
    const match = { ...this.#game.match, ...changes };
    this.#keep({ ...this.#game, match });
    const { engine } = this.#opponentIn(match);
    Object.assign(this.#desk.board ?? {}, { level: match.level, engine });
  }

  /** The sides are swapped in a game under way. Otherwise another begins. @param {string} human */
  #changeSide(human) {
    if (!this.#game) return;
    const { match } = this.#game;
    const states = statesOf(match);
    const hasPlayed = states.slice(0, -1).some((state) => state.player === match.human);
    const isOver = states.at(-1)?.status !== "IN_PROGRESS";
    const changed = { ...match, human, moves: hasPlayed && !isOver ? match.moves : undefined };
    this.#show(isOver ? gameWith(changed) : { ...this.#game, match: changed });
  }

  /** @param {string} name */
  #changeModel(name) {
    if (!this.#game) return;
    const model = this.#offer.models.find((each) => each.name === name);
    const { match } = this.#game;
    if (model && gameOfModel(model) !== match.game) return this.pick(gameOfModel(model), name);
    this.#show({ ...this.#game, match: this.#checked({ ...match, model: model?.name }) });
  }

  #listGames() {
    if (!byId("recent").open) return;
    const games = savedGames().filter(({ match }) => match.moves && this.#offer.plays(match.game));
    const items = games.map(({ id, date, match }) => {
      const count = match.moves?.match(/\d+|pass/g)?.length;
      const words = `${nameOf(match.game)}: ${count} ${count === 1 ? "move" : "moves"}, ${date}`;
      const current = { "aria-current": String(id === this.#game?.id) };
      return make(
        "li",
        {},
        button(current, words, () => {
          go("play", match);
          byId("recent-games").querySelector("button").focus({ preventScroll: true });
        }),
      );
    });
    byId("recent-games").replaceChildren(...items);
  }
}

/**
 * @param {SavedGame} game @param {string} nameless the person, if they gave no name
 * @param {string} opponent @param {Fields} [about]
 */
function atnWith({ date, match }, nameless, opponent, about) {
  const person = forGood.read("name", "") || nameless;
  const [PlayerX, PlayerO] = match.human === "X" ? [person, opponent] : [opponent, person];
  return atnOf(statesOf(match), { PlayerX, PlayerO, Date: date, ...about });
}

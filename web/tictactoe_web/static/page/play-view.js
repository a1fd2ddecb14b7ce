// A game against the engine: who the opponent is, and keeping the game.
import { readTimeControl } from "../component/clock.js";
import { allowsSwap2 } from "../component/swap2.js";
import { go, keep } from "./address.js";
import { atnOf } from "./files.js";
import { GameList } from "./game-list.js";
import { kindOf, nameOf } from "./games.js";
import { byId } from "./lookup.js";
import { gameOfModel } from "./offer.js";
import { save, savedGame, savedGames, savedGameWith, squaresOf, today } from "./saved-games.js";
import { boardFor, setupShown, statesOf, statusOf } from "./setup.js";
import { forGood, forThisTab, forThisTabFirst } from "./storage.js";

/** @import { Fields } from "./address.js" */
/** @import { Desk } from "./desk.js" */
/** @import { Offer } from "./offer.js" */
/** @import { Match } from "./saved-games.js" */
/** @import { Shown } from "./setup.js" */

/** @typedef {{ match: Match, id?: string }} Table a game on the board, and the saved one that it is part of */

const USUAL_LEVEL = "3";
const OPENERS = ["person", "engine"];
const ENGINES = {
  guided: "Guided search",
  search: "Plain search",
  policy: "The model alone",
};

export class PlayView {
  /** @type {Table} */
  #table = { match: { game: "", level: USUAL_LEVEL } };
  #fields = {
    ...{ level: byId("opponent").elements.level, human: byId("opponent").elements.human },
    ...{ model: byId("engines").elements.model, engine: byId("engines").elements.engine },
    clock: byId("opponent").elements.clock,
  };
  #list = new GameList(({ match, id }) => go("play", match, { id, isAsGiven: true }));
  #desk;
  #offer;

  /** @param {Desk} desk @param {Offer} offer */
  constructor(desk, offer) {
    this.#desk = desk;
    this.#offer = offer;
    const { level, human, model, engine, clock } = this.#fields;
    model.append(
      new Option("The game's own", ""),
      ...offer.models.map(({ name }) => new Option(name, name)),
    );
    level.addEventListener("change", () => this.#retune({ level: level.value }));
    engine.addEventListener("change", () => this.#retune({ engine: engine.value }));
    human.addEventListener("change", () => this.#changeSide(human.value));
    model.addEventListener("change", () => this.#changeModel(model.value));
    clock.addEventListener("change", () => this.#begin({ clock: clock.value }));
    const name = byId("player-name");
    name.value = forGood.read("name", "");
    name.addEventListener("input", () => forGood.write("name", name.value.trim()));
  }

  /** @param {Fields} fields @returns {string} the game's id */
  open(fields) {
    const { match, id } = this.#tableFor(fields);
    const checked = this.#checked(match);
    this.#show({ match: checked, id: id ?? savedGameWith(checked)?.id });
    if (!id) this.#keep(checked, true);
    return checked.game;
  }

  /** Each kind of game goes on where it was left. @param {string} game @param {string} [model] */
  pick(game, model) {
    const { level, human, clock, swap2 } = this.#table.match;
    const left = leftOf(game);
    const isBegun = left?.match.moves || left?.match.position;
    const { match, id } =
      left && isBegun
        ? left
        : { match: { game, level, human: swap2 ? undefined : human, clock, swap2 }, id: undefined };
    go("play", model ? { ...match, model } : match, { id, isAsGiven: true });
  }

  /** The id of the kind of game that was played last. */
  get latestGame() {
    const game = forThisTabFirst.read("latest", savedGames()[0]?.match.game);
    return game && this.#offer.plays(game) ? game : this.#offer.firstGame;
  }

  /** The latest game with a move in it, for a review. */
  get latestRecord() {
    const [game] = savedGames();
    return game && recordOf(game);
  }

  /** @param {Fields} fields @returns {{ match: Fields, id?: string }} */
  #tableFor(fields) {
    const { id, isAsGiven } = history.state ?? {};
    if (!fields.game) return leftOf(this.latestGame) ?? { match: { game: this.latestGame } };
    if (isAsGiven) return { match: fields, id };
    // An earlier step of this tab's history has its game as it was then.
    const here = forThisTab.read(
      `table.${fields.game}`,
      /** @type {Table | undefined} */ (undefined),
    );
    if (id) return here && here.id === id ? here : { match: fields, id };
    return gameUnderWay(this.#checked(fields)) ?? { match: fields };
  }

  /** A link may come from another server, so what this one lacks is dropped.
   * @param {Fields} fields @returns {Match} */
  #checked({
    game = this.#offer.firstGame,
    first,
    position,
    next,
    moves,
    clock,
    left,
    ...players
  }) {
    statesOf({ game, first, position, next, moves });
    readTimeControl(clock, left);
    if (!this.#offer.plays(game))
      throw new Error(`This server has no opponent for ${nameOf(game)}.`);
    const level = players.level ?? leftOf(this.latestGame)?.match.level ?? USUAL_LEVEL;
    if (!/^[1-5]$/.test(level)) throw new Error("A level is a number from 1 to 5.");
    const model = this.#offer.modelFor(game, players.model);
    const swap2 = OPENERS.find(
      (each) => each === players.swap2 && this.#hasSwap2({ game, position, next }),
    );
    const human = ["X", "O"].find((each) => each === players.human) ?? (swap2 ? undefined : "X");
    return {
      ...{ game, first, position, next, level, human, swap2 },
      model: model?.name === players.model ? players.model : undefined,
      engine: this.#offer.enginesFor(model).find((engine) => engine === players.engine),
      ...(clock && { clock: clock.trim().replace(/[\s+]+/, "+"), left }),
      moves,
    };
  }

  /** @param {Omit<Match, "level">} match */
  #hasSwap2({ game, position, next }) {
    return this.#offer.hasSearch && allowsSwap2(kindOf(game)) && !position && !next;
  }

  /** @param {Match} match */
  #opponentIn({ game, model: name, engine: chosen }) {
    const model = this.#offer.modelFor(game, name);
    const engines = this.#offer.enginesFor(model);
    return { model, engines, engine: engines.find((each) => each === chosen) ?? engines[0] };
  }

  /** @param {Table} table */
  #show(table) {
    const { match } = (this.#table = table);
    const { model, engines, engine } = this.#opponentIn(match);
    const { level, human, swap2, clock, left: timeLeft } = match;
    // With no default among a game's models, a call has to name one.
    const name = match.model ?? (model?.isDefault ? undefined : model?.name);
    const board = Object.assign(boardFor(match), { level, human, engine, model: name });
    this.#desk.lay(Object.assign(board, { swap2, clock, timeLeft, moveList: true }));
    this.#desk.display.dress(board, kindOf(match.game).size, {
      evaluation: this.#offer.judges(match.game, model) ? undefined : false,
      heatMap: model ? undefined : false,
    });
    board.addEventListener("position", ({ detail }) => this.#follow(detail));
    board.addEventListener("tick", ({ detail: { timeLeft } }) => {
      this.#table.match = { ...this.#table.match, left: `${timeLeft.X},${timeLeft.O}` };
      forThisTabFirst.write(`table.${match.game}`, this.#table);
    });
    this.#fill(match, engines);
    this.#keep(match);
  }

  /** @param {Match} match @param {(keyof ENGINES)[]} engines the strongest first */
  #fill(match, engines) {
    const { engine, human, clock } = this.#fields;
    const nameAt = (/** @type {number} */ rank) =>
      ENGINES[engines[rank]] + (rank || engines.length === 1 ? "" : " (best)");
    engine.replaceChildren(
      ...engines.map((each, rank) => new Option(nameAt(rank), rank ? each : "")),
    );
    for (const option of human.querySelectorAll(".swap2"))
      option.hidden = option.disabled = !this.#hasSwap2(match);
    if (match.clock && ![...clock.options].some(({ value }) => value === match.clock))
      clock.append(new Option(match.clock, match.clock));
    const values = { ...match, human: match.swap2 ?? match.human };
    for (const [key, field] of Object.entries(this.#fields)) {
      field.value = Reflect.get(values, key) ?? "";
      if (field.selectedIndex < 0) field.selectedIndex = 0;
    }
  }

  /** @param {Shown} shown */
  #follow(shown) {
    const { match: before } = this.#table;
    const { human, timeLeft } = shown;
    const match = { ...before, human, moves: setupShown(shown, shown.allMoves).moves };
    const hasMoved = match.moves !== squaresOf(before).join("") || human !== before.human;
    // Browsers ration changes of the address, so the times go into it only with a move, or the flag.
    if (timeLeft && (hasMoved || !timeLeft.X || !timeLeft.O))
      match.left = `${timeLeft.X},${timeLeft.O}`;
    if (hasMoved || match.left !== before.left) this.#keep(match, true);
  }

  /** @param {Match} match @param {boolean} isPlay whether it comes of moves, and not of settings */
  #keep(match, isPlay = false) {
    const hasPlayed = () =>
      statesOf(match)
        .slice(0, -1)
        .some(({ player }) => player === match.human);
    const id = isPlay && hasPlayed() ? save(match, this.#table.id) : this.#table.id;
    this.#table = { match, id };
    forThisTabFirst.write(`table.${match.game}`, this.#table);
    forThisTabFirst.write("latest", match.game);
    keep("play", match, { id });
    const game = { match, date: savedGame(id)?.date ?? today() };
    const papers = {
      file: () => ({ name: `${match.game}-${game.date}.atn`, text: this.#fileOf(game) }),
      record: () => recordOf(game),
    };
    this.#desk.offer(match.moves ? papers : {});
    this.#list.show(id);
  }

  /** The players have the names by which `tictactoe play --resume` knows them.
   * @param {{ match: Match, date: string }} game */
  #fileOf(game) {
    const { engine, model } = this.#opponentIn(game.match);
    const about = { Model: engine === "search" ? undefined : model?.name, Level: game.match.level };
    return atnWith(game, "human", engine === "search" ? "minimax" : engine, about);
  }

  /** @param {Partial<Match>} changes that the board takes in mid-game */
  #retune(changes) {
    const match = { ...this.#table.match, ...changes };
    this.#keep(match);
    const { engine } = this.#opponentIn(match);
    Object.assign(this.#desk.board ?? {}, { level: match.level, engine });
  }

  /** @param {Fields} changes with which a new game begins */
  #begin(changes) {
    const { match } = this.#table;
    const anew = {
      ...match,
      moves: undefined,
      left: undefined,
      human: match.swap2 ? undefined : match.human,
    };
    go("play", { ...anew, ...changes }, { isAsGiven: true });
  }

  /** The sides are swapped in a game under way. Otherwise another begins. @param {string} choice */
  #changeSide(choice) {
    const { match, id } = this.#table;
    if (OPENERS.includes(choice)) return this.#begin({ swap2: choice, human: undefined });
    const hasPlayed = statesOf(match)
      .slice(0, -1)
      .some(({ player }) => player === match.human);
    const goesOn = hasPlayed && !match.swap2 && statusOf(match) === "IN_PROGRESS";
    if (goesOn) this.#show({ match: { ...match, human: choice }, id });
    else this.#begin({ swap2: undefined, human: choice });
  }

  /** @param {string} name */
  #changeModel(name) {
    const model = this.#offer.models.find((each) => each.name === name);
    const { match, id } = this.#table;
    if (model && gameOfModel(model) !== match.game) return this.pick(gameOfModel(model), name);
    this.#show({ match: this.#checked({ ...match, model: model?.name }), id });
  }
}

/** @param {string} game @returns {Table | undefined} that kind of game, as it was left */
function leftOf(game) {
  const left = forThisTabFirst.read(`table.${game}`, /** @type {Table | undefined} */ (undefined));
  return left ?? savedGames().find(({ match }) => match.game === game);
}

/** An address with no move, such as a bookmark, stands for the game under way from its start.
 * @param {Match} address */
function gameUnderWay(address) {
  const left = leftOf(address.game);
  if (address.moves || !left?.match.moves || statusOf(left.match) !== "IN_PROGRESS")
    return undefined;
  const start = /** @type {const} */ (["first", "position", "next"]);
  return start.every((key) => left.match[key] === address[key]) ? left : undefined;
}

/** @param {{ match: Match, date: string }} game */
const recordOf = (game) => atnWith(game, "You", `Level ${game.match.level}`);

/**
 * @param {{ match: Match, date: string }} game @param {string} nameless the person, if they gave no name
 * @param {string} opponent @param {Fields} [about]
 */
function atnWith({ date, match }, nameless, opponent, about) {
  const person = forGood.read("name", "") || nameless;
  const [PlayerX, PlayerO] = match.human === "O" ? [opponent, person] : [person, opponent];
  const [states, status] = [statesOf(match), statusOf(match)];
  const Termination = status === states.at(-1)?.status ? undefined : "time";
  return atnOf(states, { PlayerX, PlayerO, Date: date, ...about, Termination }, status);
}

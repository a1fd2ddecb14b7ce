// What this server can do, so that the page offers nothing else.
import { ruleIn } from "../component/contract.js";
import { idOf, kindOf, NAMES } from "./games.js";

/** @import { ModelInfo } from "../component/contract.js" */
/** @import { Service } from "../component/service.js" */

const FAVOURITES = ["15x15-k5", "8x8-k5"];

/** @param {ModelInfo} model */
export const gameOfModel = (model) =>
  idOf({ size: model.boardSize, winLength: model.winLength, rule: ruleIn(model) });

export class Offer {
  /** @param {Service} service @param {AbortSignal} signal */
  static async of(service, signal) {
    const { models, hasSearch } = await service.call("ListModels", {}, { signal });
    return new Offer(models, hasSearch);
  }

  /** @param {ModelInfo[]} models @param {boolean} hasSearch */
  constructor(models, hasSearch) {
    this.models = models.toSorted((a, b) => a.boardSize - b.boardSize);
    this.hasSearch = hasSearch;
    /** Those with a model. */
    this.games = [...new Set(this.models.map(gameOfModel))];
    this.otherGames = this.games.filter((game) => !NAMES[game]);
    this.firstGame = [...FAVOURITES, ...this.games].find((game) => this.plays(game)) ?? "3x3-k3";
    this.firstOtherGame = [...FAVOURITES, ...this.games].find(
      (game) => !NAMES[game] && this.plays(game),
    );
  }

  /** @param {string} game */
  plays(game) {
    return this.hasSearch || this.games.includes(game);
  }

  /** @param {string} game @param {string} [name] @returns the named one, or the game's default */
  modelFor(game, name) {
    const models = this.models.filter((model) => gameOfModel(model) === game);
    const named = models.find((model) => model.name === name);
    return named ?? models.find(({ isDefault }) => isDefault) ?? models.at(0);
  }

  /** @param {ModelInfo} [model] @returns {("guided" | "search" | "policy")[]} the strongest first */
  enginesFor(model) {
    if (!this.hasSearch) return ["policy"];
    if (!model) return ["search"];
    return model.hasPatterns ? ["guided", "search", "policy"] : ["search", "guided", "policy"];
  }

  /** Whether anything can say who is winning. @param {string} game @param {ModelInfo} [model] */
  judges(game, model) {
    const { size, winLength } = kindOf(game);
    return this.hasSearch || Boolean(model?.hasValue) || (size === 3 && winLength === 3);
  }
}

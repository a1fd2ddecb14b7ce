// Games and positions, to and from the contract's JSON.
import { PASS, stateOf } from "./rules.js";

/** @import { Game, Player, Rule, State } from "./rules.js" */

/**
 * @typedef {object} ModelInfo
 * @property {string} name
 * @property {number} boardSize
 * @property {number} winLength
 * @property {string} [rule]
 * @property {boolean} isDefault
 * @property {boolean} hasValue
 * @property {boolean} hasPatterns
 *
 * @typedef {object} MoveAnalysis
 * @property {number} move
 * @property {string} outcome
 * @property {number} score
 * @property {number} [maxPlies]
 * @property {number} [sameAs]
 * @property {boolean} isSearched
 * @property {number[]} principalVariation
 *
 * @typedef {object} ReviewedMove
 * @property {number} move
 * @property {string} player
 * @property {string} suffix
 * @property {string} comment
 * @property {string} outcome
 * @property {number[]} bestMoves
 * @property {string} [judgement]
 * @property {boolean} isMissedWin
 * @property {number} xExpectedScore
 *
 * @typedef {object} Standing who is winning
 * @property {number} score X's expected one
 * @property {number} [plies] within which a proven win comes
 */

const MOST_LAST_MOVES = 16;

/** @param {State} state @returns {object} the contract's Position */
export function toPosition({ game, cells, moves, player, isSetUp }) {
  return {
    cells,
    lastMoves: moves.slice(moves.lastIndexOf(PASS) + 1).slice(-MOST_LAST_MOVES),
    winLength: game.winLength,
    rule: ruleName(game.rule),
    firstPlayer: `PLAYER_${game.firstPlayer}`,
    nextPlayer: isSetUp ? `PLAYER_${player}` : undefined,
  };
}

/** @param {any} position the contract's @returns {State} */
export function stateIn(position) {
  const nextPlayer = /^PLAYER_([XO])$/.exec(position.nextPlayer ?? "")?.[1];
  return stateOf(gameIn(position), position.cells, /** @type {Player | undefined} */ (nextPlayer));
}

/** @param {{ moves: ReviewedMove[] }} review the contract's, in which a pass has no `move` */
export const movesIn = ({ moves }) => moves.map((each) => ({ ...each, move: each.move ?? PASS }));

/** @param {Rule} rule @returns {string} as the contract names it */
export function ruleName(rule) {
  return `RULE_${rule.toUpperCase()}`;
}

/** @param {{ rule?: string }} message a Position or a ModelInfo */
export function ruleIn({ rule = "RULE_FREESTYLE" }) {
  return /** @type {Rule} */ (rule.replace("RULE_", "").toLowerCase());
}

/** @param {any} position the contract's @returns {Game} */
function gameIn(position) {
  const { cells, winLength, firstPlayer } = position;
  return {
    size: Math.sqrt(cells.length),
    winLength,
    rule: ruleIn(position),
    firstPlayer: firstPlayer.replace("PLAYER_", ""),
  };
}

/** @param {any} answer an analysis, or a model's scores @returns {Standing} */
export function standingIn({ xExpectedScore, outcome, moves }) {
  const isDecided = ["OUTCOME_WIN", "OUTCOME_LOSS"].includes(outcome);
  return { score: xExpectedScore, plies: isDecided ? moves[0]?.maxPlies : undefined };
}

/** @param {ReviewedMove} move @returns {string} inaccuracy, mistake, blunder or nothing */
export function slipOf({ judgement = "" }) {
  return judgement.replace(/JUDGEMENT_(UNSPECIFIED)?/, "").toLowerCase();
}

/**
 * The rank of a move that was neither searched nor proven says nothing for it. Mirror images go too.
 * @param {MoveAnalysis[]} moves best first
 */
export function judged(moves) {
  const known = moves
    .filter(({ isSearched, outcome }) => isSearched || outcome === "OUTCOME_WIN")
    .filter(({ sameAs }) => sameAs === undefined);
  return known.length ? known : moves.slice(0, 1);
}

// A finished review, and the parts that show what it found.
import { movesIn, slipOf, stateIn } from "./contract.js";
import { arrange, button, enable, make, setText } from "./dom.js";
import { play, squareName } from "./rules.js";
import { ScoreGraph } from "./score-graph.js";

/** @import { Sides } from "./appearance.js" */
/** @import { Note } from "./board.js" */
/** @import { ReviewedMove } from "./contract.js" */
/** @import { Player } from "./rules.js" */
/** @import { Timeline } from "./timeline.js" */

const SLIPS = { inaccuracy: "Inaccuracies", mistake: "Mistakes", blunder: "Blunders" };
const MISSED_WIN = "missed-win";
/** @type {Player[]} */
const PLAYERS = ["X", "O"];
/** @type {Record<string, Player | undefined>} */
const LOSERS = { "1-0": "O", "0-1": "X" };
const MOST_BETTER_MOVES = 3;
const ENGINES_ADVICE = /(?:Better:|The engine prefers)(?: [XO][a-t]\d+[,.])+$/;

export class Review {
  /** @type {ReviewedMove[]} */
  moves;
  #response;
  #timeline;
  #onTry;
  #comment = make("p", { class: "comment", "aria-live": "polite", dir: "auto" });
  #verdict = make("div", { class: "verdict" });
  #try = button({ class: "try" }, "", () => this.#onTry(this.betterMoves[0]));
  #turningPoint = button({ class: "turning-point" }, "Show where the game was lost", () =>
    this.#timeline.goTo(this.#losingIndex),
  );
  #names = PLAYERS.map((player) => make("th", { scope: "row", "data-side": player }));

  /** @param {any} response the contract's @param {Timeline} timeline @param {(cell: number) => void} onTry */
  constructor(response, timeline, onTry) {
    this.#response = response;
    this.#timeline = timeline;
    this.#onTry = onTry;
    this.moves = movesIn(response);
    /** @type {string} */
    this.result = response.result;
    this.states = [stateIn(response.start)];
    this.game = this.states[0].game;
    for (const { move } of this.moves)
      this.states.push(play(this.states[this.states.length - 1], move));
    /** @type {number[]} X's, of each state */
    this.scores = [response, ...this.moves].map(({ xExpectedScore }) => xExpectedScore ?? 0.5);
    this.graph = new ScoreGraph(this.scores, this.moves.map(slipOf), (at) => timeline.goTo(at));
    this.tally = this.#buildTally();
    this.warnings = warningList(response);
    this.headers = headerList(response.headers);
  }

  /** What the player had in place of the move on show, if that was a slip or let a win go. */
  get betterMoves() {
    const shown = this.moves[this.#timeline.index - 1];
    if (!shown || !(slipOf(shown) || ENGINES_ADVICE.test(shown.comment))) return [];
    return shown.bestMoves.filter((move) => move !== shown.move).slice(0, MOST_BETTER_MOVES);
  }

  get notes() {
    /** @type {Map<number, Note>} */
    const notes = new Map();
    const shown = this.moves[this.#timeline.index - 1];
    const slip = shown && slipOf(shown);
    if (slip) notes.set(shown.move, { kind: `slip ${slip}`, words: slip });
    for (const cell of this.betterMoves)
      notes.set(cell, { kind: "better", words: "a better move" });
    return notes;
  }

  /** @param {Sides} sides */
  drawVerdict(sides) {
    const { index, isAtEnd } = this.#timeline;
    const [shown, [better]] = [this.moves[index - 1], this.betterMoves];
    const opening = this.#response.comment || "Step forward, or pick a move.";
    setText(this.#comment, shown ? verdictOn(shown, sides) : opening);
    this.#verdict.className = `verdict ${shown ? slipOf(shown) : ""}`.trim();
    if (better !== undefined) setText(this.#try, `Try ${squareName(this.game, better)}`);
    const pointsBack = isAtEnd && this.#losingIndex > 0 && this.#turningPoint;
    arrange(this.#verdict, [this.#comment, better === undefined ? pointsBack : this.#try]);
    return this.#verdict;
  }

  /** @param {Sides} sides */
  drawTally(sides) {
    /** @type {{ key: string, value: string }[]} */
    const headers = this.#response.headers;
    PLAYERS.forEach((player, row) => {
      const name = headers.find(({ key }) => key === `Player${player}`)?.value;
      setText(this.#names[row], name || sides[player]);
      this.#names[row].title = name ? `${sides[player]}: ${name}` : sides[player];
    });
    return this.tally;
  }

  /** The index of the board after the loser's last slip, or 0. */
  get #losingIndex() {
    const loser = `PLAYER_${LOSERS[this.result]}`;
    return this.moves.findLastIndex((move) => move.player === loser && slipOf(move)) + 1;
  }

  #buildTally() {
    const hasMissedWins = this.moves.some(({ isMissedWin }) => isMissedWin);
    const columns = { ...SLIPS, ...(hasMissedWins && { [MISSED_WIN]: "Missed wins" }) };
    const heads = Object.entries(columns).map(([slip, name]) =>
      make("th", { scope: "col", class: slip }, name),
    );
    const rows = PLAYERS.map((player, row) => {
      const counts = Object.keys(columns).map((slip) => make("td", {}, this.#count(player, slip)));
      return make("tr", {}, this.#names[row], ...counts);
    });
    const head = make("tr", {}, make("th", { scope: "col" }, "Player"), ...heads);
    return make("table", { class: "tally" }, make("thead", {}, head), make("tbody", {}, ...rows));
  }

  /** A count, which goes to each of its slips in turn. @param {Player} player @param {string} slip */
  #count(player, slip) {
    const counts = (/** @type {ReviewedMove} */ move) =>
      slip === MISSED_WIN ? move.isMissedWin : slipOf(move) === slip;
    const places = this.moves.flatMap((move, ply) =>
      move.player === `PLAYER_${player}` && counts(move) ? ply + 1 : [],
    );
    const element = button(
      { class: slip, title: `Show the next ${slip.replace("-", " ")}` },
      `${places.length}`,
      () => this.#timeline.goTo(places.find((place) => place > this.#timeline.index) ?? places[0]),
    );
    enable(element, places.length > 0);
    if (!places.length) element.tabIndex = -1;
    return element;
  }
}

/** @param {ReviewedMove} move @param {Sides} sides */
function verdictOn({ move, player, comment, bestMoves, outcome }, sides) {
  // Among stones, the engine's "Xh8" is just "h8".
  if (comment && sides.black)
    return comment.replace(ENGINES_ADVICE, (advice) => advice.replace(/ [XO]/g, " "));
  if (comment) return comment;
  const name = player === "PLAYER_X" ? sides.X : sides.O;
  if (outcome === "OUTCOME_LOSS") return `${name} was already lost.`;
  if (outcome === "OUTCOME_WIN") return "A winning move.";
  return bestMoves.includes(move) ? "The engine's choice too." : "The engine finds no fault here.";
}

/** @param {{ warnings: { line: number, column: number, message: string }[] }} response */
function warningList({ warnings }) {
  const items = warnings.map(({ line, column, message }) =>
    make("li", {}, `Line ${line}, column ${column}: ${message}`),
  );
  return (
    items.length > 0 &&
    make("ul", { class: "warnings", "aria-label": "Warnings", tabindex: "0" }, ...items)
  );
}

/** @param {{ key: string, value: string }[]} headers */
function headerList(headers) {
  const list = make("dl", { class: "headers" });
  for (const { key, value } of headers)
    list.append(make("dt", {}, key), make("dd", {}, make("bdi", {}, value)));
  return headers.length > 0 && list;
}

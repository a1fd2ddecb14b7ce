// The engine's best lines for one board, as they deepen: listed, and drawn on the board.
import { judged, standingIn, toPosition } from "./contract.js";
import { arrange, button, group, make, setText } from "./dom.js";
import { SCORES, squareName } from "./rules.js";

/** @import { Sides } from "./appearance.js" */
/** @import { Note } from "./board.js" */
/** @import { MoveAnalysis, Standing } from "./contract.js" */
/** @import { Mode } from "./mode.js" */
/** @import { State } from "./rules.js" */
/** @import { Settings } from "./settings.js" */

const LINES = 3;
const MOVES_DRAWN = 7;
// The deadline ends the search. A limit on time would be refused by a server that allows less.
const SEARCH = { lines: LINES, omitUnsearched: true, limits: { maxNodes: 1e9 } };
const DEADLINE_MS = 20_000;

/** @type {Record<string, string | undefined>} */
const PROVEN = { OUTCOME_WIN: "Win", OUTCOME_DRAW: "Draw", OUTCOME_LOSS: "Loss" };
const COMPACT = new Intl.NumberFormat("en", { notation: "compact" });

export class BestLines {
  #effort = make("p", { class: "effort" });
  #element = group({ class: "lines", "aria-label": "Best lines" });
  #rows = Array.from({ length: LINES }, (_, rank) => this.#row(rank));
  /** @type {State | undefined} */
  #state;
  /** @type {any} the contract's latest AnalyzeResponse */
  #analysis;
  /** @type {number | undefined} the rank of the line under the pointer or the focus */
  #pointedAt;
  #mode;

  /** The search is the mode's own task, so that its status line tells of a failure. @param {Mode} mode */
  constructor(mode) {
    this.#mode = mode;
  }

  /** @param {State} state @param {Settings} settings */
  follow(state, { model, engine }, isPaused = false) {
    const { task, service } = this.#mode;
    if (state !== this.#state) this.#analysis = this.#pointedAt = undefined;
    this.#state = state;
    task.cancel();
    if (isPaused || state.status !== "IN_PROGRESS") return;
    const position = toPosition(state);
    const request = { position, model, engine: searchEngine(engine), ...SEARCH };
    /** @param {any} analysis */
    const onProgress = (analysis) => {
      this.#analysis = analysis;
      this.#mode.render();
    };
    task.run((signal) =>
      service.call("StreamAnalysis", request, { signal, timeoutMs: DEADLINE_MS, onProgress }),
    );
  }

  /** @returns {Standing | undefined} */
  get standing() {
    const status = this.#state?.status ?? "IN_PROGRESS";
    if (status !== "IN_PROGRESS") return { score: SCORES[status] };
    return this.#analysis && standingIn(this.#analysis);
  }

  /** The first move of each line, and how the best goes on; or all of one line alone. */
  get notes() {
    /** @type {Map<number, Note>} */
    const notes = new Map();
    const chosen = this.#lines[this.#pointedAt ?? -1];
    const shown = chosen ? [chosen] : this.#lines;
    if (!this.#state || !shown.length) return notes;
    const isX = this.#state.player === "X";
    movesOf(shown[0])
      .slice(0, chosen ? Infinity : MOVES_DRAWN)
      .forEach((cell, ply) => {
        const [side, label] = /** @type {const} */ ([isX === !(ply % 2) ? "X" : "O", `${ply + 1}`]);
        notes.set(cell, { kind: "foreseen", side, label, words: `move ${label} of the line` });
      });
    shown.forEach((line, rank) => {
      const [kind, label] = [rank ? "candidate" : "candidate best", worthOf(line)];
      notes.set(line.move, { kind, label, words: `a best move: ${label}` });
    });
    return notes;
  }

  /** @param {Sides} sides */
  draw(sides) {
    const state = this.#state;
    if (state?.status !== "IN_PROGRESS") return undefined;
    const { depth = 0, nodes = 0 } = this.#analysis ?? {};
    const { isPending, error } = this.#mode.task;
    const effort = `depth ${depth}, ${COMPACT.format(Number(nodes))} positions`;
    const ending = this.#analysis?.effort?.isCutShort ? ", cut short" : "";
    const goesOn = isPending && !error ? "…" : ending;
    setText(this.#effort, `For ${sides[state.player]}: ${effort}${goesOn}`);
    const rows = this.#lines.map((line, rank) => {
      const [worth, moves] = this.#rows[rank].children;
      const squares = movesOf(line).map((cell) => squareName(state.game, cell));
      setText(worth, endOf(line) ?? worthOf(line));
      setText(moves, ` ${squares.join(" ")}`);
      this.#rows[rank].title = `Play ${squares[0]}`;
      return this.#rows[rank];
    });
    arrange(this.#element, [this.#effort, ...rows]);
    return this.#element;
  }

  /** @returns {MoveAnalysis[]} */
  get #lines() {
    return judged(this.#analysis?.moves ?? []).slice(0, LINES);
  }

  /** @param {number} rank */
  #row(rank) {
    const row = button({ class: "line" }, "", () => this.#mode.pick(this.#lines[rank].move));
    row.append(make("b"), make("span"));
    const events = { pointerenter: rank, focus: rank, pointerleave: undefined, blur: undefined };
    for (const [type, pointedAt] of Object.entries(events)) {
      row.addEventListener(type, () => {
        this.#pointedAt = pointedAt;
        queueMicrotask(() => this.#mode.render()); // a render that removes the row also blurs it
      });
    }
    return row;
  }
}

/** A policy cannot search, so the server's strongest engine stands in. @param {string} [engine] */
export const searchEngine = (engine) => (engine === "ENGINE_POLICY" ? undefined : engine);

/** @param {MoveAnalysis} line */
const movesOf = ({ move, principalVariation }) =>
  principalVariation.length ? principalVariation : [move];

/** @param {MoveAnalysis} line */
const endOf = ({ outcome, maxPlies }) =>
  maxPlies ? `${outcome === "OUTCOME_WIN" ? "wins" : "loses"} in ${maxPlies}` : undefined;

/** For the side that moves. Only a proof is certain. @param {MoveAnalysis} line */
function worthOf({ outcome, score }) {
  return PROVEN[outcome] ?? `${Math.max(1, Math.min(Math.round(50 + 50 * score), 99))}%`;
}

// An analysis board: a person plays both sides, and the engine shows its best lines.
import { describe } from "./appearance.js";
import { isOn, textOf } from "./attributes.js";
import { BestLines } from "./best-lines.js";
import { BoardEditor } from "./board-editor.js";
import { control } from "./controls.js";
import { LiveMode } from "./live-mode.js";
import { playLines, writeLines } from "./notation.js";
import { Variations } from "./variations.js";

/** @import { State } from "./rules.js" */
/** @import { Settings } from "./settings.js" */

export class AnalysisMode extends LiveMode {
  #lines = new BestLines(this);
  #isPaused = false;
  #pause = control("pause", () => {
    this.#isPaused = !this.#isPaused;
    this.proceed();
  });
  #variations = new Variations(this.timeline, () => this.proceed());
  /** @type {BoardEditor | undefined} while a position is being set up */
  #editor;
  #edit = control("edit", () => {
    const onEnd = (/** @type {State | undefined} */ start) => this.#setUp(start);
    this.#editor = new BoardEditor(this.timeline.state, () => this.render(), onEnd);
    this.task.cancel();
    this.render();
  });

  /** @param {State} start @param {Settings} settings */
  begin(start, settings) {
    const lines = playLines(start, textOf(this.host, "variations") ?? "");
    super.begin(start, settings);
    const { moves } = this.timeline;
    this.timeline.reset(lines[0], 0, lines);
    for (const move of moves) this.timeline.branch(move);
    this.opening = this.timeline.states.slice(0, this.opening.length);
  }

  /** @param {number} cell */
  pick(cell) {
    const { moves, index } = this.timeline;
    if (this.#editor) this.#editor.paint(cell);
    else if (cell === moves[index]) this.step(1);
    else super.pick(cell);
  }

  /** @param {number} count */
  step(count) {
    if (!this.#editor) super.step(count);
  }

  /** @param {number} cell */
  addMove(cell) {
    this.offerToUndo();
    this.timeline.branch(cell);
  }

  dropLastTurn() {
    this.timeline.prune();
  }

  reopen() {
    this.#editor = undefined;
    super.reopen();
  }

  work() {
    const isIdle = this.#isPaused || Boolean(this.#editor);
    if (this.settings) this.#lines.follow(this.timeline.state, this.settings, isIdle);
  }

  emitPosition() {
    const { lines } = this.timeline;
    super.emitPosition({ variations: lines.length > 1 ? writeLines(lines) : undefined });
  }

  draw() {
    if (!this.settings) return { news: "Finding the game…" };
    const [{ state }, sides] = [this.timeline, this.sides];
    if (this.#editor) return this.#editor.draw(sides);
    const { takeBack, restart } = this.drawActions();
    this.#pause.setAttribute("aria-pressed", String(this.#isPaused));
    const notes = isOn(this.host, "heat-map") ? new Map(this.heatMap.notes) : this.#lines.notes;
    const excuse = this.task.isPending ? undefined : "The engine is paused.";
    return {
      news: describe(state, sides),
      offer: this.offer,
      state,
      overlay: { canPlay: () => true, notes },
      parts: [
        isOn(this.host, "evaluation") && this.bar.draw(this.#lines.standing, state, sides, excuse),
        this.timeline.draw(true, [takeBack, this.#pause, this.#edit, restart]),
        this.#variations.draw(),
        this.#lines.draw(sides),
        this.heatMap.draw(sides),
        this.list.draw(sides),
      ],
      isListed: true,
    };
  }

  /** @param {State} [start] none leaves the game as it was */
  #setUp(start) {
    this.#editor = undefined;
    if (start) {
      this.offerToUndo("Undo set-up");
      this.timeline.reset((this.opening = [start]));
    }
    this.proceed();
  }
}

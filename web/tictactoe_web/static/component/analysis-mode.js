// An analysis board: a person plays both sides, and the engine shows its best lines.
import { describe } from "./appearance.js";
import { isOn } from "./attributes.js";
import { BestLines } from "./best-lines.js";
import { control } from "./controls.js";
import { LiveMode } from "./live-mode.js";

export class AnalysisMode extends LiveMode {
  #lines = new BestLines(this);
  #isPaused = false;
  #pause = control("pause", () => {
    this.#isPaused = !this.#isPaused;
    this.proceed();
  });

  /** @param {number} cell */
  pick(cell) {
    const { moves, index } = this.timeline;
    if (cell === moves[index]) this.step(1);
    else super.pick(cell);
  }

  work() {
    if (this.settings) this.#lines.follow(this.timeline.state, this.settings, this.#isPaused);
  }

  draw() {
    if (!this.settings) return { news: "Finding the game…" };
    const [{ state }, sides] = [this.timeline, this.sides];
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
        isOn(this.host, "evaluation") && this.bar.draw(this.#lines.score, state, sides, excuse),
        this.timeline.draw(true, [takeBack, this.#pause, restart]),
        this.#lines.draw(sides),
        this.heatMap.draw(sides),
        this.list.draw(sides),
      ],
      isListed: true,
    };
  }
}

// The Swap2 opening. One player sets three stones. The other takes a colour, or sets two more and
// leaves that choice to the first.
import { arrange, button, group, setText } from "./dom.js";
import { opponentOf } from "./rules.js";

/** @import { Sides } from "./appearance.js" */
/** @import { Player, State } from "./rules.js" */

const [FIRST_STONES, ALL_STONES] = [3, 5];
const LEAST_WIN_LENGTH = 4;

/** @param {Pick<State["game"], "winLength">} game */
export const allowsSwap2 = ({ winLength }) => winLength >= LEAST_WIN_LENGTH;

export class Swap2 {
  /** @type {{ human: Player, stones: number } | undefined} the person's side, once it is chosen */
  settled;
  /** Whether the person has chosen to set two more stones. */
  isAdding = false;
  #element = group({ class: "choices", "aria-label": "Swap2" });
  #personOpens;
  #buttons;

  /**
   * @param {State[]} states of the game so far @param {boolean} personOpens
   * @param {Player | undefined} human the person's side, if this game has settled it
   * @param {(colour?: "first" | "second") => void} onChoice gets none for two more stones
   */
  constructor(states, personOpens, human, onChoice) {
    const [{ game, cells, isSetUp }, stones] = [states[0], states.length - 1];
    if (!allowsSwap2(game))
      throw new Error(`swap2 needs a win-length of ${LEAST_WIN_LENGTH} or more.`);
    if (isSetUp || cells.some(Boolean)) throw new Error("swap2 starts from an empty board.");
    if (stones > ALL_STONES || (human && stones >= FIRST_STONES))
      this.settled = { human: human ?? "X", stones: FIRST_STONES }; // when, the moves do not tell
    this.#personOpens = personOpens;
    this.#buttons = [
      button({}, "", () => onChoice("first")),
      button({}, "", () => onChoice("second")),
      button({}, "Add two more", () => onChoice()),
    ];
  }

  /** Until it is settled. @param {State} state @returns {"place" | "choose" | "wait"} the person's part */
  stepAt({ moves }) {
    const isOpeners = moves.length < FIRST_STONES || moves.length === ALL_STONES;
    const isChoice =
      moves.length === ALL_STONES || (moves.length === FIRST_STONES && !this.isAdding);
    if (isOpeners !== this.#personOpens) return "wait";
    return isChoice ? "choose" : "place";
  }

  /** @param {State} state @param {"first" | "second"} colour the person's */
  settle({ game, moves }, colour) {
    const human = colour === "first" ? game.firstPlayer : opponentOf(game.firstPlayer);
    this.settled = { human, stones: moves.length };
  }

  /** @param {State} state @param {Sides} sides */
  news(state, sides) {
    const left = (this.#personOpens ? FIRST_STONES : ALL_STONES) - state.moves.length;
    const rest = left > 1 ? `${left} more for both sides` : "one more";
    return {
      place: `Swap2: place ${rest}, now ${sides[state.player]}.`,
      choose: `Swap2: choose your side. ${sides[state.player]} moves next.`,
      wait: "Swap2: the engine is thinking…",
    }[this.stepAt(state)];
  }

  /** @param {State} state @param {Sides} sides */
  draw(state, sides) {
    if (this.settled || this.stepAt(state) !== "choose") return undefined;
    const [first, second, more] = this.#buttons;
    setText(first, `Play ${sides[state.game.firstPlayer]}`);
    setText(second, `Play ${sides[opponentOf(state.game.firstPlayer)]}`);
    arrange(this.#element, [first, second, state.moves.length === FIRST_STONES && more]);
    return this.#element;
  }
}

// The element's size and colours, and where the board and the panel stand.
const COLOURS = ["background", "cell", "text", "muted", "warning", "x", "o", "highlight"];

/** @param {string} black @param {string} white */
const stones = (black, white) => `
:in([data-black="${black}"]) { --${black}-fill: #3b3c44; --${white}-fill: #f4f2ec; }
:in([data-black="${black}"] [data-side="${black}"]) {
  --stone: radial-gradient(circle at 35% 28%, #6a6a72, #232327 42%, #09090b); --on-stone: #fff;
  --rim: var(--chosen-black-rim);
}
:in([data-black="${black}"] [data-side="${white}"]) {
  --stone: radial-gradient(circle at 35% 28%, #fff 20%, #eceae4 60%, #c5c2b9); --on-stone: #16161a;
  --rim: var(--chosen-white-rim);
}`;

export const FRAME = `
:where(tic-tac-toe) {
  display: flex; flex-direction: column; width: 100%; max-width: var(--ttt-size, 22rem); max-height: 100%;
}
:where(tic-tac-toe:has(.cell:nth-child(81))) { max-width: var(--ttt-size, 36rem); }
:where(tic-tac-toe:has(.live.listed)) { max-width: var(--ttt-size, 56rem); }
:where(tic-tac-toe:only-child) { min-height: 0; } /* among others, it would be the one to be crushed */
:where(tic-tac-toe[hidden]) { display: none; }
/* Where a parent shrinks to fit, this asks for the width, and the frame's text has no say. */
:where(tic-tac-toe)::before { content: ""; display: grid; grid-template-columns: minmax(0, 100rem); }
:in(.frame) {
  ${COLOURS.map((name) => `--${name}: var(--ttt-${name}, var(--chosen-${name}));`).join(" ")}
  --cell-text: var(--chosen-cell-text); --focus: var(--chosen-focus); --X-fill: var(--x); --O-fill: var(--o);
  --rule: color-mix(in srgb, var(--text) 16%, transparent);
  container: tic-tac-toe / inline-size; order: 1; display: flex; flex-direction: column; min-height: 0;
  padding: min(1rem, 5%) min(1rem, 1.5vw, 3%);
  border-radius: var(--ttt-radius, 1rem); background: var(--background); color: var(--text);
  box-shadow: inset 0 0 0 100vmax var(--chosen-veil); overflow-wrap: anywhere; text-align: start;
}
:in([data-side="X"]) { --side: var(--x); --lit-side: var(--chosen-lit-x); }
:in([data-side="O"]) { --side: var(--o); --lit-side: var(--chosen-lit-o); }
${stones("X", "O")}
${stones("O", "X")}

/* Where the height is short, the list and the board give way, and only then does it scroll. */
:in(.layout) {
  display: flex; flex-direction: column; gap: 0.5rem; min-height: 0; margin: -4px; padding: 4px;
  overflow: hidden auto; scrollbar-width: thin; outline: none;
}
:in(.panel) { display: contents; }
:in(.panel > *) { flex: none; }
:in(.panel > .moves:has(*)) { flex: 0 100 auto; min-height: 2rem; }
:in(.controls) { position: sticky; bottom: -4px; z-index: 2; }
:in(.status, .evaluation, .clocks, .choices, .warnings) { order: -1; }
:in(.stage) {
  width: 100%; max-width: var(--ttt-board-size, none); min-height: min(5rem, 100cqi); aspect-ratio: 1;
  align-self: center; justify-self: center;
}

@container tic-tac-toe (max-width: 15rem) {
  :in(.layout) { gap: 0.25rem; }
  :in(.controls span) { display: none; }
  :in(.controls > button) { height: 2rem; }
  :in(.status, .verdict) { flex-wrap: wrap; }
  :in(.status button, .verdict button) { max-width: 100%; }
}
@container tic-tac-toe (min-width: 40rem) {
  :in(.listed) {
    display: grid; gap: 1rem; justify-content: center;
    grid-template: minmax(0, 1fr) / minmax(0, var(--ttt-board-size, 1fr)) clamp(17rem, 31cqi, 21rem);
  }
  :in(.listed .stage) { max-height: 100%; }
  /* As high as the board, whatever it holds. */
  :in(.listed .panel) {
    display: flex; flex-direction: column; gap: 0.6rem; contain: size; overflow-y: auto;
    scrollbar-width: thin; padding: 0.25rem;
  }
  :in(.listed .moves) {
    flex: 1 1 0; display: grid; grid-template-columns: 1fr 1fr; align-content: start;
    min-height: 2.5rem; max-height: none; padding-top: 0.4rem; border-top: 1px solid var(--rule);
  }
  :in(.listed .move.second) { grid-column: 2; }
  :in(.listed .result) { grid-column: 1 / -1; text-align: center; }
  :in(.listed .headers) { max-height: 4.5em; overflow-y: auto; scrollbar-width: thin; }
  :in(.listed .controls) {
    order: 1; padding-block: 0.25rem; margin-bottom: -0.25rem;
    background: var(--background);
  }
  :in(.listed .controls > button) { flex: 1 1 22%; max-width: none; }
}

@media (prefers-reduced-motion: reduce) {
  :in(.cell), :in(.meter)::before { transition: none; }
  :in(.cell)::before { animation: none; }
}
@media (forced-colors: active) {
  :in([data-black] .stage, .meter, .graph), :in(.move, .tally th)::before { forced-color-adjust: none; }
  :in(.layout:not([data-black]) .cell:is([data-side], .forbidden))::before {
    forced-color-adjust: none; background: ButtonText;
  }
  :in(.winning, .hinted, .better, .aimed, [aria-current="step"], [aria-pressed="true"]) { border: 3px solid; }
}`;

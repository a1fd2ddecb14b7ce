// The board: marks in cells, or stones on a grid. A cell's ::before is its piece, and its ::after a label.
const MARKS = ".layout:not([data-black])";
const STONES = "[data-black]";
const CROSS = `polygon(
  4% 15%, 15% 4%, 50% 39%, 85% 4%, 96% 15%, 61% 50%, 96% 85%, 85% 96%, 50% 61%, 15% 96%, 4% 85%, 39% 50%
)`;

export const BOARD = `
:in(.stage) { container-type: size; user-select: none; -webkit-user-select: none; }
:in(.surface) {
  display: grid; grid-template: minmax(0, 1fr) var(--labels) / var(--labels) minmax(0, 1fr);
  width: 100cqmin; height: 100cqmin; margin: auto;
  --gap: calc(min(1.1rem, 6cqmin) / var(--size)); --unit: calc(95cqmin / var(--size)); --labels: 0px;
}
:in(.surface:has(.ranks)) { --labels: min(1.05rem, 0.55 * var(--unit)); }
:in(.board, .files) {
  grid-column: 2; display: grid; grid-template-columns: repeat(var(--size), minmax(0, 1fr));
  gap: var(--gap);
}
:in(.board, .ranks) { grid-row: 1; grid-auto-rows: minmax(0, 1fr); }
:in(.ranks) { display: grid; gap: var(--gap); }
:in(.ranks, .files) {
  place-items: center; color: var(--muted); font-size: min(0.75rem, 0.42 * var(--unit));
  line-height: 1; white-space: nowrap;
}
:in(.cell) {
  position: relative; min-width: 0; min-height: 0; margin: 0; padding: 0; border: 1px solid transparent;
  border-radius: 14%; background: var(--cell); color: var(--cell-text); font: inherit; font-size: 0;
  cursor: pointer; touch-action: manipulation; transition: background 0.15s;
  -webkit-tap-highlight-color: transparent;
}
:in(.cell)::before, :in(.cell)::after { position: absolute; pointer-events: none; }
:in(.cell)::after {
  inset: 0; display: grid; place-content: center; border-radius: 50%; white-space: nowrap;
  font-size: min(1.5rem, 0.42 * var(--unit)); font-weight: 600; line-height: 1; letter-spacing: -0.04em;
}
:in(.cell[data-label])::after { content: attr(data-label); }
:in(.cell[data-side], .aimed)::before { content: ""; }
:in(.cell:not([data-mark=""]))::before { animation: tic-tac-toe-appear 0.15s ease-out; }
@keyframes tic-tac-toe-appear { from { opacity: 0; transform: scale(0.6); } }
:in(.board[aria-busy="true"] .cell) { cursor: progress; }

:in(${MARKS} .cell[data-side]) { color: var(--side-here, var(--side)); }
:in(${MARKS} .cell)::before { inset: calc(24% - 0.7% * var(--size)); background: var(--side-here, var(--side)); }
:in(${MARKS} :is(.cell[data-side="X"], [data-side="X"] > .aimed:not([data-side])))::before { clip-path: ${CROSS}; }
:in(${MARKS} :is(.cell[data-side="O"], [data-side="O"] > .aimed:not([data-side])))::before {
  border-radius: 50%; mask: radial-gradient(closest-side, transparent calc(70% - 1px), black 70%);
}
:in(${MARKS} .cell[data-side])::after {
  place-content: start; padding: 4%; color: var(--cell-text); font-size: min(1rem, 0.3 * var(--unit));
}
:in(${MARKS} .last) { border-color: currentColor; }
:in(${MARKS} :is(.winning, .hinted)) {
  --side-here: var(--lit-side); --cell-text: var(--chosen-lit-text); background: var(--highlight);
}
:in(${MARKS} .winning) { border: 2px solid; }
:in(${MARKS} .hinted) { border: 2px dashed var(--cell-text); }
:in(${MARKS} .slip) { border: 3px solid var(--slip); }

:in(${STONES} .surface) {
  --gap: 0px; --focus: var(--chosen-aim); --wood: var(--ttt-board, var(--chosen-wood)); --ink: var(--ttt-grid, var(--chosen-grid));
  padding: 0.8cqmin; border-radius: 0.4rem; box-shadow: 0 1px 4px #0005;
  background: linear-gradient(135deg, #ffffff1f, #0000 45%, #5a320017), var(--wood);
}
:in(${STONES} .surface:has(.ranks)) { padding: 1.6cqmin 1.6cqmin 0.7cqmin 0.7cqmin; }
:in(${STONES} :is(.ranks, .files)) { color: var(--ink); }
:in(.grid-lines) { grid-area: 1 / 2; width: 100%; height: 0; min-height: 100%; fill: var(--ink); }
:in(.grid-lines :is(path, rect)) {
  fill: none; stroke: var(--ink); stroke-opacity: 0.85; vector-effect: non-scaling-stroke;
  shape-rendering: crispEdges;
}
:in(.grid-lines rect) { stroke-width: 2; }
:in(${STONES} .cell) { border: 0; border-radius: 50%; background: none; color: var(--on-stone); }
:in(${STONES} .cell)::before { inset: 4%; border-radius: 50%; background: var(--stone); }
:in(${STONES} .cell:not([data-mark=""]))::before { box-shadow: 0 0 0 1px var(--rim), 0.5px 1.5px 3px #0007; }
:in(${STONES} .last:not([data-label]))::after { content: ""; inset: 37%; background: #f03e3e; }
:in(${STONES} .last[data-label])::after { inset: 4%; border: 2px solid #f03e3e; }
:in(${STONES} .winning)::before { outline: max(2px, 0.09 * var(--unit)) solid var(--chosen-alarm); outline-offset: -1px; }
:in(${STONES} .slip)::before { outline: calc(0.13 * var(--unit)) solid var(--slip); outline-offset: -1px; }

:in(.foreseen)::before { opacity: 0.4; }
:in(${STONES} .foreseen)::before { inset: 14%; opacity: 0.68; box-shadow: 0 0 0 1px var(--rim); }
:in(${STONES} .foreseen)::after { font-size: min(1.2rem, 0.36 * var(--unit)); }
:in(.hot, .candidate, .better, ${STONES} .hinted)::before {
  content: ""; inset: 6%; border-radius: 50%; background: #1864ab;
}
:in(${MARKS} :is(.candidate, .better, .hot))::before { inset: max(6%, 50% - 2rem); }
:in(.candidate) { color: #fff; }
:in(.candidate)::before { box-shadow: 0 0 0 1px #fff; }
:in(.candidate)::after { font-size: min(1.1rem, 0.33 * var(--unit)); }
:in(.best)::before { background: #1b7a35; box-shadow: 0 0 0 2px #fff; }
:in(.better, ${STONES} .hinted)::before {
  border: calc(0.1 * var(--unit)) solid #1b7a35; background: #51cf6699; box-shadow: 0 0 0 1.5px #fff;
}
:in(.hot) { color: #16161a; }
:in(.hot)::before { background: color-mix(in oklab, #ff6b2c calc(100% * var(--heat)), #fff3d6); }
/* A sign of no entry, as a cross would pass for X's mark. */
:in(.forbidden)::before {
  content: ""; inset: 26%; border-radius: 50%; background: var(--warning);
  mask: linear-gradient(black 38%, transparent 0 62%, black 0);
}
:in(${STONES} .forbidden)::before {
  mask: none;
  background: linear-gradient(#fff 0 0) center / 66% 22% no-repeat, var(--ttt-warning, #d61f1f);
}
:in(.aimed)::before { opacity: 0.6; }
:in(.aimed) { outline: 3px solid var(--focus); outline-offset: 1px; z-index: 1; }
@media (hover: hover) {
  :in(${MARKS} .cell[aria-disabled="false"]:hover) { background: color-mix(in srgb, var(--x) 18%, var(--cell)); }
  :in(${STONES} .cell[aria-disabled="false"]:hover[data-mark=""]:not([data-label], .better, .hinted))::before {
    content: ""; opacity: 0.45;
  }
}`;

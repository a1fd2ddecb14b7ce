// All that stands beside the board, or above and below it.
export const PANEL = `
:in(p, dl, dd, ul) { margin: 0; }
:in(.panel button) {
  min-width: 0; margin: 0; padding: 0.3rem 0.6rem; border: 1px solid transparent; border-radius: 0.5rem;
  background: var(--cell); color: var(--cell-text); font: inherit; cursor: pointer;
  touch-action: manipulation;
}
@media (hover: hover) {
  :in(.panel button:not([aria-disabled="true"]):hover) { border-color: var(--x); }
}
:in([aria-disabled="true"]) { cursor: default; }
:in(button:focus-visible, .warnings:focus-visible) { outline: 3px solid var(--focus); outline-offset: -1px; z-index: 1; }
:in([data-black] .cell:focus-visible) { outline-offset: 1px; }
:in(.pointed .cell:focus-visible:not(.aimed)) { outline: none; }

/* Two lines high, so that the board stays put as the words change. */
:in(.status) {
  display: flex; align-items: center; justify-content: center; gap: 0.5rem; min-height: 2.6em;
  line-height: 1.3; font-size: min(1em, 5cqi); font-weight: 600; text-align: center; text-wrap: balance;
}
:in(.status button) { flex: none; max-width: 45%; font-size: 0.8em; line-height: 1.1; border-color: var(--x); }
:in(.quantum-warning, .error, .warnings) { color: var(--warning); font-size: 0.9em; }
:in(.warnings) { max-height: 4.2em; padding-left: 1.2em; overflow-y: auto; line-height: 1.3; }
:in(.evaluation, .progress, .heat-note, .effort) { color: var(--muted); font-size: 0.85em; line-height: 1.3; }
:in(.evaluation, .progress) { display: grid; gap: 0.2rem; text-align: center; }
:in(progress) { width: 100%; min-width: 0; accent-color: var(--x); }
:in(.meter) { height: 0.7rem; border-radius: 1rem; background: var(--O-fill); overflow: hidden; }
:in(.meter)::before {
  content: ""; display: block; height: 100%; width: var(--share, 50%); background: var(--X-fill);
  transition: width 0.3s;
}
:in(.meter, .graph) { box-shadow: 0 0 0 1px #8888; }
:in(.unknown .meter) { filter: grayscale(1); opacity: 0.5; }

:in(.controls) { display: flex; flex-wrap: wrap; gap: 0.25rem; align-items: center; justify-content: center; }
:in(.controls > button) {
  flex: 1 1 1.6rem; min-width: min-content; display: grid; justify-items: center; align-content: center; gap: 0.1rem;
  max-width: 5.5rem; height: 2.75rem; padding: 0 0.1rem;
}
:in(.controls span) { font-size: min(0.7rem, 3.1cqi); line-height: 1.1; white-space: nowrap; }
:in(.icon) { width: 1.25rem; height: 1.25rem; }
:in(.controls > [aria-disabled="true"] > *) { opacity: 0.35; }
:in(.panel [aria-pressed="true"]) {
  border-color: currentColor; background: var(--highlight); color: var(--chosen-lit-text);
}
:in(.controls > progress) { flex: 4; }

:in(.clocks) { display: flex; gap: 0.5rem; }
:in(.clocks > *) {
  flex: 1; padding: 0.15rem 0.5rem; border: 2px solid transparent; border-radius: 0.5rem;
  background: var(--cell); color: var(--cell-text); font-size: min(1.35em, 7cqi); line-height: 1.3;
  font-variant-numeric: tabular-nums; text-align: center; white-space: nowrap;
}
:in(.clocks .running) { border-color: var(--x); font-weight: 700; }
:in(.clocks .low) { background: var(--highlight); color: var(--chosen-lit-text); }
:in(.choices, .editor, .variations) { display: flex; flex-wrap: wrap; gap: 0.3rem; align-items: center; }
:in(.choices button, .editor button) { flex: 1 1 auto; min-height: 2.5rem; }
:in(.choices button, .editor .done) { border-color: var(--x); font-weight: 600; }
:in(.choices button) { flex-basis: 0; padding-inline: 0.2rem; font-size: 0.9em; line-height: 1.1; }
:in(.editor [aria-pressed]) { flex-basis: 40%; }
:in(.variations) { min-height: 2rem; color: var(--muted); font-size: 0.85em; }

:in(.missed-win) { --slip: #9c36b5; }
:in(.inaccuracy) { --slip: #d9a400; }
:in(.mistake) { --slip: #f76707; }
:in(.blunder) { --slip: #e03131; }
:in(.moves) {
  position: relative; display: flex; flex-wrap: wrap; gap: 0.15rem; align-items: center;
  max-height: 8.5rem; overflow-y: auto; scrollbar-width: thin;
}
:in(.move) {
  display: flex; align-items: center; gap: 0.5em; padding: 0.2rem 0.5rem; background: none; color: inherit;
  font-size: 0.9em; line-height: 1.35; white-space: nowrap; font-variant-numeric: tabular-nums;
}
:in(.move[title]) { background: color-mix(in srgb, var(--slip) 22%, transparent); box-shadow: inset 0 -2px var(--slip); }
:in(.forks) { text-decoration: underline dotted 2px; text-underline-offset: 0.25em; }
:in(.move[aria-current="step"]) {
  border-color: var(--x); background: color-mix(in srgb, var(--x) 18%, transparent); font-weight: 600;
}
:in([data-black] .move)::before, :in(.tally [data-side], .clocks > *)::before {
  display: inline-block; border-radius: 50%; background: var(--stone, var(--side));
  box-shadow: 0 0 0 1px #8888;
}
:in([data-black] .move)::before {
  content: attr(data-number); width: 2em; height: 2em; color: var(--on-stone); font-size: 0.72em;
  font-weight: 400; line-height: 2; text-align: center;
}
:in(.result) { padding: 0 0.25rem; font-weight: 600; }

:in(.verdict) {
  display: flex; gap: 0.3rem 0.5rem; align-items: center; justify-content: space-between;
  min-height: 4.4em; padding: 0.3rem 0 0.3rem 0.6rem; border-left: 4px solid var(--slip, var(--rule));
  font-size: 0.9em; line-height: 1.3;
}
:in(.verdict button) { flex: none; max-width: 55%; min-height: 2.25rem; border-color: var(--x); }
:in(.comment) { white-space: pre-line; }
:in(.graph) { width: 100%; border-radius: 0.4rem; background: color-mix(in srgb, var(--o) 22%, var(--cell)); cursor: pointer; }
:in(.graph polygon) { fill: color-mix(in srgb, var(--x) 55%, var(--cell)); }
:in(.graph line) { stroke: var(--cell-text); stroke-opacity: 0.3; }
:in([data-black] .graph) { background: color-mix(in srgb, var(--O-fill) 90%, gray); }
:in([data-black] .graph polygon) { fill: color-mix(in srgb, var(--X-fill) 80%, gray); }
:in([data-black] .graph line) { stroke: #4c8dff; }
:in(.graph .cursor) { stroke-opacity: 1; stroke-width: 2; }
:in(.graph circle) { fill: var(--slip); stroke: #fff; }
:in(.tally) { width: 100%; margin: 0; border-collapse: collapse; color: inherit; font-size: 0.85em; }
:in(.tally :is(th, td)) { padding: 1px 0.2rem; border: 0; font-weight: 400; text-align: center; white-space: nowrap; }
:in(.tally thead th) { color: var(--muted); font-size: min(0.75em, 3.4cqi); line-height: 1.1; white-space: normal; overflow-wrap: normal; }
:in(.tally th:first-child) { width: 100%; max-width: 0; overflow: hidden; text-align: start; text-overflow: ellipsis; }
:in(.tally [data-side], .clocks > *)::before { content: ""; width: 0.8em; height: 0.8em; margin: 0 0.4em 0 1px; vertical-align: -0.05em; }
:in(.tally button) {
  min-width: min(2.2rem, 14cqi); min-height: 1.5rem; padding: 0; color: inherit; font-weight: 600;
  background: color-mix(in srgb, var(--slip) 28%, transparent);
}
:in(.tally [aria-disabled="true"]) { background: none; color: var(--muted); font-weight: 400; }
:in(.headers) { display: grid; grid-template-columns: fit-content(40%) 1fr; gap: 0 0.75rem; font-size: 0.8em; }
:in(dt) { color: var(--muted); }

:in(.lines) { display: grid; grid-template-columns: minmax(0, 1fr); grid-template-rows: auto repeat(3, 2rem); gap: 0.2rem; }
:in(.line) { overflow: hidden; padding-block: 0; font-size: 0.9em; text-align: start; text-overflow: ellipsis; white-space: nowrap; }
:in(.line b) { display: inline-block; min-width: 2.9em; }
:in(.tallies) {
  display: grid; grid-template-columns: repeat(4, 1fr); text-align: center;
  font-size: min(0.85em, 4.5cqi); font-variant-numeric: tabular-nums;
}`;

// A constructed sheet, with no image in it, needs nothing of a Content-Security-Policy.
import { theme } from "./theme.js";

// Such a sheet comes after the page's own. So each rule is as specific as five element names: more
// than a page's resets, and less than any class, which leaves the last word to the page.
const IN = "tic-tac-toe:not(a a a a) :where";

const RULES = `
:where(tic-tac-toe) { display: block; max-width: var(--ttt-size, 22rem); width: 100%; }
:where(tic-tac-toe:has(.cell:nth-child(81))) { max-width: var(--ttt-size, 36rem); }
:where(tic-tac-toe[hidden]) { display: none; }
/* Where a parent shrinks to fit, this asks for the width, and the frame's text has no say. */
:where(tic-tac-toe)::before { content: ""; display: grid; grid-template-columns: minmax(0, 100rem); }
${theme(`${IN}(.frame)`)}
${IN}(.frame) {
  container-type: inline-size; display: grid; grid-template-columns: minmax(0, 1fr); gap: 0.75rem;
  padding: 1rem min(1rem, 1.5vw); border-radius: var(--ttt-radius, 1rem);
  background: var(--background); color: var(--text); overflow-wrap: anywhere; text-align: start;
}
${IN}(p, dl, dd, ul) { margin: 0; }
${IN}(button:focus-visible) { outline: 3px solid var(--x); outline-offset: 1px; z-index: 1; }
${IN}(.cell, .controls > button, .move, .retry) {
  min-width: 0; margin: 0; border: 1px solid transparent; border-radius: 0.5rem;
  background: var(--cell); color: var(--cell-text); font: inherit; cursor: pointer;
  touch-action: manipulation;
}
${IN}([aria-disabled="true"]) { cursor: default; }
/* Two lines high, so that the board stays put as the words change. */
${IN}(.status) {
  display: grid; place-items: center; gap: 0.25rem; min-height: 2.6em; line-height: 1.3;
  font-size: min(1em, 5.5cqi); font-weight: 600; text-align: center;
}

${IN}(.stage) { display: grid; grid-template-columns: auto minmax(0, 1fr); --gap: calc(1.1rem / var(--size)); }
${IN}(.board, .files) {
  grid-column: 2; display: grid; grid-template-columns: repeat(var(--size), minmax(0, 1fr));
  gap: var(--gap);
}
${IN}(.board) { grid-row: 1; }
${IN}(.ranks) { grid-row: 1; display: grid; grid-auto-rows: minmax(0, 1fr); gap: var(--gap); padding-right: 0.2em; }
${IN}(.ranks, .files) {
  place-items: center; color: var(--muted); font-size: min(0.75rem, 45cqi / var(--size));
  white-space: nowrap;
}
${IN}(.board[aria-busy="true"] .cell) { cursor: progress; }
${IN}(.cell) {
  position: relative; aspect-ratio: 1; padding: 0; border-radius: 14%; font-size: 0;
  transition: background 0.15s;
}
${IN}(.cell[data-mark="X"]) { color: var(--x); }
${IN}(.cell[data-mark="O"]) { color: var(--o); }
${IN}(.cell:not([data-mark=""]))::before {
  content: ""; position: absolute; inset: calc(24% - 0.7% * var(--size)); background: currentColor;
  animation: tic-tac-toe-appear 0.15s ease-out;
}
${IN}(.cell[data-mark="X"])::before {
  clip-path: polygon(
    4% 15%, 15% 4%, 50% 39%, 85% 4%, 96% 15%, 61% 50%, 96% 85%, 85% 96%, 50% 61%, 15% 96%, 4% 85%, 39% 50%
  );
}
${IN}(.cell[data-mark="O"])::before {
  border-radius: 50%; mask: radial-gradient(closest-side, transparent calc(70% - 1px), black 70%);
}
/* A sign of no entry, as a cross would pass for X's mark. */
${IN}(.forbidden)::before {
  content: ""; position: absolute; inset: 28%; border-radius: 50%; background: var(--warning);
  mask: linear-gradient(black 38%, transparent 0 62%, black 0);
}
@media (hover: hover) {
  ${IN}(.cell[aria-disabled="false"]:hover) { background: color-mix(in srgb, var(--x) 18%, var(--cell)); }
}
${IN}(.last) { border-color: currentColor; }
${IN}(.winning, .hinted) { background: var(--highlight); }
${IN}(.hinted) { border: 2px dashed var(--cell-text); }

${IN}(.evaluation) { display: grid; gap: 0.2rem; color: var(--muted); font-size: 0.85em; text-align: center; }
${IN}(.meter) { height: 0.7rem; border-radius: 1rem; background: var(--o); overflow: hidden; }
${IN}(.meter)::before {
  content: ""; display: block; height: 100%; width: var(--share, 50%); background: var(--x);
  box-shadow: 2px 0 var(--background); transition: width 0.3s;
}
${IN}(.unknown .meter) { filter: grayscale(1); opacity: 0.25; }
${IN}(.graph) { width: 100%; border-radius: 0.5rem; background: color-mix(in srgb, var(--o) 22%, var(--cell)); cursor: pointer; }
${IN}(.graph polygon) { fill: color-mix(in srgb, var(--x) 55%, var(--cell)); }
${IN}(.graph line) { stroke: var(--cell-text); stroke-opacity: 0.3; }
${IN}(.graph .cursor) { stroke-opacity: 1; }
${IN}(.graph circle) { fill: var(--slip); stroke: var(--background); }
${IN}(.inaccuracy) { --slip: #e0a800; }
${IN}(.mistake) { --slip: #f76707; }
${IN}(.blunder) { --slip: #e03131; }

${IN}(.controls) { display: flex; gap: 0.5rem; align-items: center; justify-content: center; }
${IN}(.controls > button) { flex: none; width: 2.75rem; height: 2.75rem; padding: 0; }
${IN}(.controls > [aria-disabled="true"]) { opacity: 0.35; }
${IN}(.controls > [aria-pressed="true"]) { background: var(--highlight); border-color: currentColor; }
${IN}(.controls > progress) { flex: 1; min-width: 0; accent-color: var(--x); }
${IN}(.quantum-warning, .error, .warnings) { color: var(--warning); font-size: 0.9em; }
${IN}(.warnings) { padding-left: 1.2em; }
${IN}(.move, .retry) { padding: 0.25rem 0.5rem; font-size: 0.9em; }

${IN}(.moves) { display: flex; flex-wrap: wrap; gap: 0.3rem; align-items: center; }
${IN}(.move) { box-shadow: inset 0 -3px var(--slip, transparent); }
${IN}(.move[aria-current="step"]) { background: var(--highlight); }
${IN}(.result) { padding: 0 0.25rem; font-weight: 600; }
${IN}(.comment) { min-height: 4.5em; white-space: pre-line; }
${IN}(.headers) {
  display: grid; grid-template-columns: fit-content(40%) 1fr; gap: 0 0.75rem; font-size: 0.85em;
}
${IN}(dt) { color: var(--muted); }
${IN}(.tallies) {
  display: grid; grid-template-columns: repeat(4, 1fr); text-align: center;
  font-size: min(0.85em, 4.5cqi); font-variant-numeric: tabular-nums;
}

@keyframes tic-tac-toe-appear { from { opacity: 0; transform: scale(0.6); } }
@media (prefers-reduced-motion: reduce) {
  ${IN}(.cell), ${IN}(.meter)::before { transition: none; }
  ${IN}(.cell)::before { animation: none; }
}
@media (forced-colors: active) {
  ${IN}(.cell, .meter)::before { forced-color-adjust: none; background: ButtonText; }
  ${IN}(.meter) { border: 1px solid; }
  ${IN}(.winning) { border-width: 4px; }
}`;

/** @type {WeakMap<Document, CSSStyleSheet>} a sheet serves only the document that made it */
const sheets = new WeakMap();

/** Add the styles to the element's document or shadow root, once. @param {Element} element */
export function addStyles(element) {
  const { ownerDocument } = element;
  const sheet =
    sheets.get(ownerDocument) ?? new (ownerDocument.defaultView ?? window).CSSStyleSheet();
  if (!sheets.has(ownerDocument)) sheet.replaceSync(RULES);
  sheets.set(ownerDocument, sheet);
  const root = /** @type {Document | ShadowRoot} */ (element.getRootNode());
  if (!root.adoptedStyleSheets.includes(sheet)) root.adoptedStyleSheets.unshift(sheet);
}

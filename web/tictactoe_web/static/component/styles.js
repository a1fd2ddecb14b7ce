// Each rule is as specific as one class and comes first, so that a page's own rules win.
// A page themes the element by setting the --ttt-* properties on it or on any ancestor.
import { make } from "./dom.js";

const HOST = ":where(tic-tac-toe)";

/** @param {string[]} colours */
const palette = ([background, cell, text, muted, x, o, highlight, warning]) => `
  --background: var(--ttt-background, ${background});
  --cell: var(--ttt-cell, ${cell});
  --text: var(--ttt-text, ${text});
  --muted: var(--ttt-muted, ${muted});
  --x: var(--ttt-x, ${x});
  --o: var(--ttt-o, ${o});
  --highlight: var(--ttt-highlight, ${highlight});
  --warning: var(--ttt-warning, ${warning});`;

const LIGHT = "#ffffff #eef0f7 #1b1d2b #565b73 #4f46e5 #d6336c #fde9a9 #8a4b00".split(" ");
const DARK = "#181a27 #272a3d #eceefa #a6abc6 #9aa2ff #ff85ad #554717 #ffc46b".split(" ");

/** @param {string} shape */
const mask = (shape) =>
  `url('data:image/svg+xml,<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 20 20" fill="none" stroke="black" stroke-width="2.6" stroke-linecap="round">${shape}</svg>')`;

const CSS = `
${HOST} { display: block; width: 100%; max-width: var(--ttt-size, 22rem); }
${HOST}:where(:has(.cell:nth-child(81))) { max-width: var(--ttt-size, 36rem); }
${HOST}:where([hidden]) { display: none; }
${HOST} .frame {
  ${palette(LIGHT)}
  display: grid; grid-template-columns: minmax(0, 1fr); gap: 0.75rem; padding: 1rem;
  border-radius: var(--ttt-radius, 1rem); background: var(--background); color: var(--text);
  overflow-wrap: anywhere;
}
@media (prefers-color-scheme: dark) { ${HOST} .frame { ${palette(DARK)} } }
${HOST} :where(p, dl, dd) { margin: 0; }
${HOST} :where(button):focus-visible { outline: 3px solid var(--x); outline-offset: 1px; }
${HOST} :is(.cell, .controls > :where(button), .move, .retry) {
  min-width: 0; margin: 0; border: 1px solid transparent; border-radius: 0.5rem;
  background: var(--cell); color: inherit; font: inherit; cursor: pointer;
}
${HOST} [aria-disabled="true"] { cursor: default; }
${HOST} .status { min-height: 1.5em; font-weight: 600; text-align: center; }

${HOST} .board {
  display: grid; grid-template-columns: repeat(var(--size), minmax(0, 1fr));
  gap: calc(1.2rem / var(--size));
}
${HOST} .cell {
  position: relative; aspect-ratio: 1; padding: 0; border-radius: 14%; font-size: 0;
  transition: background 0.15s;
}
${HOST} .cell:where([data-mark="X"]) { color: var(--x); --shape: ${mask('<path d="M3 3 17 17M17 3 3 17"/>')}; }
${HOST} .cell:where([data-mark="O"]) { color: var(--o); --shape: ${mask('<circle cx="10" cy="10" r="7.8"/>')}; }
${HOST} .cell:where(:not([data-mark=""]))::before {
  content: ""; position: absolute; inset: 22%; background: currentColor; mask: var(--shape);
  animation: tic-tac-toe-appear 0.15s ease-out;
}
${HOST} .cell:where([aria-disabled="false"]:hover) {
  background: color-mix(in srgb, var(--x) 18%, var(--cell));
}
${HOST} .last { border-color: currentColor; }
${HOST} .winning { background: var(--highlight); }

${HOST} .controls { display: flex; gap: 0.5rem; align-items: center; justify-content: center; }
${HOST} .controls > :where(button) { flex: none; width: 2.75rem; height: 2.75rem; padding: 0; }
${HOST} .controls > :where([aria-disabled="true"]) { opacity: 0.35; }
${HOST} .controls > :where([aria-pressed="true"]) { background: var(--highlight); }
${HOST} .controls > :where(progress) { flex: 1; min-width: 0; accent-color: var(--x); }
${HOST} :is(.quantum-warning, .error) { color: var(--warning); font-size: 0.9em; }
${HOST} :is(.move, .retry) { padding: 0.25rem 0.5rem; font-size: 0.9em; }

${HOST} .moves { display: flex; flex-wrap: wrap; gap: 0.3rem; align-items: center; }
${HOST} .move:where([aria-current="step"]) { background: var(--highlight); }
${HOST} .result { padding: 0 0.25rem; font-weight: 600; }
${HOST} .comment { min-height: 4.5em; white-space: pre-line; }
${HOST} .headers {
  display: grid; grid-template-columns: fit-content(40%) 1fr; gap: 0 0.75rem; font-size: 0.85em;
}
${HOST} :where(dt) { color: var(--muted); }
${HOST} .tallies {
  display: flex; flex-wrap: wrap; justify-content: space-between; gap: 0 0.5rem;
  font-size: 0.85em; font-variant-numeric: tabular-nums;
}

@keyframes tic-tac-toe-appear { from { opacity: 0; transform: scale(0.6); } }
@media (prefers-reduced-motion: reduce) {
  ${HOST} .cell { transition: none; }
  ${HOST} .cell::before { animation: none; }
}
@media (forced-colors: active) {
  ${HOST} .cell::before { forced-color-adjust: none; background: ButtonText; }
  ${HOST} .winning { border-width: 4px; }
}`;

/** Add the styles to the element's document or shadow root, once. @param {Element} element */
export function addStyles(element) {
  const root = element.getRootNode();
  const parent = root instanceof ShadowRoot ? root : element.ownerDocument.head;
  if (parent.querySelector("style[data-tic-tac-toe]")) return;
  parent.prepend(make("style", { "data-tic-tac-toe": "" }, CSS));
}

// A constructed sheet, with no image in it, needs nothing of a Content-Security-Policy.
import { BOARD } from "./board.js";
import { FRAME } from "./frame.js";
import { PANEL } from "./panel.js";

// Whatever a page says of elements in general ends here. An SVG's attributes would go too, so it is
// spared. Pico draws a spinner before anything that is busy.
const RESET = `
:in(.frame, .frame :not(svg *)) { all: revert; box-sizing: border-box; }
:in(.frame *)::before, :in(.frame *)::after { all: revert; box-sizing: border-box; }
:in(.frame fieldset) { min-width: 0; margin: 0; padding: 0; border: 0; }
:in(.decoy) { display: none; padding: 0; border: 0; background: none; }
:in(.board)::before { display: none !important; }`;

// Such a sheet comes after the page's own. So each rule that starts with `:in` is as specific as five
// element names: more than a page's resets, and less than any class, which leaves the last word to
// the page. Among these rules, the later wins.
// A page may have rules for all that is inside a class, such as `.pico button`. The frame is then
// `guarded`, and a second copy of the rules weighs one class more.
const SCOPES = [
  "tic-tac-toe:not(a a a a) ",
  "tic-tac-toe:not(a a a a) > .guarded :where(:not(.decoy))",
];
const RULES = SCOPES.map((scope) =>
  (RESET + BOARD + PANEL + FRAME).replaceAll(":in(", `${scope}:where(`),
).join("");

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

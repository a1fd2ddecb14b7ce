// A constructed sheet, with no image in it, needs nothing of a Content-Security-Policy.
import { BOARD } from "./board.js";
import { FRAME } from "./frame.js";
import { PANEL } from "./panel.js";

// Such a sheet comes after the page's own. So each rule that starts with `:in` is as specific as five
// element names: more than a page's resets, and less than any class, which leaves the last word to
// the page. Among these rules, the later wins.
const RULES = (BOARD + PANEL + FRAME).replaceAll(":in(", "tic-tac-toe:not(a a a a) :where(");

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

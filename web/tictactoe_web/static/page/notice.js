// A few words over the page, about something that has just happened.
import { byId } from "./lookup.js";

const SHOWN_MS = 8000;
let timer = 0;

/** @param {string} text */
export function notify(text) {
  byId("notice").textContent = text;
  clearTimeout(timer);
  timer = setTimeout(() => byId("notice").replaceChildren(), SHOWN_MS);
}

// The component's modes. They play and call by themselves, so they exist only while on show.
import { byId } from "./lookup.js";

/** @param {string | undefined} token @param {boolean} hasSearch */
export function showModes(token, hasSearch) {
  const modes = document.importNode(byId("modes-template").content, true);
  if (!hasSearch) modes.querySelector("[data-needs-search]").remove();
  modes.querySelector(".script-address").append(new URL("../tic-tac-toe.js", import.meta.url).href);
  for (const board of modes.querySelectorAll("tic-tac-toe")) board.token = token;
  byId("modes-view").replaceChildren(modes);
}

export function hideModes() {
  byId("modes-view").replaceChildren();
}

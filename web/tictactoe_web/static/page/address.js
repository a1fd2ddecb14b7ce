// The page's address holds all that is on the board, so that a reload, Back and a link restore it.

/** @typedef {Record<string, string | undefined>} Fields */

/** @returns {{ view: string, fields: Fields }} */
export function readAddress() {
  const [, view, query] = /^#?([^?]*)\??(.*)/.exec(location.hash) ?? [];
  return { view, fields: Object.fromEntries(new URLSearchParams(query)) };
}

/** @param {string} view @param {Fields} fields */
function addressOf(view, fields) {
  const given = Object.entries(fields).flatMap(([name, value]) => (value ? [[name, value]] : []));
  return `#${view}${given.length ? "?" : ""}${new URLSearchParams(given)}`;
}

/** Update this step of the history. @param {string} view @param {Fields} fields @param {object} [state] */
export function keep(view, fields, state) {
  const address = addressOf(view, fields);
  // Browsers ration these calls, and stepping through a game changes nothing.
  if (address !== location.hash || JSON.stringify(state ?? null) !== JSON.stringify(history.state))
    history.replaceState(state, "", address);
}

/** Show something else, as a new step of the history.
 * @param {string} view @param {Fields} fields @param {object} [state] which no link can carry */
export function go(view, fields, state) {
  const address = addressOf(view, fields);
  history[address === location.hash ? "replaceState" : "pushState"](state ?? null, "", address);
  dispatchEvent(new PopStateEvent("popstate"));
}

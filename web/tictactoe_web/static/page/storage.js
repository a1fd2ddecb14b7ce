// What the browser keeps for this page. Where it keeps nothing, values last until the page closes.

const PREFIX = "tictactoe.";

/** @param {() => Storage} storage even reading it throws, where a browser forbids it */
function store(storage) {
  /** @type {Map<string, unknown>} */
  const unsaved = new Map();
  return {
    /** @template T @param {string} key @param {T} usual @returns {T} */
    read(key, usual) {
      if (unsaved.has(key)) return /** @type {T} */ (unsaved.get(key));
      try {
        return JSON.parse(storage().getItem(PREFIX + key) ?? "null") ?? usual;
      } catch {
        return usual;
      }
    },
    /** @param {string} key @param {unknown} value */
    write(key, value) {
      try {
        storage().setItem(PREFIX + key, JSON.stringify(value));
        unsaved.delete(key);
      } catch {
        unsaved.set(key, value);
      }
    },
  };
}

export const forGood = store(() => localStorage);
export const forThisTab = store(() => sessionStorage);

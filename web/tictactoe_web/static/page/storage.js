// What the browser keeps for this page. Where it keeps nothing, values last until the page closes.

const PREFIX = "tictactoe.";

/** @template T @param {() => T} act @returns none if it throws, as where a browser forbids storage */
function attempt(act) {
  try {
    return act();
  } catch {
    return undefined;
  }
}

/** @param {() => Storage} storage */
function store(storage) {
  /** @type {Map<string, unknown>} */
  const unsaved = new Map();
  return {
    /** @template T @param {string} key @param {T} usual @returns {T} */
    read(key, usual) {
      if (unsaved.has(key)) return /** @type {T} */ (unsaved.get(key));
      return attempt(() => JSON.parse(storage().getItem(PREFIX + key) ?? "null")) ?? usual;
    },
    /** @param {string} key @param {unknown} value @returns whether it will outlast the page */
    write(key, value) {
      unsaved.set(key, value);
      attempt(() => {
        storage().setItem(PREFIX + key, JSON.stringify(value));
        unsaved.delete(key);
      });
      return !unsaved.has(key);
    },
    /** @param {string} key */
    remove(key) {
      unsaved.delete(key);
      attempt(() => storage().removeItem(PREFIX + key));
    },
    /** @param {string} start @returns the keys that begin so */
    keys(start) {
      const ours = (attempt(() => Object.keys(storage())) ?? []).filter((key) =>
        key.startsWith(PREFIX),
      );
      const keys = new Set([...ours.map((key) => key.slice(PREFIX.length)), ...unsaved.keys()]);
      return [...keys].filter((key) => key.startsWith(start));
    },
  };
}

export const forGood = store(() => localStorage);
export const forThisTab = store(() => sessionStorage);

/** A tab goes by its own last value, and a new tab by that of any. */
export const forThisTabFirst = {
  /** @template T @param {string} key @param {T} usual @returns {T} */
  read: (key, usual) => forThisTab.read(key, forGood.read(key, usual)),
  /** @param {string} key @param {unknown} value */
  write(key, value) {
    for (const each of [forThisTab, forGood]) each.write(key, value);
  },
};

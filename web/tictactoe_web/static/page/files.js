// Games to and from files.
import { make } from "../component/dom.js";
import { writeBoard } from "../component/notation.js";
import { squareName } from "../component/rules.js";

/** @import { State } from "../component/rules.js" */

const RESULTS = { X_WON: "1-0", O_WON: "0-1", DRAW: "1/2-1/2", IN_PROGRESS: "" };
const MOST_BYTES = 1_000_000;

/** @param {State[]} states @param {Record<string, string | undefined>} about */
export function atnOf(states, about) {
  const { game, moves, status } = states[states.length - 1];
  const [{ cells, player, isSetUp }] = states;
  const headers = {
    ...{ ...about, BoardSize: `${game.size}`, WinLength: `${game.winLength}` },
    Rule: game.rule === "freestyle" ? undefined : game.rule,
    FirstPlayer: game.firstPlayer === "X" ? undefined : "O",
    ...((isSetUp || cells.some(Boolean)) && { Board: writeBoard(cells), NextPlayer: player }),
  };
  const lines = Object.entries(headers).flatMap(([key, value]) =>
    value ? `[${key} "${value.replace(/["\\]/g, "\\$&")}"]` : [],
  );
  const turns = moves.map((move, ply) => {
    const written = states[ply].player + squareName(game, move);
    return ply % 2 === 0 ? `\n${ply / 2 + 1}. ${written}` : ` ${written}`;
  });
  return `${[...lines, turns.join(""), RESULTS[status]].join("\n").trim()}\n`;
}

/** @param {string} name @param {string} text */
export function download(name, text) {
  const href = URL.createObjectURL(new Blob([text], { type: "text/plain;charset=utf-8" }));
  make("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** UTF-16, UTF-8, the encoding that an SGF file names, or Windows-1252. @param {File} file */
export async function textIn(file) {
  if (file.size > MOST_BYTES) throw new Error(`${file.name} is over 1 MB, too long for one game.`);
  const bytes = new Uint8Array(await file.arrayBuffer());
  const western = new TextDecoder("windows-1252").decode(bytes);
  const wide = { ÿþ: "utf-16le", þÿ: "utf-16be" }[western.slice(0, 2)];
  if (!wide && bytes.includes(0)) throw new Error(`${file.name} is not a text file.`);
  if (!western.trim()) throw new Error(`${file.name} is empty.`);
  const named = /(?<![A-Z])CA\[([-\w]+)\]/.exec(western)?.[1];
  for (const encoding of wide ? [wide] : ["utf-8", named]) {
    try {
      return new TextDecoder(encoding, { fatal: true }).decode(bytes);
    } catch {
      // The next may fit.
    }
  }
  return western;
}

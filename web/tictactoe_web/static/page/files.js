// Games to and from files.
import { make } from "../component/dom.js";
import { branchesAt, writeBoard } from "../component/notation.js";
import { PASS, squareName } from "../component/rules.js";

/** @import { State } from "../component/rules.js" */

const RESULTS = { X_WON: "1-0", O_WON: "0-1", DRAW: "1/2-1/2", IN_PROGRESS: "" };
const SGF_RULES = { freestyle: "Freestyle", exact: "Standard", renju: "Renju" };
const SGF_SIDES = { X: "B", O: "W" };
const LETTERS = "abcdefghijklmnopqrst";
const MOST_BYTES = 1_000_000;

/** @param {State[]} states @param {Record<string, string | undefined>} about @param {State["status"]} [status] */
export function atnOf(states, about, status = states[states.length - 1].status) {
  const { game, moves } = states[states.length - 1];
  const [{ cells, player, isSetUp }] = states;
  const headers = {
    ...{ ...about, BoardSize: `${game.size}`, WinLength: `${game.winLength}` },
    Rule: game.rule,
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

/** ATN keeps no variations, and SGF does. @param {State[][]} lines the main one first */
export function sgfOf(lines) {
  const [[{ game, cells, player }]] = lines;
  const point = (/** @type {number} */ cell) =>
    cell === PASS ? "[]" : `[${LETTERS[cell % game.size]}${LETTERS[Math.floor(cell / game.size)]}]`;
  const stones = Object.entries({ AB: 1, AW: -1 }).map(([name, side]) => {
    const points = cells.flatMap((mark, cell) => (mark === side ? point(cell) : []));
    return points.length ? name + points.join("") : "";
  });
  /** @param {State[][]} through @param {number} ply @returns {string} */
  const nodes = (through, ply) => {
    const branches = branchesAt(through, ply).map((each) => {
      const [before, after] = each[0].slice(ply - 1);
      return `;${SGF_SIDES[before.player]}${point(after.moves[ply - 1])}${nodes(each, ply + 1)}`;
    });
    return branches.length > 1
      ? branches.map((branch) => `\n(${branch})`).join("")
      : branches.join("");
  };
  const about = `GC[[WinLength "${game.winLength}"\\]\n[FirstPlayer "${game.firstPlayer}"\\]]`;
  const root = `FF[4]GM[4]SZ[${game.size}]RU[${SGF_RULES[game.rule]}]${about}`;
  return `(;${root}${stones.join("")}PL[${SGF_SIDES[player]}]\n${nodes(lines, 1)})\n`;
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

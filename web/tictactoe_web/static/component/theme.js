// The colours. Each that a page does not set is chosen to show up on the surface beneath it.

/** @type {Record<string, [string, string]>} on a light surface, and on a dark one */
const COLOURS = {
  cell: ["eef0f7", "272a3d"],
  text: ["1b1d2b", "eceefa"],
  muted: ["565b73", "a6abc6"],
  warning: ["8a4b00", "ffc46b"],
  x: ["4f46e5", "9aa2ff"],
  o: ["c2255c", "ff85ad"],
  highlight: ["fde9a9", "554717"],
};
const ON_A_CELL = ["x", "o", "highlight"];

// So that a gradient, which has no one lightness, counts as transparent.
for (const name of ["--ttt-under-frame", "--ttt-under-cell"]) {
  try {
    CSS.registerProperty({ name, syntax: "<color>", inherits: false, initialValue: "transparent" });
  } catch {
    // Another copy of the component has done so.
  }
}

/** A transparent surface goes by the page's colour scheme. @param {string} name @param {string} surface */
function against(name, surface) {
  const isDark =
    "(clamp(0, 135 - 0.3 * r - 0.59 * g - 0.11 * b, 1) * alpha + var(--is-dark) * (1 - alpha))";
  const channels = [0, 2, 4].map((at) => {
    const [light, dark] = COLOURS[name].map((hex) => parseInt(hex.slice(at, at + 2), 16));
    return `calc(${light} + ${dark - light} * ${isDark})`;
  });
  return `rgb(from var(--ttt-under-${surface}) ${channels.join(" ")} / 1)`;
}

/** @param {(name: string, surface: string) => string} colourOf */
function palette(colourOf) {
  const rules = Object.keys(COLOURS).map(
    (name) =>
      `--${name}: var(--ttt-${name}, ${colourOf(name, ON_A_CELL.includes(name) ? "cell" : "frame")});`,
  );
  return `${rules.join("\n")} --cell-text: var(--ttt-text, ${colourOf("text", "cell")});`;
}

/** @param {string} frame its selector */
export const theme = (frame) => `
${frame} {
  --is-dark: 0; --background: var(--ttt-background, #ffffff);
  --ttt-under-frame: var(--background); --ttt-under-cell: var(--ttt-cell, var(--background));
  ${palette((name) => `#${COLOURS[name][0]}`)}
}
@media (prefers-color-scheme: dark) {
  ${frame} {
    --is-dark: 1; --background: var(--ttt-background, #181a27);
    ${palette((name) => `#${COLOURS[name][1]}`)}
  }
}
@supports (color: rgb(from red calc(r * alpha) g b)) { ${frame} { ${palette(against)} } }`;

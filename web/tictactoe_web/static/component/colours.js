// Arithmetic on colours, as WCAG defines it.

/** @typedef {number[]} Colour red, green, blue and opacity, each from 0 to 1 */

/** @param {string} hex six digits @returns {Colour} */
export const fromHex = (hex) => [
  ...[0, 2, 4].map((at) => parseInt(hex.slice(at, at + 2), 16) / 255),
  1,
];

/** @param {Colour} colour */
export const toCss = ([red, green, blue, opacity]) =>
  `rgb(${[red, green, blue].map((part) => Math.round(255 * part)).join(" ")} / ${opacity})`;

/** @param {Colour} top @param {Colour} bottom an opaque one @returns {Colour} */
export const over = (top, bottom) => [
  ...[0, 1, 2].map((at) => top[at] * top[3] + bottom[at] * (1 - top[3])),
  1,
];

/** @param {Colour} colour */
export function luminance(colour) {
  const [red, green, blue] = colour.map((part) =>
    part <= 0.04045 ? part / 12.92 : ((part + 0.055) / 1.055) ** 2.4,
  );
  return 0.2126 * red + 0.7152 * green + 0.0722 * blue;
}

/** @param {Colour} ink @param {Colour[]} surfaces @returns the least ratio, from 1 to 21 */
export function contrast(ink, surfaces) {
  const ratios = surfaces.map(
    (surface) => (luminance(over(ink, surface)) + 0.05) / (luminance(surface) + 0.05),
  );
  return Math.min(...ratios.map((ratio) => Math.max(ratio, 1 / ratio)));
}

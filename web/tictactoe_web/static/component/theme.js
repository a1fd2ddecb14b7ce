// The colours that a page does not set. Each is chosen to show up on what is really beneath it.
// That is measured, as CSS can see neither the backgrounds around an element nor into a gradient.
import { contrast, fromHex, luminance, over, toCss } from "./colours.js";
import { make, OUTSIDE_ANY_FORM } from "./dom.js";

/** @import { Colour } from "./colours.js" */

/** On a light surface, and on a dark one. */
const PALETTE = {
  background: ["ffffff", "181a27"],
  tint: ["4258a6", "b0bcff"],
  highlight: ["fde9a9", "554717"],
  text: ["1b1d2b", "eceefa"],
  muted: ["565b73", "a6abc6"],
  warning: ["8a4b00", "ffc46b"],
  x: ["4f46e5", "9aa2ff"],
  o: ["c2255c", "ff85ad"],
  grid: ["4a3414", "f1e3c6"],
  aim: ["12407a", "a5d0ff"],
  alarm: ["b81414", "ff8787"],
};
const [BLACK, WHITE] = ["000000", "ffffff"].map(fromHex);
const [WOOD, BLACK_STONE, WHITE_STONE] = ["e3bb74", "232327", "eceae4"].map(fromHex);
const [TEXT_CONTRAST, MARK_CONTRAST] = [4.5, 3];
const [TINT_OPACITY, VEIL_OPACITY] = [0.1, 0.75];
const COMPUTED_COLOUR = /\b(?:rgba?|color|(?:ok)?l(?:ab|ch))\([^()]*\)/g;

/** @param {keyof PALETTE} name @param {boolean} isDark */
const shade = (name, isDark) => fromHex(PALETTE[name][Number(isDark)]);

/** @param {Colour[]} surfaces */
const areDark = (surfaces) => contrast(WHITE, surfaces) > contrast(BLACK, surfaces);

/** @param {(Colour | undefined)[]} wishes @param {Colour[]} surfaces */
function legible(wishes, surfaces, least = TEXT_CONTRAST) {
  const ink = wishes.find((wish) => wish && contrast(wish, surfaces) >= least);
  return ink ?? (areDark(surfaces) ? WHITE : BLACK);
}

/** A stone that would sink into the board gets a rim. @param {Colour[]} wood */
function onWood(wood) {
  const isDark = areDark(wood);
  const grid = legible([shade("grid", isDark)], wood);
  const rim = (/** @type {Colour} */ stone) =>
    contrast(stone, wood) < MARK_CONTRAST ? grid : grid.with(3, 0);
  return {
    ...{ wood: WOOD, grid, "black-rim": rim(BLACK_STONE), "white-rim": rim(WHITE_STONE) },
    aim: legible([shade("aim", isDark)], wood, MARK_CONTRAST),
    alarm: legible([shade("alarm", isDark)], wood, MARK_CONTRAST),
  };
}

/** @param {Element} element @returns {Element[]} it and all around it, the outermost first */
function lineage(element) {
  const root = element.parentNode;
  const host = root?.nodeType === Node.DOCUMENT_FRAGMENT_NODE ? Reflect.get(root, "host") : null;
  const parent = element.assignedSlot ?? element.parentElement ?? host;
  return parent ? [...lineage(parent), element] : [element];
}

export class Theme {
  /** The browser resolves any colour that is written to this. */
  #probe = make("span", { hidden: "" });
  /** Any look that this has comes from a page's rule for buttons, which outweighs ours. */
  #decoy = make("button", { ...OUTSIDE_ANY_FORM, class: "decoy", hidden: "" });
  #observer = new MutationObserver(() => this.#applySoon());
  #watching = new AbortController();
  #request = 0;
  #host;
  #frame;

  /** @param {HTMLElement} host @param {HTMLElement} frame */
  constructor(host, frame) {
    this.#host = host;
    this.#frame = frame;
    frame.append(this.#probe, this.#decoy);
  }

  /** Follow the ways in which a page changes its colours. */
  watch() {
    const [{ ownerDocument }, around] = [this.#host, lineage(this.#host)];
    const options = { capture: true, signal: (this.#watching = new AbortController()).signal };
    for (const element of around) this.#observer.observe(element, { attributes: true });
    const everything = { attributes: true, childList: true, characterData: true, subtree: true };
    if (ownerDocument.head) this.#observer.observe(ownerDocument.head, everything);
    const apply = () => this.#applySoon();
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", apply, options);
    addEventListener("resize", apply, options);
    ownerDocument.addEventListener("load", apply, options); // of a style sheet
    ownerDocument.addEventListener("click", apply, options); // on a switch that rewrites rules unseen
    ownerDocument.addEventListener(
      "transitionend",
      ({ target }) => around.some((element) => element === target) && apply(),
      options,
    );
  }

  stop() {
    this.#observer.disconnect();
    this.#watching.abort();
    cancelAnimationFrame(this.#request);
  }

  apply() {
    const { padding, borderWidth, backgroundColor } = getComputedStyle(this.#decoy);
    this.#frame.classList.toggle("guarded", /[1-9]/.test(padding + borderWidth + backgroundColor));
    const hostsText = getComputedStyle(this.#host).color;
    this.#probe.style.color = hostsText;
    const inherited = this.#resolve(hostsText);
    const text = this.#given("text") ? this.#resolve("var(--ttt-text)") : undefined;
    const { surfaces, background, veil } = this.#ground(inherited, text);
    const isDark = areDark(surfaces);
    // Lighter than the lightest of a dark surface, or darker than the darkest of a light one.
    const nearest = surfaces[isDark ? surfaces.length - 1 : 0];
    const cell = over(shade("tint", isDark).with(3, TINT_OPACITY), nearest);
    const cells = this.#given("cell") ? this.#paint("cell", surfaces) : [cell];
    const areCellsDark = areDark(cells);
    const ink = text ?? legible([inherited, shade("text", isDark)], surfaces);
    const highlight = shade("highlight", areCellsDark);
    const colours = {
      ...{ background, veil, cell, text: ink, highlight },
      ...this.#onHighlight(
        this.#given("highlight") ? this.#paint("highlight", surfaces) : [highlight],
      ),
      ...onWood(this.#given("board") ? this.#paint("board", surfaces) : [WOOD]),
      focus: legible([shade("x", isDark), ink], [...surfaces, ...cells], MARK_CONTRAST),
      muted: legible([shade("muted", isDark), ink], surfaces),
      warning: legible([shade("warning", isDark), ink], surfaces),
      "cell-text": legible([ink, shade("text", areCellsDark)], cells),
      x: legible([shade("x", areCellsDark)], cells, MARK_CONTRAST),
      o: legible([shade("o", areCellsDark)], cells, MARK_CONTRAST),
    };
    for (const [name, colour] of Object.entries(colours))
      this.#frame.style.setProperty(`--chosen-${name}`, toCss(colour));
  }

  #applySoon() {
    cancelAnimationFrame(this.#request);
    this.#request = requestAnimationFrame(() => this.apply());
  }

  /** The page's own marks stay, if they show up there. @param {Colour[]} surfaces */
  #onHighlight(surfaces) {
    const isDark = areDark(surfaces);
    const markOf = (/** @type {"x" | "o"} */ name) => {
      const given = this.#given(name) ? this.#resolve(`var(--ttt-${name})`) : undefined;
      return legible([given, shade(name, isDark)], surfaces, MARK_CONTRAST);
    };
    const text = legible([shade("text", isDark)], surfaces);
    return { "lit-x": markOf("x"), "lit-o": markOf("o"), "lit-text": text };
  }

  /** What the text stands on. @param {Colour} inherited @param {Colour} [text] the page's own choice */
  #ground(inherited, text) {
    // Where no colour says otherwise, as over a photograph, light text means a dark page.
    const guess = [shade("background", luminance(inherited) > 0.4)];
    const backdrop = lineage(this.#host).reduce((below, element) => {
      const style = getComputedStyle(element);
      return style.backgroundImage.includes("url(") ? guess : this.#layer(style, below);
    }, guess);
    const isGiven = this.#given("background");
    const seen = isGiven ? this.#paint("background", backdrop) : backdrop;
    const background = shade("background", text ? !areDark([text]) : areDark(seen));
    const clear = background.with(3, 0);
    if (!isGiven) return { surfaces: [background], background, veil: clear };
    // No one colour can be read on a gradient from light to dark.
    const needsVeil = !text && contrast(legible([], seen), seen) < TEXT_CONTRAST;
    const veil = needsVeil ? background.with(3, VEIL_OPACITY) : clear;
    return { surfaces: seen.map((surface) => over(veil, surface)), background, veil };
  }

  /** @param {string} name */
  #given(name) {
    return getComputedStyle(this.#frame).getPropertyValue(`--ttt-${name}`).trim() !== "";
  }

  /** @param {string} name of a property that holds a background @param {Colour[]} below */
  #paint(name, below) {
    this.#probe.style.background = `var(--ttt-${name})`;
    return this.#layer(getComputedStyle(this.#probe), below);
  }

  /** @param {CSSStyleDeclaration} style @param {Colour[]} below @returns the darkest and lightest */
  #layer({ backgroundColor, backgroundImage }, below) {
    let seen = below;
    for (const layer of [[backgroundColor], backgroundImage.match(COMPUTED_COLOUR)]) {
      const tops = layer?.map((colour) => this.#resolve(colour));
      seen = tops?.flatMap((top) => seen.map((bottom) => over(top, bottom))) ?? seen;
    }
    const sorted = seen.toSorted((a, b) => luminance(a) - luminance(b));
    return [sorted[0], sorted[sorted.length - 1]];
  }

  /** A mix is computed as `color(srgb …)`, whatever went in. @param {string} colour @returns {Colour} */
  #resolve(colour) {
    this.#probe.style.outlineColor = `color-mix(in srgb, ${colour}, ${colour})`;
    const parts = getComputedStyle(this.#probe).outlineColor.match(/-?\d[\d.]*(e-?\d+)?/g) ?? [];
    const [red = 0, green = 0, blue = 0, opacity = 1] = parts.map(Number);
    return [red, green, blue, opacity].map((part) => Math.max(0, Math.min(part, 1)));
  }
}

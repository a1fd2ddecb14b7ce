// Buttons with a drawn icon and a name.
import { button, make, shape } from "./dom.js";

/** The name on show, the strokes of a 24×24 icon, and a longer name if that one is too short. */
const CONTROLS = {
  start: ["Start", "M6 5v14M18 5l-7 7 7 7", "Go to the start"],
  back: ["Back", "M15 5l-7 7 7 7", "Step back"],
  forward: ["Forward", "M9 5l7 7-7 7", "Step forward"],
  end: ["End", "M18 5v14M6 5l7 7-7 7", "Go to the end"],
  "take-back": ["Take back", "M8 4L3.5 8.5 8 13M4 8.5h10.5a5.5 5.5 0 0 1 0 11H9"],
  restart: ["Restart", "M19.5 13.5a7.7 7.7 0 1 1-1.5-6.5l2 2M20 3.5V9h-5.5"],
  pause: ["Pause", "M8.5 5v14M15.5 5v14"],
  edit: ["Set up", "M4 20l1-4.5L16.5 4 20 7.5 8.5 19zM14 6.5l3.5 3.5", "Set up a position"],
  hint: ["Hint", "M9 17c0-3-3-4-3-8a6 6 0 0 1 12 0c0 4-3 5-3 8zM10 21h4"],
};

/** @param {string} strokes an SVG path */
export function icon(strokes) {
  const attributes = { class: "icon", viewBox: "0 0 24 24", "aria-hidden": "true" };
  const pen = { fill: "none", stroke: "currentColor", "stroke-width": 2 };
  const ends = { "stroke-linecap": "round", "stroke-linejoin": "round" };
  return shape("svg", attributes, shape("path", { d: strokes, ...pen, ...ends }));
}

/** @param {keyof CONTROLS} kind @param {() => void} action */
export function control(kind, action) {
  const [name, strokes, label = name] = CONTROLS[kind];
  const element = button({ class: kind, "aria-label": label, title: label }, "", action);
  element.append(icon(strokes), make("span", {}, name));
  return element;
}

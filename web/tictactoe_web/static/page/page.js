// The page's model picker, and the heat map that follows the game beside it.
import { make } from "../component/dom.js";
import { squareName } from "../component/rules.js";
import { Service, ServiceError, toPosition } from "../component/service.js";
import { TicTacToeElement } from "../tic-tac-toe.js";

/** @import { Game, Status } from "../component/rules.js" */

/** @param {string} id @returns {any} */
const byId = (id) => document.getElementById(id);

const [game, picker, heatMap, note] = ["served-game", "picker", "heat-map", "heat-note"].map(byId);
const service = new Service(new URL("..", import.meta.url).href, () => game.token);
let scoring = new AbortController();

async function listModels() {
  try {
    /** @type {{ models: { name: string, boardSize: number, winLength: number }[] }} */
    const { models } = await service.call("ListModels", {});
    const options = models.map(({ name, boardSize: size, winLength }) =>
      make("option", { value: name }, `${name} (${size}×${size}, ${winLength} in a row)`),
    );
    picker.elements.model.replaceChildren(...options);
    if (models.some(({ name }) => name === "8x8-k5")) picker.elements.model.value = "8x8-k5";
    byId("sign-in").hidden = true;
    applyChoices();
  } catch (error) {
    if (!(error instanceof ServiceError)) throw error;
    note.textContent = error.message;
    byId("sign-in").hidden = error.reason !== "TOKEN_INVALID";
  }
}

function applyChoices() {
  for (const [name, value] of new FormData(picker)) game.setAttribute(name, value);
}

/** @param {Game & { cells: number[], status: Status }} position */
async function drawHeatMap({ cells, status, ...rules }) {
  scoring.abort();
  const { signal } = (scoring = new AbortController());
  const model = game.getAttribute("model");
  if (!model) return;
  let chances = cells.map(() => 0);
  let caption = "The game is over.";
  if (status === "IN_PROGRESS") {
    const position = toPosition({ game: rules, cells, status, winningCells: [] });
    try {
      const answer = await service.call("MoveScores", { position, model }, { signal });
      const best = squareName(rules, answer.rankedMoves[0]);
      chances = answer.probabilities;
      caption = `For ${answer.player.at(-1)}, ${answer.model} likes ${best} best. Figures are percentages.`;
    } catch (error) {
      caption = /** @type {Error} */ (error).message;
    }
  }
  if (signal.aborted) return;
  const hottest = Math.max(...chances) || 1;
  note.textContent = caption;
  heatMap.style.setProperty("--size", String(rules.size));
  heatMap.replaceChildren(...cells.map((mark, cell) => tile(mark, chances[cell], hottest)));
}

/** @param {number} mark @param {number} chance @param {number} hottest */
function tile(mark, chance, hottest) {
  if (mark !== 0) return make("span", { class: mark === 1 ? "x" : "o" }, mark === 1 ? "X" : "O");
  const element = make("span", {}, chance >= 0.005 ? String(Math.round(100 * chance)) : "");
  element.style.setProperty("--heat", `${100 * Math.sqrt(chance / hottest)}%`);
  return element;
}

picker.addEventListener("change", applyChoices);
game.addEventListener("position", (/** @type {CustomEvent} */ event) => drawHeatMap(event.detail));
byId("sign-in").addEventListener("submit", (/** @type {SubmitEvent} */ event) => {
  event.preventDefault();
  for (const element of document.querySelectorAll("tic-tac-toe")) {
    if (element instanceof TicTacToeElement) element.token = byId("token").value.trim();
  }
  listModels();
});
byId("script-address").textContent = new URL("../tic-tac-toe.js", import.meta.url).href;
listModels();

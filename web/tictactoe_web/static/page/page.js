// The page's first board, and all that goes with it.
import { make, setText } from "../component/dom.js";
import { Service } from "../component/service.js";
import { Task } from "../component/task.js";
import { TicTacToeElement } from "../tic-tac-toe.js";
import { HeatMap } from "./heat-map.js";
import { byId } from "./lookup.js";
import { Picker } from "./picker.js";
import { Reviews } from "./reviews.js";
import { SignIn } from "./sign-in.js";

const SERVER = new URL("..", import.meta.url).href;

const signIn = new SignIn(SERVER, useToken);
const service = new Service(
  SERVER,
  () => signIn.token,
  (error) => signIn.hear(error),
);
const heatMap = new HeatMap(service);
const reviews = new Reviews(() => signIn.token);
const game = /** @type {TicTacToeElement} */ (
  make(/** @type {any} */ ("tic-tac-toe"), {
    id: "served-game",
    coordinates: "",
    evaluation: "",
    hint: "",
  })
);

// Until the models are known the board stays off the page, where it would play as minimax.
const listing = new Task(() => {
  if (listing.error)
    setText(byId("waiting"), `The board waits for the server. ${listing.error.message}`);
});
listing.run(async (signal) => {
  const { models } = await service.call("ListModels", {}, { signal });
  new Picker(models, game);
  byId("waiting").replaceWith(game);
});

/** @param {string} token */
function useToken(token) {
  for (const element of [game, ...document.querySelectorAll("tic-tac-toe")]) {
    if (element instanceof TicTacToeElement) element.token = token;
  }
  listing.resume();
  heatMap.task.resume();
}

game.addEventListener("position", (event) => {
  const { detail } = /** @type {CustomEvent} */ (event);
  heatMap.follow(detail, game.getAttribute("model"));
  reviews.follow(detail, game);
});
document.addEventListener("problem", (event) =>
  signIn.hear(/** @type {CustomEvent} */ (event).detail),
);
byId("script-address").textContent = new URL("../tic-tac-toe.js", import.meta.url).href;

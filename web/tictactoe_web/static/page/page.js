// Asks the server what it can do, and then shows the views.
import "../tic-tac-toe.js";
import { setText } from "../component/dom.js";
import { Service } from "../component/service.js";
import { Task } from "../component/task.js";
import { byId } from "./lookup.js";
import { Offer } from "./offer.js";
import { migrateSavedGames } from "./saved-games.js";
import { SignIn } from "./sign-in.js";
import { Views } from "./views.js";

const SERVER = new URL("..", import.meta.url).href;

/** @type {Views | undefined} */
let views;

const signIn = new SignIn(SERVER, () => {
  for (const board of document.querySelectorAll("tic-tac-toe")) board.token = signIn.token;
  opening.resume();
  views?.retry();
});
const service = new Service(
  SERVER,
  () => signIn.token,
  (error) => signIn.hear(error),
);
const opening = new Task(() => {
  if (opening.error)
    setText(byId("waiting"), `The board waits for the server. ${opening.error.message}`);
});

migrateSavedGames();
document.addEventListener("submit", (event) => event.preventDefault());
document.addEventListener("problem", (event) =>
  signIn.hear(/** @type {CustomEvent} */ (event).detail),
);
opening.run(async (signal) => {
  views = new Views(await Offer.of(service, signal), service, signIn);
  byId("waiting").remove();
});

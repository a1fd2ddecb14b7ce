// Load with <script type="module" src=".../tic-tac-toe.js"></script>.
import { TicTacToeElement } from "./component/element.js";

if (!customElements.get("tic-tac-toe")) customElements.define("tic-tac-toe", TicTacToeElement);

export { TicTacToeElement };

// <tic-tac-toe> in JSX. React 19 takes the listeners as props; React 18 needs `addEventListener`.
import type { DetailedHTMLProps, HTMLAttributes } from "react";
import type { TicTacToeAttributes, TicTacToeElement, TicTacToeEventMap } from "../tic-tac-toe.js";

type Listeners = {
  [Type in keyof TicTacToeEventMap as `on${Type}`]?: (event: TicTacToeEventMap[Type]) => void;
};

declare module "react" {
  namespace JSX {
    interface IntrinsicElements {
      "tic-tac-toe": DetailedHTMLProps<HTMLAttributes<TicTacToeElement>, TicTacToeElement> &
        TicTacToeAttributes &
        Listeners;
    }
  }
}

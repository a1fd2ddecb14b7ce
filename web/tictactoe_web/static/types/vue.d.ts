// <tic-tac-toe> in Vue's templates.
import type { HTMLAttributes, PublicProps } from "vue";
import type { TicTacToeAttributes, TicTacToeElement, TicTacToeEventMap } from "../tic-tac-toe.js";

type Listeners = {
  [Type in keyof TicTacToeEventMap as `on${Capitalize<Type>}`]?: (
    event: TicTacToeEventMap[Type],
  ) => void;
};

declare module "vue" {
  interface GlobalComponents {
    "tic-tac-toe": new () => TicTacToeElement & {
      $props: HTMLAttributes & PublicProps & TicTacToeAttributes & Listeners;
    };
  }
}

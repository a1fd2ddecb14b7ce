// The types of <tic-tac-toe>. For a framework's templates, add types/react.d.ts or types/vue.d.ts.

export type Player = "X" | "O";
export type Rule = "freestyle" | "exact" | "renju";
export type Status = "IN_PROGRESS" | "X_WON" | "O_WON" | "DRAW";

/** Each but `token` reflects an attribute: `boardSize` is `board-size`. Unset, it is false or undefined. */
export interface TicTacToeProperties {
  /** Both sides play, game after game. */
  autoPlay: boolean;
  /** The engine's moves are random. */
  quantum: boolean;
  /** Enumerates every game of 3×3. */
  solve: boolean;
  /** A person plays both sides, and the engine shows its best lines. */
  analysis: boolean;
  /** A game to review: ATN, SGF, PSQ or a list of moves. */
  record: string | undefined;
  /** Where a review opens. */
  openAt: "start" | "end" | undefined;

  boardSize: number | undefined;
  winLength: number | undefined;
  rule: Rule | undefined;
  firstPlayer: Player | undefined;
  /** A board to start from, such as `XO./.X./O..`. */
  position: string | undefined;
  /** Who moves first from `position`, which may then have any marks. */
  nextPlayer: Player | undefined;
  /** Moves to start with, such as `h8 i9`. A restart goes back to the board after them. */
  moves: string | undefined;
  /** The moves after those, of a game that goes on. A restart drops them. */
  played: string | undefined;
  /** For an analysis: its lines, such as `h8 i9 (j9 k9) j10`. */
  variations: string | undefined;
  /** Minutes for each side, and seconds added for each move, such as `5+3`. */
  clock: string | undefined;
  /** X's milliseconds and O's, of a game that goes on, such as `90000,120000`. */
  timeLeft: string | undefined;
  /** Who sets the first three stones of a Swap2 opening. */
  swap2: "person" | "engine" | undefined;

  /** The person's side. */
  human: Player | undefined;
  model: string | undefined;
  /** From 1, a beginner, to 5. */
  level: number | undefined;
  engine: "policy" | "search" | "guided" | undefined;
  /** The address of the service. */
  server: string | undefined;
  /** The bearer token for the service. It stays out of the markup. */
  token: string | undefined;

  appearance: "marks" | "stones" | undefined;
  coordinates: boolean;
  evaluation: boolean;
  hint: boolean;
  moveList: boolean;
  moveNumbers: boolean;
  heatMap: boolean;
}

/** Cells run by rows from the top left: 1 is X, -1 is O and 0 is empty. A move is a cell's index, or -1 for a pass. */
export interface TicTacToeEventMap {
  move: CustomEvent<{ move: number; player: Player; cells: number[] }>;
  gameover: CustomEvent<{ status: Status; winningCells: number[]; isOnTime?: true }>;
  position: CustomEvent<{
    size: number;
    winLength: number;
    rule: Rule;
    firstPlayer: Player;
    cells: number[];
    status: Status;
    nextPlayer: Player;
    /** The board before the first move. */
    start: { cells: number[]; nextPlayer: Player };
    /** Those that lead to the board on show. */
    moves: number[];
    allMoves: number[];
    finalStatus: Status;
    /** In play: the person's side, once it is settled. */
    human?: Player;
    /** With a clock, in milliseconds. */
    timeLeft?: Record<Player, number>;
    /** In an analysis that has several lines: all of them, as the attribute takes them. */
    variations?: string;
  }>;
  /** Each second, while a clock runs. */
  tick: CustomEvent<{ timeLeft: Record<Player, number> }>;
  review: CustomEvent<{
    atn: string;
    warnings: { line: number; column: number; message: string }[];
  }>;
  problem: CustomEvent<{ reason: string; message: string }>;
}

type EventMap = TicTacToeEventMap & HTMLElementEventMap;

export interface TicTacToeElement extends HTMLElement, TicTacToeProperties {
  /** Goes back to the board that `position` and `moves` give. */
  restart(): void;
  /** Goes that many moves forward, or back if the count is negative. */
  step(count: number): void;

  addEventListener<Type extends keyof EventMap>(
    type: Type,
    listener: (this: TicTacToeElement, event: EventMap[Type]) => unknown,
    options?: boolean | AddEventListenerOptions,
  ): void;
  addEventListener(...parameters: Parameters<HTMLElement["addEventListener"]>): void;
  removeEventListener<Type extends keyof EventMap>(
    type: Type,
    listener: (this: TicTacToeElement, event: EventMap[Type]) => unknown,
    options?: boolean | EventListenerOptions,
  ): void;
  removeEventListener(...parameters: Parameters<HTMLElement["removeEventListener"]>): void;
}

export const TicTacToeElement: { prototype: TicTacToeElement; new (): TicTacToeElement };

type Dashed<Name> = Name extends `${infer First}${infer Rest}`
  ? `${First extends Lowercase<First> ? First : `-${Lowercase<First>}`}${Dashed<Rest>}`
  : Name;

/** What a template may set: each property, by its own name or its attribute's. */
export type TicTacToeAttributes = {
  [Name in keyof TicTacToeProperties as Name | Dashed<Name>]?:
    | TicTacToeProperties[Name]
    | (number extends TicTacToeProperties[Name] ? `${number}` : never)
    | null;
};

declare global {
  interface HTMLElementTagNameMap {
    "tic-tac-toe": TicTacToeElement;
  }
}

"""A game at the terminal, from its first prompt to its last."""

import re
import sys
from dataclasses import dataclass, replace

import click

from tictactoe_cli._game_files import SaveFile, set_up_moves, with_move
from tictactoe_cli._output import draw_position, show, standing
from tictactoe_cli._views import summary_of
from tictactoe_client import Budget, Client, TicTacToeError
from tictactoe_game import InputError, Position, Rule, player_name
from tictactoe_game.atn import GameRecord

HUMAN = "human"

_HELP = "Type a square (b2) or a cell's number, or: hint, undo, quit."


@dataclass
class GameLoop:
    client: Client
    game: GameRecord
    players: dict[int, str]
    model: str | None
    level: int | None
    seed: int
    limits: Budget
    save: SaveFile | None

    @property
    def position(self) -> Position:
        """Its last moves are only those that were played, and none that set the board up."""
        position = self.game.positions()[-1]
        played = len(self.game.moves) - set_up_moves(self.game)
        return replace(position, last_moves=position.last_moves[-played:] if played > 0 else ())

    def run(self) -> None:
        names = ", ".join(f"{player_name(side)}: {name}" for side, name in self.players.items())
        show(f"{_goal_of(self.position)} {names}.")
        if HUMAN in self.players.values():
            show(_HELP)
        self._draw()
        while not self.position.is_over:
            if self.players[self.position.player] != HUMAN:
                self._make(self._engine_move())
            elif not self._take_turn():
                break
        show(standing(self.position) if self.position.is_over else "The game is unfinished.")
        if self.save and any(self.position.cells):
            self.save.write(self.game)
            show(f"Saved in {self.save.path}.")

    def _take_turn(self) -> bool:
        """Carry out one line of input, and return whether to go on."""
        click.echo(f"{player_name(self.position.player)}> ", nl=False)
        line = sys.stdin.buffer.readline(1024).decode(errors="replace")
        word = line.strip().lower()
        if not line or not sys.stdin.isatty():
            click.echo()
        if not line or word in ("q", "quit", "exit"):
            return False
        if word in ("u", "undo"):
            self._undo()
        elif word in ("h", "hint"):
            show(self._hint())
        elif word in ("", "?", "help"):
            show(_HELP)
        else:
            self._try_move(word)
        return True

    def _try_move(self, word: str) -> None:
        position = self.position
        try:
            move = _read_move(word, position)
            position.play(move)
        except InputError as error:
            show(f"{error} {_HELP}")
        else:
            self._make(move)

    def _engine_move(self) -> int:
        engine = self.players[self.position.player]
        if engine == "quantum":
            return self.client.quantum_branch(self.position, seed=self.seed).move
        return self.client.choose_move(
            self.position,
            engine="search" if engine == "minimax" else engine,
            model=self.model,
            level=self.level,
            seed=self.seed,
            limits=self.limits,
        ).move

    def _hint(self) -> str:
        name = self.position.config.square_name
        try:
            analysis = self.client.analyze(
                self.position, model=self.model, limits=self.limits, lines=1, seed=self.seed
            )
            return f"Try {name(analysis.moves[0].move)}. {summary_of(analysis)}"
        except TicTacToeError as error:
            if error.reason != "SEARCH_DISABLED":
                return f"No hint: {error}"
        try:
            move = self.client.choose_move(self.position, model=self.model).move
            return f"Try {name(move)}. That is the model's choice: this server does not search."
        except TicTacToeError as error:
            return f"No hint: {error}"

    def _undo(self) -> None:
        """Go back to before a person's last move, so that the engine's reply goes too."""
        played = list(enumerate(self.game.positions()))[set_up_moves(self.game) : -1]
        own_plies = [ply for ply, before in played if self.players[before.player] == HUMAN]
        if not own_plies:
            show("There is no move of yours to undo.")
            return
        self._keep(replace(self.game, moves=self.game.moves[: own_plies[-1]]))
        self._draw()

    def _make(self, move: int) -> None:
        mover = player_name(self.position.player)
        self._keep(with_move(self.game, move))
        show(f"{mover} plays {self.position.config.square_name(move)}.")
        self._draw()

    def _draw(self) -> None:
        show(
            "",
            draw_position(self.position, self.game.moves[-1].move if self.game.moves else None),
            "",
        )

    def _keep(self, game: GameRecord) -> None:
        """Save after every change, so that a lost connection or Ctrl-C loses nothing."""
        self.game = game
        if self.save:
            self.save.write(game)


def _goal_of(position: Position) -> str:
    length, black = position.config.win_length, player_name(position.first_player)
    return {
        Rule.FREESTYLE: f"{length} in a row wins.",
        Rule.EXACT: f"Exactly {length} in a row wins.",
        Rule.RENJU: f"Renju: 5 in a row wins, and {black} has forbidden moves.",
    }[position.config.rule]


def _read_move(word: str, position: Position) -> int:
    """The mover's letter may come before a square. Before a number, it would be a file."""
    if word.isdecimal():
        return int(word)
    mover = player_name(position.player).lower()
    match = re.fullmatch(rf"(?:{mover}\s*)?([a-z])\s*([0-9]+)", word)
    return position.config.parse_square(match[1] + match[2] if match else word)

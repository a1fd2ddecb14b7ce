"""`tictactoe play`: a game at the terminal."""

import sys
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import Any

import click

from tictactoe_client._cli.options import (
    game_options,
    level_option,
    seed_option,
    with_client,
    with_limits,
)
from tictactoe_client._cli.output import draw_position, show, standing
from tictactoe_client._cli.views import summary_of
from tictactoe_client._client import Client
from tictactoe_client._errors import TicTacToeError
from tictactoe_client._fields import Budget
from tictactoe_game import GameConfig, InputError, O, Position, X, player_name
from tictactoe_game.atn import GameRecord, write_atn
from tictactoe_game.checks import check_level, require_game
from tictactoe_support.files import check_writable, write_atomically

_HUMAN = "human"
_PLAYERS = click.Choice([_HUMAN, "policy", "guided", "minimax", "quantum"])
_HELP = "Type a square (b2) or a cell's number, or: hint, undo, quit."


@click.command()
@click.option("--x", "x_player", type=_PLAYERS, default=_HUMAN, help="Who plays X.")
@click.option(
    "--o",
    "o_player",
    type=_PLAYERS,
    help="Who plays O.  [default: policy, or minimax where no model plays the game]",
)
@click.option(
    "--engine",
    type=click.Choice(["policy", "search", "guided"]),
    help="The engine that plays O; the same as --o.",
)
@click.option("--board-size", type=int, help="From 3 to 20.  [default: the model's, or 3]")
@game_options
@level_option
@seed_option
@with_limits
@click.option("--save", type=click.Path(path_type=Path), help="Keep the game in this ATN file.")
@with_client
def play(
    client: Client,
    x_player: str,
    o_player: str | None,
    engine: str | None,
    board_size: int | None,
    win_length: int | None,
    first_player: str,
    **options: Any,
) -> None:
    """Play a game: people or engines, on either side."""
    if options["save"]:
        check_writable(options["save"])
    if options["level"] is not None:
        check_level(options["level"])
    config = _game(client, options["model"], board_size, win_length)
    if o_player and engine:
        raise InputError("Choose --o or --engine, not both.")
    o_player = o_player or ("minimax" if engine == "search" else engine)
    players = {X: x_player, O: o_player or _default_engine(client, config)}
    start = Position.empty(config, X if first_player == "X" else O)
    _Game(client, start, players, **options).run()


def _game(client: Client, model: str | None, size: int | None, length: int | None) -> GameConfig:
    if not model:
        return GameConfig(3 if size is None else size, length)
    config = client.policy(model).config
    require_game(config, GameConfig(size or config.board_size, length or config.win_length))
    return config


def _default_engine(client: Client, config: GameConfig) -> str:
    games = {GameConfig(info.board_size, info.win_length) for info in client.list_models().models}
    return "policy" if config in games else "minimax"


@dataclass
class _Game:
    client: Client
    start: Position
    players: dict[int, str]
    model: str | None
    level: int | None
    seed: int | None
    limits: Budget
    save: Path | None
    moves: list[int] = field(default_factory=list)

    @property
    def position(self) -> Position:
        return GameRecord.of(self.start, self.moves).positions()[-1]

    def run(self) -> None:
        names = ", ".join(f"{player_name(side)}: {name}" for side, name in self.players.items())
        show(f"{self.start.config.win_length} in a row wins. {names}.")
        if _HUMAN in self.players.values():
            show(_HELP)
        self._draw()
        while not self.position.is_over:
            if self.players[self.position.player] != _HUMAN:
                self._make(self._engine_move())
            elif not self._take_turn():
                break
        show(standing(self.position) if self.position.is_over else "The game is unfinished.")
        if self.save and self.moves:
            show(f"Saved in {self.save}.")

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
        square = word.replace(" ", "").removeprefix(player_name(position.player).lower())
        try:
            move = int(square) if square.isdecimal() else position.config.parse_square(square)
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
        name = self.start.config.square_name
        try:
            analysis = self.client.analyze(
                self.position, engine="guided", model=self.model, limits=self.limits
            )
            return f"Try {name(analysis.moves[0].move)}. {summary_of(analysis)}"
        except TicTacToeError:
            pass  # a server without search can still ask its model
        try:
            return f"Try {name(self.client.choose_move(self.position, model=self.model).move)}."
        except TicTacToeError as error:
            return f"No hint: {error}"

    def _undo(self) -> None:
        """Go back to before a person's last move, so that the engine's reply goes too."""
        sides = [self.start.first_player * (-1) ** ply for ply in range(len(self.moves))]
        own_plies = [ply for ply, side in enumerate(sides) if self.players[side] == _HUMAN]
        if not own_plies:
            show("There is no move of yours to undo.")
            return
        del self.moves[own_plies[-1] :]
        self._save()
        self._draw()

    def _make(self, move: int) -> None:
        mover = player_name(self.position.player)
        self.moves.append(move)
        self._save()
        show(f"{mover} plays {self.start.config.square_name(move)}.")
        self._draw()

    def _draw(self) -> None:
        show("", draw_position(self.position, self.moves[-1] if self.moves else None), "")

    def _save(self) -> None:
        """After every change, so that a lost connection or Ctrl-C loses nothing."""
        if self.save:
            headers = [(f"Player{player_name(side)}", name) for side, name in self.players.items()]
            headers.append(("Date", date.today().isoformat()))
            record = GameRecord.of(self.start, self.moves, headers)
            write_atomically(self.save, write_atn(record).encode())

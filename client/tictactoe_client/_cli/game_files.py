"""Games in files: reading them, and keeping the one that is being played."""

from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

import click

from tictactoe_client._cli.output import printable, show, standing
from tictactoe_game import InputError, Position, format_board, parse_board
from tictactoe_game.atn import MAX_ATN_BYTES, GameRecord, read_atn_games, write_atn
from tictactoe_support.files import decode, write_atomically

_START_BOARD = "StartBoard"


def read_games(file: BinaryIO, encoding: str | None) -> list[GameRecord]:
    """Any warnings go to standard error."""
    content = file.read(4 * MAX_ATN_BYTES + 4)  # past the limit in any encoding, if it is cut
    games = read_atn_games(decode(content, encoding))
    for warning in (warning for game in games for warning in game.warnings):
        click.echo(printable(f"Warning: {warning}"), err=True)
    return games


def game_to_resume(path: Path, encoding: str | None) -> GameRecord:
    with path.open("rb") as file:
        game, *others = read_games(file, encoding)
    if others:
        raise InputError(f"{path} has {1 + len(others)} games; resume from a file of one.")
    if (end := game.positions()[-1]).is_over or game.result:
        ending = standing(end) if end.is_over else f"Its result is {game.result}."
        raise InputError(f"The game in {path} is over. {ending} Try: tictactoe review {path}")
    return game


def game_from(position: Position) -> GameRecord:
    moves = position.moves_to_reach()
    headers = [
        (_START_BOARD, format_board(position.cells)),
        (
            "Note",
            f"Play began from {_START_BOARD}. The moves that reach it were made up, not played.",
        ),
    ]
    start = Position.empty(position.config, position.first_player)
    return GameRecord.of(start, moves, headers if moves else ())


def set_up_moves(game: GameRecord) -> int:
    """How many of its moves only lead to the board from which play began."""
    try:
        return sum(map(abs, parse_board(dict(game.headers).get(_START_BOARD, ""))))
    except InputError:
        return 0


def with_move(game: GameRecord, move: int) -> GameRecord:
    """The game's notes stay as they are."""
    bare = GameRecord.of(game.positions()[0], [*(each.move for each in game.moves), move])
    return replace(game, moves=(*game.moves, bare.moves[-1]), result=bare.result)


class SaveFile:
    """Another game that is there is moved aside, once there is something to save in its place."""

    def __init__(self, path: Path, holds_this_game: bool) -> None:
        self.path, self.is_ours = path, holds_this_game

    def write(self, game: GameRecord) -> None:
        text = write_atn(game)
        try:
            aside = write_atomically(self.path, text.encode(), keep_old=not self.is_ours)
        except (OSError, InputError):
            show(
                "The game cannot be saved. To resume it, copy this to a file:", "", printable(text)
            )
            raise
        if aside:
            show(f"The game that was in {self.path} is now in {aside}.")
        self.is_ours = True

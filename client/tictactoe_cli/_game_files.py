"""Games in files: reading them, and keeping the one that is being played."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

import click

from tictactoe_cli._output import printable, show, standing
from tictactoe_client import Client
from tictactoe_game import InputError, parse_board
from tictactoe_game.atn import MAX_ATN_BYTES, GameRecord, write_atn
from tictactoe_records import Format, decode_record, read_games
from tictactoe_support.files import write_atomically

SETTINGS = ("board_size", "win_length", "rule")
_START_BOARD = "StartBoard"


def text_of(file: BinaryIO, encoding: str | None) -> str:
    content = file.read(4 * MAX_ATN_BYTES + 4)  # past the limit in any encoding, if it is cut
    return decode_record(content, encoding, str(getattr(file, "name", "")))


def games_in(client: Client, text: str, options: dict[str, Any]) -> list[GameRecord]:
    """The flags, and then a named model, fill in what a game leaves out."""
    usual = client.policy(options["model"]).config if options["model"] else None
    return read_games(text, **{name: options[name] for name in SETTINGS}, usual=usual)


def overruled_flags(games: Iterable[GameRecord], options: dict[str, Any]) -> list[str]:
    """A sentence for each flag that a game's own setting comes before."""
    configs = dict.fromkeys(game.start.config for game in games)
    return [
        f"The game's own {name.replace('_', ' ')} is {value}; leave out --{name.replace('_', '-')}."
        for name in SETTINGS
        for value in dict.fromkeys(getattr(config, name) for config in configs)
        if options[name] not in (None, value)
    ]


def warn_of_doubts(games: Sequence[GameRecord], options: dict[str, Any]) -> None:
    for doubt in chain(overruled_flags(games, options), *(game.warnings for game in games)):
        warn(doubt)


def warn_of_losses(losses: Iterable[str], to: Format) -> None:
    if names := ", ".join(dict.fromkeys(losses)):
        warn(f"{to.in_words} has no place for: {names}.")


def warn(doubt: object) -> None:
    click.echo(printable(f"Warning: {doubt}"), err=True)


def game_to_resume(path: Path, games: Sequence[GameRecord]) -> GameRecord:
    game, *others = games
    if others:
        raise InputError(f"{path} has {1 + len(others)} games; resume from a file of one.")
    if (end := game.positions()[-1]).is_over or game.result:
        ending = standing(end) if end.is_over else f"Its result is {game.result}."
        raise InputError(f"The game in {path} is over. {ending} Try: tictactoe review {path}")
    return game


def set_up_moves(game: GameRecord) -> int:
    """In a game that an earlier release saved: how many moves were made up, to reach its start."""
    try:
        return sum(map(abs, parse_board(dict(game.headers).get(_START_BOARD, ""))))
    except InputError:
        return 0


def with_move(game: GameRecord, move: int) -> GameRecord:
    """The game's notes stay as they are."""
    bare = GameRecord.of(game.start, [*(each.move for each in game.moves), move])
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

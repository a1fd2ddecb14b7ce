"""People's games as examples: each position's label is the move that was played, and the result."""

import math
import os
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import BinaryIO

from tictactoe_game import GameConfig, InputError, O, X
from tictactoe_game.atn import GameRecord
from tictactoe_policy._examples.examples import PASS, Examples, Kind, plies_to
from tictactoe_policy._progress import Report, silent
from tictactoe_records import read_file

_MAX_BYTES, _GAMES_AT_A_TIME = 256_000_000, 1000
_WINNERS = {"1-0": X, "0-1": O, "1/2-1/2": 0}


def read_records(
    paths: Sequence[str | os.PathLike[str]],
    config: GameConfig,
    warn: Callable[[str], object],
    report: Report = silent,
) -> Examples:
    """`warn` is told of each game that is passed over."""
    games = (game for path in paths for game in _games(Path(path), config, warn, report))
    parts = iter(lambda: [*islice(games, _GAMES_AT_A_TIME)], [])
    examples = Examples.joined([Examples.joined(part) for part in parts])
    if paths and not examples:
        raise InputError(f"The records hold no game of {config.name} to learn from.")
    return examples


def _games(
    path: Path, config: GameConfig, warn: Callable[[str], object], report: Report
) -> Iterator[Examples]:
    if not path.exists() or path.is_dir():
        raise InputError(f"The file of records {path} does not exist.")
    with path.open("rb") as file:
        for number, record in enumerate(games_in(file, path, config, report), 1):
            try:
                if isinstance(record, InputError):
                    raise record
                yield _examples_of(record, config)
            except InputError as error:
                warn(f"Passed over game {number} of {path}: {error}")


def games_in(
    file: BinaryIO, path: Path, config: GameConfig, report: Report
) -> Iterator[GameRecord | InputError]:
    """`config` fills in what a game leaves out."""
    size = path.stat().st_size
    try:
        return read_file(
            file,
            _MAX_BYTES,
            board_size=config.board_size,
            win_length=config.win_length,
            rule=config.rule,
            on_progress=lambda done: report(f"Reading {path.name}", done, max(size, done)),
        )
    except InputError as error:
        raise type(error)(f"{path}: {error}") from None


def _examples_of(record: GameRecord, config: GameConfig) -> Examples:
    *positions, end = record.positions()
    if end.config != config:
        raise InputError(f"it is a game of {end.config.name}, not {config.name}.")
    winner = end.winner if end.is_over else _WINNERS.get(record.result, math.nan)
    moves = [PASS if each.move is None else each.move for each in record.moves]
    moves = moves[: len(positions) - end.is_forfeited]
    values = [winner * position.player for position in positions[: len(moves)]]
    kinds = [Kind.UNLABELLED if move == PASS else Kind.OPEN for move in moves]
    if Kind.OPEN not in kinds:
        raise InputError("it has no move to learn from.")
    set_up = plies_to(record.start)
    values, kinds = [math.nan] * len(set_up) + values, [Kind.UNLABELLED] * len(set_up) + kinds
    return Examples.of_game(set_up + moves, set_up + moves, values, kinds)

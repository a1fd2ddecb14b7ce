"""People's games as examples: each position's label is the move that was played, and the result."""

import math
import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from tictactoe_game import GameConfig, InputError, LimitExceededError, O, X
from tictactoe_game.atn import GameRecord
from tictactoe_policy._examples.examples import Examples, Kind
from tictactoe_records import decode_record, read_each

_MAX_BYTES = 256_000_000
_WINNERS = {"1-0": X, "0-1": O, "1/2-1/2": 0}


def read_records(
    paths: Sequence[str | os.PathLike[str]], config: GameConfig, warn: Callable[[str], object]
) -> Examples:
    """`warn` is told of each game that is passed over."""
    examples = Examples.joined(
        [game for path in paths for game in _games(Path(path), config, warn)]
    )
    if paths and not examples:
        raise InputError(f"The records hold no game of {config.name} to learn from.")
    return examples


def _games(path: Path, config: GameConfig, warn: Callable[[str], object]) -> Iterator[Examples]:
    if not path.exists() or path.is_dir():
        raise InputError(f"The file of records {path} does not exist.")
    if path.stat().st_size > _MAX_BYTES:
        raise LimitExceededError(f"A file of records may be at most 256 MB; split {path}.")
    text = decode_record(path.read_bytes())
    size, win_length = config.board_size, config.win_length
    records = read_each(text, board_size=size, win_length=win_length, rule=config.rule)
    for number, record in enumerate(records, 1):
        try:
            if isinstance(record, InputError):
                raise record
            yield _examples_of(record, config)
        except InputError as error:
            warn(f"Passed over game {number} of {path}: {error}")


def _examples_of(record: GameRecord, config: GameConfig) -> Examples:
    *positions, end = record.positions()
    if end.config != config:
        raise InputError(f"it is a game of {end.config.name}, not {config.name}.")
    winner = end.winner if end.is_over else _WINNERS.get(record.result, math.nan)
    moves = [recorded.move for recorded in record.moves][: len(positions) - end.is_forfeited]
    values = [winner * position.player for position in positions[: len(moves)]]
    return Examples.of_game(moves, moves, values, [Kind.OPEN] * len(moves))

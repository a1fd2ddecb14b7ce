"""Checks and moves for many boards at once, with no Python work for a good board.

numpy is slow to reduce rows as short as a board, so the work is done on `[cell, board]` arrays.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tictactoe_game import GameConfig, InputError, Position, Rule
from tictactoe_game.checks import CancelCheck
from tictactoe_runtime.history import NO_MOVE
from tictactoe_runtime.rules import forbidden_cells, movers

Array = NDArray[Any]

_LINE_CELLS_PER_SLICE = 1 << 19
_RENJU_BOARDS_PER_SLICE = 64
_MINUS_INFINITY = np.float32("-inf").view(np.uint32)


@dataclass(frozen=True)
class BatchResult:
    """One row of `values` for each board. `errors` holds what a single call would raise."""

    values: Array
    errors: dict[int, InputError]


@dataclass(slots=True)
class Evaluation:
    """One pass of a model. Each array has a row for each board, or is `None` if not asked for.

    `players` are those to move, and 0 on a bad board. `are_tied` is where a move is as good as
    another, to within rounding.
    """

    players: Array
    errors: dict[int, InputError]
    scores: Array
    moves: Array | None = None
    are_tied: Array | None = None
    x_expected_scores: Array | None = None

    def rows(self, start: int, end: int) -> "Evaluation":
        errors = {row - start: error for row, error in self.errors.items() if start <= row < end}
        optional = self.moves, self.are_tied, self.x_expected_scores
        parts = [None if part is None else part[start:end] for part in optional]
        return Evaluation(self.players[start:end], errors, self.scores[start:end], *parts)

    def require_good_boards(self) -> None:
        for index, error in self.errors.items():
            raise type(error)(f"Board {index}: {error}")


def players_to_move(
    config: GameConfig,
    boards: Array,
    first_player: Array | int,
    next_player: int | None,
    checkpoint: CancelCheck,
) -> Array:
    """`movers`, in slices."""
    step = _LINE_CELLS_PER_SLICE // (len(config.lines) * config.win_length)
    if len(boards) <= step:
        return movers(config, boards, first_player, next_player)
    parts = []
    for start in range(0, len(boards), step):
        checkpoint()
        rows = slice(start, start + step)
        first = first_player if isinstance(first_player, int) else first_player[rows]
        parts.append(movers(config, boards[rows], first, next_player))
    return np.concatenate(parts)


def mask_illegal(
    config: GameConfig, scores: Array, views: Array, is_first: bool | None, checkpoint: CancelCheck
) -> None:
    """Adding is several times as fast as a masked write, which mispredicts on every other cell."""
    illegal = views != 0
    if config.rule is Rule.RENJU:
        for start in range(0, len(views), _RENJU_BOARDS_PER_SLICE):
            rows = slice(start, start + _RENJU_BOARDS_PER_SLICE)
            illegal[rows] |= forbidden_cells(config, views[rows], is_first, checkpoint)
    scores += (illegal * _MINUS_INFINITY).view(np.float32)


def best_cells(scores: Array, margin: float) -> tuple[Array, Array]:
    """Return each board's best cell, and whether a rival is within `margin`, which voids it."""
    cells = scores.T.copy()
    contenders = (cells >= cells.max(axis=0) - np.float32(margin)).astype(np.float32)
    count, best = _counting_rows(len(cells)) @ contenders
    return best.astype(np.int64), count > 1


def refusals(
    config: GameConfig,
    boards: Array,
    first_player: Array | int,
    next_player: int | None,
    last_moves: Array | None,
    require_fit: Callable[[Position], None],
    rows: Iterable[int],
    checkpoint: CancelCheck,
) -> dict[int, InputError]:
    """Ask the single-board rules what is wrong with each of `rows`."""
    errors = {}
    for row in rows:
        checkpoint()
        try:
            first = first_player if isinstance(first_player, int) else int(first_player[row])
            position = Position.from_cells(
                boards[row].tolist(), config.win_length, first, config.rule, next_player
            )
            if last_moves is not None:
                position = position.with_last_moves(last_moves[row, last_moves[row] != NO_MOVE])
            position.require_in_progress()
            require_fit(position)
        except InputError as error:
            errors[row] = error.with_traceback(None)
    return errors


@cache
def _counting_rows(cell_count: int) -> Array:
    """Times a column of ones and zeros, these count the ones and add up their places."""
    return np.array([np.ones(cell_count), np.arange(cell_count)], np.float32)

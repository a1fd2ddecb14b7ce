"""The rules over many boards at once, with no Python work for a good board.

numpy is slow to reduce rows as short as a board, so the work is done on `[cell, board]` arrays.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tictactoe_game import GameConfig, InputError, Position

Array = NDArray[Any]


@dataclass(frozen=True)
class BatchResult:
    """One row of `values` for each board. `errors` holds what a single call would raise."""

    values: Array
    errors: dict[int, InputError]


def movers_view(config: GameConfig, boards: Array, first_player: int) -> tuple[Array, Array]:
    """Return float32 `[board, cell]` boards times the player to move, and which need a move.

    The others come back empty.
    """
    rows = boards.T.copy()
    playable = (rows.min(axis=0) >= -1) & (rows.max(axis=0) <= 1)
    cells = rows.astype(np.int8, copy=False)  # this, or a sum, overflows only on a bad board
    lead = cells.sum(axis=0, dtype=np.int8) * first_player
    line_sums = cells[_line_cells(config)].sum(axis=1, dtype=np.int8)
    playable &= (lead == 0) | (lead == 1)
    playable &= (cells == 0).any(axis=0) & (np.abs(line_sums).max(axis=0) < config.win_length)
    view = boards.astype(np.float32, order="C")
    view *= ((1 - 2 * lead) * first_player * playable).astype(np.float32)[:, None]
    return view, playable


def best_cells(scores: Array) -> Array:
    """`scores.argmax(axis=1)`, in a fraction of the time."""
    cells = scores.T.copy()
    countdown = np.arange(len(cells), 0, -1, dtype=np.uint8)[:, None]
    from_the_end: Array = ((cells == cells.max(axis=0)) * countdown).max(axis=0)
    return len(cells) - from_the_end.astype(np.int64)


def refusals(
    config: GameConfig, boards: Array, first_player: int, rows: Iterable[int]
) -> dict[int, InputError]:
    """Ask the single-board rules what is wrong with each of `rows`."""
    errors = {}
    for row in rows:
        try:
            position = Position.from_cells(boards[row].tolist(), config.win_length, first_player)
            position.require_in_progress()
        except InputError as error:
            errors[row] = error.with_traceback(None)
    return errors


@cache
def _line_cells(config: GameConfig) -> Array:
    return np.array(config.lines)

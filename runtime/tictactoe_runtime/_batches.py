"""The rules over many boards at once, with no Python work for a good board."""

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

    Sums are matrix products: numpy's own reductions are slow over rows this short.
    """
    view = boards.astype(np.float32)
    lead = view @ np.full(config.cell_count, first_player, np.float32)
    marks = np.abs(view)
    playable = ((lead == 0) | (lead == 1)) & (marks @ _ones(config.cell_count) < config.cell_count)
    _clear_rows(playable, marks > 1)
    _clear_rows(playable, np.abs(view @ cell_lines(config)) == config.win_length)
    view *= ((1 - 2 * lead) * first_player)[:, None]
    return view, playable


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


def _clear_rows(playable: Array, faults: Array) -> None:
    if faults.any():
        playable[np.flatnonzero(faults) // faults.shape[1]] = False


@cache
def _ones(count: int) -> Array:
    return np.ones(count, np.float32)


@cache
def cell_lines(config: GameConfig) -> Array:
    """`[cell, line]`: 1 where the cell is on the line."""
    matrix = np.zeros((config.cell_count, len(config.lines)), np.float32)
    for index, line in enumerate(config.lines):
        matrix[list(line), index] = 1
    return matrix

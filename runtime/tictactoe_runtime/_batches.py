"""Checks and moves for many boards at once, with no Python work for a good board.

numpy is slow to reduce rows as short as a board, so the work is done on `[cell, board]` arrays.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tictactoe_game import GameConfig, InputError, Position, Rule
from tictactoe_game.checks import Checkpoint, require_last_moves
from tictactoe_runtime.history import NO_MOVE
from tictactoe_runtime.rules import forbidden_cells, movers

Array = NDArray[Any]

_PRODUCTS_PER_SLICE = 1 << 26
_RENJU_BOARDS_PER_SLICE = 64
_MINUS_INFINITY = np.float32("-inf").view(np.uint32)


@dataclass(frozen=True)
class BatchResult:
    """One row of `values` for each board. `errors` holds what a single call would raise."""

    values: Array
    errors: dict[int, InputError]


def movers_view(
    config: GameConfig, boards: Array, first_player: int, checkpoint: Checkpoint
) -> tuple[Array, Array]:
    """Return float32 `[board, cell]` boards times the player to move, and which need a move.

    The others come back empty.
    """
    step = _PRODUCTS_PER_SLICE // (len(config.lines) * config.cell_count)
    if len(boards) <= step:
        return _movers_view(config, boards, first_player)
    parts = []
    for start in range(0, len(boards), step):
        checkpoint()
        parts.append(_movers_view(config, boards[start : start + step], first_player))
    views, playable = map(np.concatenate, zip(*parts, strict=True))
    return views, playable


def _movers_view(config: GameConfig, boards: Array, first_player: int) -> tuple[Array, Array]:
    cells = boards.astype(np.float32, order="C")
    players = movers(config, cells, first_player)
    cells *= players[:, None]
    return cells, players != 0


def mask_illegal(config: GameConfig, scores: Array, views: Array, checkpoint: Checkpoint) -> Array:
    """Adding is several times as fast as a masked write, which mispredicts on every other cell."""
    illegal = views != 0
    if config.rule is Rule.RENJU:
        for start in range(0, len(views), _RENJU_BOARDS_PER_SLICE):
            rows = slice(start, start + _RENJU_BOARDS_PER_SLICE)
            illegal[rows] |= forbidden_cells(config, views[rows], checkpoint)
    scores += (illegal * _MINUS_INFINITY).view(np.float32)
    return scores


def best_cells(scores: Array, margin: float) -> tuple[Array, Array]:
    """Return each board's best cell, and whether a rival is within `margin`, which voids it."""
    cells = scores.T.copy()
    contenders = (cells >= cells.max(axis=0) - np.float32(margin)).astype(np.float32)
    count, best = _counting_rows(len(cells)) @ contenders
    return best.astype(np.int64), count > 1


def refusals(
    config: GameConfig,
    boards: Array,
    first_player: int,
    last_moves: Array | None,
    history: int,
    rows: Iterable[int],
    checkpoint: Checkpoint,
) -> dict[int, InputError]:
    """Ask the single-board rules what is wrong with each of `rows`."""
    errors = {}
    for row in rows:
        checkpoint()
        try:
            cells = boards[row].tolist()
            position = Position.from_cells(cells, config.win_length, first_player, config.rule)
            if last_moves is not None:
                position = position.with_last_moves(last_moves[row, last_moves[row] != NO_MOVE])
            position.require_in_progress()
            require_last_moves(history, len(position.last_moves), position.mark_count)
        except InputError as error:
            errors[row] = error.with_traceback(None)
    return errors


@cache
def _counting_rows(cell_count: int) -> Array:
    """Times a column of ones and zeros, these count the ones and add up their places."""
    return np.array([np.ones(cell_count), np.arange(cell_count)], np.float32)

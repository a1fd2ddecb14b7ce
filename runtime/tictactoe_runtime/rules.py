"""The rules over arrays. Boards are `[position, cell]`, with 1 for the player to move."""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tictactoe_game import GameConfig

__all__ = [
    "cell_lines",
    "is_dead_draw",
    "is_lost",
    "is_unfinished",
    "movers",
    "play",
    "required_blocks",
    "winning_moves",
]

Array = NDArray[Any]


def play(boards: Array, moves: Array) -> Array:
    """Make one move on each board, and turn it to face the next player."""
    after = -boards
    after[np.arange(len(boards)), moves] = -1
    return after


@lru_cache(maxsize=32)
def cell_lines(config: GameConfig) -> Array:
    """`[cell, line]`: 1 where the cell is on the line."""
    matrix = np.zeros((config.cell_count, len(config.lines)), np.float32)
    for index, line in enumerate(config.lines):
        matrix[list(line), index] = 1
    return matrix


def is_lost(config: GameConfig, boards: Array) -> Array:
    """Whether the move just made completed a line."""
    lost: Array = (boards @ cell_lines(config) == -config.win_length).any(axis=1)
    return lost


def is_unfinished(config: GameConfig, boards: Array) -> Array:
    unfinished: Array = ~is_lost(config, boards) & (boards == 0).any(axis=1)
    return unfinished


def winning_moves(config: GameConfig, boards: Array) -> Array:
    """Boolean `[position, cell]`: where the player to move completes a line."""
    lines = cell_lines(config)
    one_short = boards @ lines == config.win_length - 1
    winning: Array = (one_short.astype(np.float32) @ lines.T > 0) & (boards == 0)
    return winning


def required_blocks(config: GameConfig, boards: Array) -> Array:
    """Boolean `[position, cell]`: the opponent's winning cells, unless the mover wins first."""
    can_win = winning_moves(config, boards).any(axis=1, keepdims=True)
    blocks: Array = winning_moves(config, -boards) & ~can_win
    return blocks


def is_dead_draw(config: GameConfig, boards: Array) -> Array:
    """Whether each side can block all the other's lines, by the theorem of Erdos and Selfridge."""
    own, other = (boards == 1) @ cell_lines(config), (boards == -1) @ cell_lines(config)
    our_sum, their_sum = (2**own * (other == 0)).sum(axis=1), (2**other * (own == 0)).sum(axis=1)
    dead: Array = np.maximum(2 * our_sum, their_sum) < 2**config.win_length
    return dead


def movers(config: GameConfig, cells: Array, first_player: int) -> Array:
    """For float32 boards of X and O: the player to move, or 0 where a board needs no move.

    It may be finished, or beyond the rules. The sums are `[sum, board]`, as numpy is slow to
    reduce rows as short as a board.
    """
    marks = np.square(cells)
    sums = _sum_weights(config) @ cells.T
    players: Array = sums[0]
    players += first_player
    playable = np.abs(sums).max(axis=0) <= 1
    playable &= marks @ np.ones(config.cell_count, np.float32) < config.cell_count
    if marks.max(initial=0) > 1:
        playable &= marks.max(axis=1) <= 1
    players *= playable
    return players


@lru_cache(maxsize=32)
def _sum_weights(config: GameConfig) -> Array:
    """`[sum, cell]`, scaled so that a board needs a move only if no sum is beyond 1 or -1.

    The first, with the first player added, is the player to move. The others are of the lines.
    """
    lines = cell_lines(config).T / (config.win_length - 0.5)
    return np.vstack([np.full(config.cell_count, -2), lines], dtype=np.float32)

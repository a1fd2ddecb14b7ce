"""The exact solver for 3x3 and 4x4: minimax over a table that fills as positions are asked for."""

from functools import cache

import numpy as np

from tictactoe_game import GameConfig
from tictactoe_search._compile import Array, Record, count_bits, kernel
from tictactoe_search._limits import StopFlag, is_stopped
from tictactoe_search._small_board import class_number, small_board
from tictactoe_search._values import OCCUPIED, WIN

# The table holds values on a scale that fits a byte, shifted so that 0 can mean "not solved yet".
_BYTE_WIN = 20
_SHIFT = 64


@cache
def _table(config: GameConfig) -> Array:
    """One byte for each position: 43 MB on 4x4. Threads share it, as all write the same values."""
    return np.zeros(3**config.cell_count, np.int8)


def solve_moves(config: GameConfig, own: Array, other: Array, stop: StopFlag) -> tuple[Array, int]:
    """Return the `[position, cell]` values of unfinished positions, and how many were new."""
    values = np.full((len(own), config.cell_count), OCCUPIED, np.int32)
    nodes = np.zeros(1, np.int64)
    _solve_all(small_board(config), _table(config), stop._cell, nodes, own, other, values)
    stop.raise_if_set()
    return values, int(nodes[0])


@kernel
def _solve_all(
    board: Record, table: Array, stop: Array, nodes: Array, own: Array, other: Array, values: Array
) -> None:
    for row in range(len(own)):
        for cell in range(values.shape[1]):
            if not (own[row] | other[row]) >> cell & 1:
                value = -_solve(board, table, stop, nodes, other[row], own[row] | 1 << cell)
                values[row, cell] = value + np.sign(value) * (WIN - _BYTE_WIN)


@kernel
def _solve(board: Record, table: Array, stop: Array, nodes: Array, own: int, other: int) -> int:
    """The value for the player to move. Once `stop` is set it is meaningless, and not stored."""
    if board.has_line[other]:
        return count_bits(own | other) - _BYTE_WIN
    empty = board.all_cells & ~(own | other)
    if not empty:
        return 0
    number = class_number(board, own, other)
    if table[number]:
        return int(table[number] - _SHIFT)

    nodes[0] += 1
    best = -_BYTE_WIN
    winning_at_once = _BYTE_WIN - count_bits(own | other) - 1
    while empty and best < winning_at_once:
        move = empty & -empty
        empty ^= move
        best = max(best, -_solve(board, table, stop, nodes, other, own | move))
        if is_stopped(stop):
            return 0
    table[number] = best + _SHIFT
    return best

"""The exact solver for 3x3 and 4x4: minimax over a table that fills as positions are asked for."""

from functools import cache

import numpy as np

from tictactoe_game import GameConfig, Position, rank_moves
from tictactoe_search._exact.numbering import class_number, open_cells, sides, small_board
from tictactoe_search._findings import Findings
from tictactoe_search._kernels.compile import Array, Record, entry_point, kernel
from tictactoe_search._kernels.simd import count_bits, lowest_bit
from tictactoe_search._limits import StopFlag, is_spent
from tictactoe_search._values import OCCUPIED, WIN

# The table holds values on a scale that fits a byte, shifted so that 0 can mean "not solved yet".
_BYTE_WIN, _SHIFT = 20, 64


@cache
def _table(config: GameConfig) -> Array:
    """One byte for each position: 43 MB on 4x4. Threads share it, as all write the same values."""
    return np.zeros(3**config.cell_count, np.int8)


def solve(position: Position, stop: StopFlag, ms: int | None = None) -> Findings:
    """Raise `StoppedError` if it takes longer than `ms`."""
    own, other = (np.array([marks]) for marks in sides(position))
    with stop._allowing(ms=ms):
        values = solve_moves(position.config, own, other, stop)[0].tolist()
    ranked = rank_moves(position, values)
    return Findings(
        ranked=ranked,
        values=values,
        searched=len(ranked),
        depth=len(ranked),
        nodes=len(ranked),  # a look-up each; what the table still lacked depends on earlier calls
        line_after=lambda move: _line_after(position, move),
        full_depths=[len(ranked)] * len(values),
        draws={move for move in ranked if not values[move]},
    )


def _line_after(position: Position, move: int) -> list[int]:
    parts = small_board(position.config), _table(position.config), StopFlag()._budget
    (own, other), line = sides(position), np.empty(16, np.int64)
    return list(line[: _play_on(*parts, other, own | 1 << move, line)].tolist())


def solve_moves(config: GameConfig, own: Array, other: Array, stop: StopFlag) -> Array:
    """Return the `[position, cell]` values of unfinished positions."""
    values = np.full((len(own), config.cell_count), OCCUPIED, np.int32)
    _solve_all(small_board(config), _table(config), stop._budget, own, other, values)
    stop.raise_if_set()
    return values


@entry_point
def _solve_all(
    board: Record, table: Array, budget: Record, own: Array, other: Array, values: Array
) -> None:
    for row in range(len(own)):
        for cell in range(values.shape[1]):
            if not (own[row] | other[row]) >> cell & 1:
                value = -_solve(board, table, budget, other[row], own[row] | 1 << cell)
                values[row, cell] = value + np.sign(value) * (WIN - _BYTE_WIN)


@entry_point
def _play_on(board: Record, table: Array, budget: Record, own: int, other: int, line: Array) -> int:
    """Fill `line` with best play to the end, and return its length."""
    length = 0
    while open_cells(board, own, other):
        moves, value = open_cells(board, own, other), _solve(board, table, budget, own, other)
        while -_solve(board, table, budget, other, own | moves & -moves) < value:
            moves &= moves - 1
        own, other = other, own | moves & -moves
        line[length], length = lowest_bit(moves), length + 1
    return length


@kernel
def _solve(board: Record, table: Array, budget: Record, own: int, other: int) -> int:
    """The value for the player to move. Once the budget is spent it means nothing."""
    empty = open_cells(board, own, other)
    if not empty:
        return count_bits(own | other) - _BYTE_WIN if board.has_line[other] else 0
    number = class_number(board, own, other)
    if table[number]:
        return int(table[number] - _SHIFT)

    best = -_BYTE_WIN
    winning_at_once = _BYTE_WIN - count_bits(own | other) - 1
    while empty and best < winning_at_once:
        move = empty & -empty
        empty ^= move
        best = max(best, -_solve(board, table, budget, other, own | move))
        if is_spent(budget):
            return 0
    table[number] = best + _SHIFT
    return best

"""Lookup tables for boards up to 4x4, which are small enough to number every position.

Here a side's marks are one integer, and the player to move is `own`. Bit i is cell i:

     0  1  2
     3  4  5        X on 0, 4 and 8 is 0b100_010_001
     6  7  8
"""

from functools import cache

import numpy as np

from tictactoe_game import GameConfig, LimitExceededError, Position, symmetries
from tictactoe_search._board.lines import flanks_of
from tictactoe_search._board.rule import needs_exact_line
from tictactoe_search._kernels.compile import Record, kernel, layout, new_record

_LAYOUT = layout(
    # [byte, its value, symmetry]: what eight cells add to a position's number in base 3
    ("digits", np.int32, (2, 256, 8)),
    ("has_line", np.uint8, 1 << 16),
    integers="all_cells",
)


def is_solved(config: GameConfig) -> bool:
    """Whether every position of the game is solved exactly, whatever the limits."""
    return config.board_size <= 4


def check_countable(config: GameConfig) -> None:
    if not is_solved(config):
        size = config.board_size
        raise LimitExceededError(f"Games are counted on boards up to 4x4, not {size}x{size}.")


def sides(position: Position) -> tuple[int, int]:
    """Return the marks of the player to move, and the other's."""
    return position.marks_of(position.player), position.marks_of(-position.player)


@cache
def small_board(config: GameConfig) -> Record:
    board = new_record(_LAYOUT)
    board["all_cells"] = (1 << config.cell_count) - 1

    # Renju does not fit these boards, so the sides have one rule.
    every_mask, is_exact = np.arange(1 << 16), needs_exact_line(config, is_first_player=True)
    for line, mask in zip(config.lines, config.line_masks, strict=True):
        flanks = sum(1 << cell for cell in flanks_of(config.board_size, line).values())
        board["has_line"] |= every_mask & (mask | flanks * is_exact) == mask

    powers = np.zeros((16, 8), np.int64)
    powers[: config.cell_count] = 3 ** np.array(symmetries(config.board_size)).T
    byte_bits = np.arange(256)[:, None] >> np.arange(8) & 1
    board["digits"] = byte_bits @ powers.reshape(2, 8, 8)
    return board


@kernel
def open_cells(board: Record, own: int, other: int) -> int:
    return 0 if board.has_line[other] else int(board.all_cells & ~(own | other))


@kernel
def numbered(board: Record, own: int, other: int, symmetry: int) -> int:
    digits = board.digits
    own_part = digits[0, own & 255, symmetry] + digits[1, own >> 8, symmetry]
    other_part = digits[0, other & 255, symmetry] + digits[1, other >> 8, symmetry]
    return int(own_part + 2 * other_part)


@kernel
def class_number(board: Record, own: int, other: int) -> int:
    """The number that a position shares with its rotations and reflections."""
    lowest = 3**16
    for symmetry in range(8):
        lowest = min(lowest, numbered(board, own, other, symmetry))
    return lowest

"""A bounded search's working memory, and what it reads from the winning lines of a position.

A line is open for a side while the other has no mark on it. An open line with n marks is worth
4^n to its side, and a position's estimate is the mover's total less the other's.
"""

from functools import cache

import numpy as np

from tictactoe_game import GameConfig, symmetries
from tictactoe_search._compile import Array, Record, count_bits, kernel, signed

_MOST_LINES = 210  # 8x8 with k=2

_LAYOUT = np.dtype(
    [
        # The game
        ("lines", np.int64, _MOST_LINES),
        ("line_cells", np.uint8, (_MOST_LINES, 8)),
        ("in_line_with", np.int64, 64),
        ("symmetries", np.uint8, (8, 64)),
        ("line_count", np.int64),
        ("win_length", np.int64),
        ("cell_count", np.int64),
        ("all_cells", np.int64),
        # The budget
        ("nodes", np.int64),
        ("max_nodes", np.int64),
        # Scratch for each level of the recursion, indexed by the number of marks
        ("gains", np.int32, (65, 64)),
        ("killers", np.int64, 65),
        # For each move at the root: its value, and the depth that gave it
        ("values", np.int32, 64),
        ("depths", np.int32, 64),
        ("trial_values", np.int32, 64),
    ],
    align=True,
)


def new_workspace(config: GameConfig) -> Record:
    return _blank_workspace(config).copy().view(np.recarray)[0]


@cache
def _blank_workspace(config: GameConfig) -> Array:
    blank = np.zeros(1, _LAYOUT)
    work = blank.view(np.recarray)[0]
    work.line_count = len(config.lines)
    work.win_length = config.win_length
    work.cell_count = config.cell_count
    work.all_cells = signed((1 << config.cell_count) - 1)
    work.max_nodes = np.iinfo(np.int64).max
    work.symmetries[:, : config.cell_count] = symmetries(config.board_size)
    for index, (cells, mask) in enumerate(zip(config.lines, config.line_masks, strict=True)):
        work.lines[index] = signed(mask)
        work.line_cells[index, : config.win_length] = cells
        work.in_line_with[list(cells)] |= signed(mask)
    return blank


@kernel
def survey(work: Record, own: int, other: int) -> tuple[int, int, int, int, int]:
    """Return the estimate, and the empty cells on which: the mover wins; the other would win;
    the mover threatens to win; a mark still matters to either side.

    The loop has no branches, so that it compiles to vector instructions.
    """
    estimate = wins = losses = threats = live = 0
    for index in range(work.line_count):
        line = work.lines[index]
        ours, theirs = count_bits(own & line), count_bits(other & line)
        our_line = line if theirs == 0 else 0
        their_line = line if ours == 0 else 0
        estimate += (1 << 2 * ours if theirs == 0 else 0) - (1 << 2 * theirs if ours == 0 else 0)
        wins |= our_line if ours == work.win_length - 1 else 0
        losses |= their_line if theirs == work.win_length - 1 else 0
        threats |= our_line if ours == work.win_length - 2 else 0
        live |= our_line | their_line
    empty = ~(own | other)
    return estimate, wins & empty, losses & empty, threats & empty, live & empty


@kernel
def winning_cells(work: Record, own: int, other: int) -> int:
    """The empty cells that would complete one of the mover's lines."""
    cells = 0
    for index in range(work.line_count):
        missing = work.lines[index] & ~own
        cells |= missing if missing & (missing - 1) == 0 else 0
    return cells & ~other


@kernel
def measure_gains(work: Record, own: int, other: int) -> None:
    """Fill this level's `gains` with how much a mark on each cell would raise the estimate."""
    level = count_bits(own | other)
    for cell in range(64):
        work.gains[level, cell] = 0
    for index in range(work.line_count):
        ours, theirs = count_bits(own & work.lines[index]), count_bits(other & work.lines[index])
        gain = (3 << 2 * ours if theirs == 0 else 0) + (1 << 2 * theirs if ours == 0 else 0)
        if gain:
            for step in range(work.win_length):
                work.gains[level, work.line_cells[index, step]] += gain


@kernel
def every_move_draws(work: Record, own: int, other: int) -> bool:
    """Prove a draw without search, by the theorem of Erdos and Selfridge.

    Sum 2^-(marks missing) over a side's open lines. If that is under 1 with the opponent to
    move, the opponent can block them all. One more mark at most doubles the sum.
    """
    our_sum = their_sum = 0
    for index in range(work.line_count):
        ours, theirs = count_bits(own & work.lines[index]), count_bits(other & work.lines[index])
        our_sum += 1 << ours if theirs == 0 else 0
        their_sum += 1 << theirs if ours == 0 else 0
    return bool(2 * max(our_sum, their_sum) < 1 << work.win_length)

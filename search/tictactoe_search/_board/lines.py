"""For each cell, a sum over the lines through it, which is kept up to date mark by mark.

What a line adds depends only on how many marks each side has on it. The board counts threats
this way, and an evaluator may count what lines are worth.
"""

from collections.abc import Callable
from functools import lru_cache

import numpy as np

from tictactoe_game import BOARD_SIZES, GameConfig
from tictactoe_search._kernels.compile import Array, Record, int64, kernel, layout, unsigned
from tictactoe_search._kernels.lanes import WIDTH

LONGEST_SIDE = BOARD_SIZES[-1]
WORDS = -(-(LONGEST_SIDE**2) // WIDTH)  # of a set of cells, which has `WIDTH` in each
CELLS = WORDS * WIDTH
AXES = 4

STATE_OF_A_MARK = (1, LONGEST_SIDE + 1)
"""A line's state is the sum of these over its marks, by their sides."""

LINES = layout(
    ("at_cell", np.int64, CELLS),
    ("by_state", np.int64, (LONGEST_SIDE + 1) ** 2),
    ("running", np.int64, 2 * LONGEST_SIDE),
    ("states", np.uint16, (AXES, CELLS)),  # by a line's first cell
    ("spans", np.uint16, (CELLS, AXES, 2)),  # the first line through a cell, and how many do
    ("steps", np.int64, AXES),
    integers="length total",
)


def lay_out(lines: Record, config: GameConfig, term: Callable[[int, int, bool], int]) -> None:
    """`term` takes a side, the marks that it lacks on an open line, and whether that is empty."""
    length, by_state = config.win_length, lines["by_state"]
    for side, marks in np.ndindex(2, length):
        by_state[marks * STATE_OF_A_MARK[side]] += term(side, length - marks, not marks)
    lines["steps"], lines["spans"] = _geometry(config)
    lines["at_cell"] = lines["spans"][..., 1].sum(axis=1, dtype=np.int64) * by_state[0]
    lines["length"] = length
    lines["total"] = np.full(len(config.lines), by_state[0]).sum()


@lru_cache(maxsize=32)
def _geometry(config: GameConfig) -> tuple[list[int], Array]:
    size, spans = config.board_size, np.zeros((CELLS, AXES, 2), np.uint16)
    steps = [1, size, size + 1, size - 1]
    for line in reversed(config.lines):
        axis = steps.index(line[1] - line[0]) if len(line) > 1 else 0
        spans[line, axis, 0] = line[0]
        spans[line, axis, 1] += 1
    return steps, spans


@kernel
def count_mark(lines: Record, side: int, cell: int, sign: int) -> None:
    """Add a mark (1), or take it away (-1).

    The lines through a cell on one axis start a step apart, so each cell along that axis lies on
    a run of them, and changes by a difference of two running sums.
    """
    change, length = sign * STATE_OF_A_MARK[side], lines.length
    for axis in range(AXES):
        at, count = int64(lines.spans[cell, axis, 0]), int64(lines.spans[cell, axis, 1])
        step, running, changes = lines.steps[axis], 0, 0
        for index in range(count):
            state = lines.states[axis, unsigned(at)]
            lines.states[axis, unsigned(at)] = state + change
            running += lines.by_state[unsigned(state + change)] - lines.by_state[state]
            lines.running[unsigned(length + index)] = running
            lines.at_cell[unsigned(at)] += running
            at, changes = at + step, changes | running
        for index in range(count, count + length - 1 if changes else 0):
            lines.at_cell[unsigned(at)] += running - lines.running[unsigned(index)]
            at += step
        lines.total += running

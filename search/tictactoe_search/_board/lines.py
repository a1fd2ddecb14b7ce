"""For each cell, a sum over the lines through it, which is kept up to date mark by mark.

What a line adds depends only on how many marks each side has on it, and on its flanks: the cells
just beyond its ends. The board counts threats this way, and an evaluator what lines are worth.
"""

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from tictactoe_game import BOARD_SIZES, GameConfig
from tictactoe_search._kernels.compile import (
    Array,
    Record,
    int64,
    kernel,
    layout,
    new_record,
    unsigned,
)
from tictactoe_search._kernels.simd import WIDTH

LONGEST_SIDE = BOARD_SIZES[-1]
WORDS = -(-(LONGEST_SIDE**2) // WIDTH)  # of a set of cells, which has `WIDTH` in each
CELLS = WORDS * WIDTH
AXES = 4

# A line's state is the sum of these over the marks on it and on its flanks, by their sides.
_COUNTS, _NO_LINE = LONGEST_SIDE + 1, -1
_STATE_OF_A_MARK, _STATE_OF_A_FLANK = (1, _COUNTS), (_COUNTS**2, 3 * _COUNTS**2)

LINES = layout(
    ("at_cell", np.int64, CELLS),
    ("by_state", np.int64, 3 * _STATE_OF_A_FLANK[1]),
    ("differences", np.int64, 2 * LONGEST_SIDE),  # after `length` zeros
    ("states", np.uint16, (AXES, CELLS)),  # by a line's first cell
    ("spans", np.uint16, (CELLS, AXES, 2)),  # the first line through a cell, and how many do
    ("flanked", np.int16, (CELLS, AXES, 2)),  # the lines that a cell is a flank of
    ("steps", np.int64, AXES),
    ("exact_sides", np.int64),  # a bit for each side whose marks count on a flank
    integers="length total",
)


class Line(NamedTuple):
    """A line, for a side whose opponent has no mark on it. It is open unless it `is_flanked`."""

    side: int
    lacks: int
    is_flanked: bool
    is_open_for_the_other: bool


@lru_cache(maxsize=64)
def empty_lines(config: GameConfig, term: Callable[[GameConfig, Line], int]) -> Record:
    """The lines of an empty board, to be copied. `term` says what each adds to the sums."""
    lines, length = new_record(LINES), config.win_length
    for side, marks, own, others in np.ndindex(2, length, 3, 3):
        state = marks * _STATE_OF_A_MARK[side] + own * _STATE_OF_A_FLANK[side]
        line = Line(side, length - marks, own > 0, not (marks or others))
        lines["by_state"][state + others * _STATE_OF_A_FLANK[1 - side]] += term(config, line)
    lines["steps"], lines["spans"], lines["flanked"] = _geometry(config)
    lines["at_cell"] = lines["spans"][..., 1].sum(axis=1, dtype=np.int64) * lines["by_state"][0]
    lines["length"] = length
    lines["total"] = np.full(len(config.lines), lines["by_state"][0]).sum()
    return lines


def flanks_of(size: int, line: tuple[int, ...]) -> dict[int, int]:
    """By the end, 0 or 1, of a line of several cells: the cell beyond it, if the board has one."""
    flanks = {}
    for end, (last, inner) in enumerate([line[:2], line[:-3:-1]] if len(line) > 1 else []):
        row, column = 2 * (last // size) - inner // size, 2 * (last % size) - inner % size
        if 0 <= row < size and 0 <= column < size:
            flanks[end] = row * size + column
    return flanks


@lru_cache(maxsize=32)
def _geometry(config: GameConfig) -> tuple[list[int], Array, Array]:
    size, spans = config.board_size, np.zeros((CELLS, AXES, 2), np.uint16)
    steps, flanked = [1, size, size + 1, size - 1], np.full(spans.shape, _NO_LINE)
    for line in reversed(config.lines):
        axis = steps.index(line[1] - line[0]) if len(line) > 1 else 0
        spans[line, axis, 0] = line[0]
        spans[line, axis, 1] += 1
        for end, cell in flanks_of(size, line).items():
            flanked[cell, axis, end] = line[0]
    return steps, spans, flanked


@kernel
def count_mark(lines: Record, side: int, cell: int, sign: int) -> None:
    """Add a mark (1), or take it away (-1).

    The lines through a cell on one axis start a step apart, so each cell along that axis lies on
    a run of them, and changes by a running sum. That also keeps LLVM from vectorising so short a
    loop, which would cost more than the loop.
    """
    change, length = sign * _STATE_OF_A_MARK[side], lines.length
    for axis in range(AXES):
        at, count = int64(lines.spans[cell, axis, 0]), int64(lines.spans[cell, axis, 1])
        step, running, changes = lines.steps[axis], 0, 0
        for index in range(count):
            state = lines.states[axis, unsigned(at)]
            lines.states[axis, unsigned(at)] = state + change
            difference = lines.by_state[unsigned(state + change)] - lines.by_state[state]
            lines.differences[unsigned(length + index)] = difference
            running += difference
            lines.at_cell[unsigned(at)] += running
            at, changes = at + step, changes | running
        lines.total += running
        for index in range(count, count + length - 1 if changes else 0):
            running -= lines.differences[unsigned(index)]
            lines.at_cell[unsigned(at)] += running
            at += step
    if lines.exact_sides >> side & 1:
        _count_flanks(lines, cell, sign * _STATE_OF_A_FLANK[side])


@kernel
def _count_flanks(lines: Record, cell: int, change: int) -> None:
    for index in range(2 * AXES):
        axis = index >> 1
        at = int64(lines.flanked[unsigned(cell), axis, index & 1])
        if at != _NO_LINE:
            state = lines.states[axis, unsigned(at)]
            lines.states[axis, unsigned(at)] = state + change
            difference = lines.by_state[unsigned(state + change)] - lines.by_state[state]
            lines.total += difference
            end = at + lines.length * lines.steps[axis]
            while difference and at != end:
                lines.at_cell[unsigned(at)] += difference
                at += lines.steps[axis]


@kernel
def term_of(lines: Record, axis: int, start: int) -> int:
    """What the line that starts at a cell adds to the sums."""
    return int64(lines.by_state[lines.states[unsigned(axis), unsigned(start)]])


@kernel
def unblocked_marks(lines: Record, side: int, axis: int, start: int) -> int:
    """A side's marks on the line that starts at a cell, or -1 if the other has any."""
    state = int64(lines.states[axis, start])
    is_blocked = state // _STATE_OF_A_MARK[1 - side] % _COUNTS
    return -1 if is_blocked else state // _STATE_OF_A_MARK[side] % _COUNTS


@kernel
def is_flanked(lines: Record, side: int, axis: int, start: int) -> bool:
    return bool(int64(lines.states[axis, start]) // _STATE_OF_A_FLANK[side] % 3)

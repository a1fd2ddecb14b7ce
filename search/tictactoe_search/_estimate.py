"""What a quiet position is worth to the side to move.

At full width it is the mover's total less the other's, so that a move's gain is known before it is
made. A selective search also counts pressure: what the open lines through an empty cell are worth
beyond a little. That is where one mark would serve several lines, which totals cannot show.
A pattern network takes the place of both.
"""

import numpy as np

from tictactoe_search._compile import Record, int64, kernel
from tictactoe_search._patterns import pattern_value
from tictactoe_search._values import MOST_ESTIMATE

# In sixteenths, for the mover and for the other side. Tuned by self-play on 15x15.
_OUR_PRESSURE, _THEIR_PRESSURE = 28, 11
_OUR_TOTAL, _THEIR_TOTAL = 6, 4

_SMALL_GAINS_A_VALUE = 32  # which comes to `estimate_scale`


@kernel
def estimate(work: Record, side: int) -> int:
    if not work.is_selective:
        return as_estimate(work.totals[side] - work.totals[1 - side])
    if work.has_patterns:
        value = pattern_value(work, side) * _SMALL_GAINS_A_VALUE * small_gain(work)
        return as_estimate(int64(value))
    sixteenths = (
        _OUR_PRESSURE * _pressure(work, side)
        - _THEIR_PRESSURE * _pressure(work, 1 - side)
        + _OUR_TOTAL * (work.totals[side] - work.line_count)
        - _THEIR_TOTAL * (work.totals[1 - side] - work.line_count)
    )
    return as_estimate((sixteenths >> 4) - small_gain(work))


@kernel
def as_estimate(value: int) -> int:
    """Keep a value from passing for a result."""
    return int64(max(-MOST_ESTIMATE, min(value, MOST_ESTIMATE)))


@kernel
def small_gain(work: Record) -> int:
    """The worth of a line that lacks three marks: in gomoku, a pair."""
    return int64(work.worths[max(work.win_length - 3, 0)])


@kernel
def _pressure(work: Record, side: int) -> int:
    """It keeps to 32 bits, and has no branch, so that it compiles to vector instructions."""
    on_an_empty_board = 4 * work.win_length
    little, total = np.int32(on_an_empty_board + small_gain(work)), np.int32(0)
    for cell in range(np.uint64(work.cell_count)):
        excess = max(np.int32(work.cell_worths[side, cell] - little), np.int32(0))
        total = np.int32(total + np.int32(excess * (work.taken[cell] == 0)))
    return int64(total)

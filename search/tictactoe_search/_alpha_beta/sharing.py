"""How threads divide a position's moves among them, after Weill's ABDADA.

Each searches the first move, as that may make the others needless. It puts off any other that a
thread has claimed. When it comes back to that move, the table mostly has the answer.
"""

import numpy as np

from tictactoe_search._alpha_beta.pruning import PLY
from tictactoe_search._kernels.compile import Array, Record, int64, kernel, layout
from tictactoe_search._table import is_claimed

LEAST_DEPTH = 2 * PLY
"""A shallower search is over too soon to be worth sharing."""

_MOST_PUT_OFF = 32

PUT_OFF = layout(
    *((name, np.int16, _MOST_PUT_OFF) for name in ("moves", "depths", "reductions")),
    integers="count resumed",
)


@kernel
def puts_off(table: Array, board: Record, side: int, picker: Record) -> bool:
    """Keep the picker's move for later, if another thread is at it."""
    later, index = picker.put_off, picker.put_off.count
    may_wait = picker.tried > 0 and index < _MOST_PUT_OFF
    if not (may_wait and is_claimed(table, board, side, picker.move)):
        return False
    later.moves[index], later.depths[index] = picker.move, picker.next_depth
    later.reductions[index], later.count = picker.reduction, index + 1
    return True


@kernel
def resumes(picker: Record) -> bool:
    """Give the picker the next move that was put off. Return whether there is one."""
    later, index = picker.put_off, picker.put_off.resumed
    if index == later.count:
        return False
    picker.move, picker.next_depth = int64(later.moves[index]), int64(later.depths[index])
    picker.reduction, later.resumed = int64(later.reductions[index]), index + 1
    return True

"""The memory of an alpha-beta, but for its table."""

import numpy as np

from tictactoe_search._board.lines import CELLS
from tictactoe_search._board.state import BOARD
from tictactoe_search._evaluation.evaluator import EVALUATOR
from tictactoe_search._kernels.compile import layout

LARGEST_SMALL_SIZE = 8
"""Up to it no cell is remote, and a search whose only limit is a depth stays at full width."""

PLY = 32
"""Depths are in fractions of a ply, as some moves cost less of it than others."""

_ROOT_MOVE = layout(
    *((name, np.int32) for name in ("value", "shortfall", "is_remote")),
    ("full_depth", np.int32),  # the last depth at which no move below it was left out
    ("held_depth", np.int32),  # the last at which it was not yet lost
    ("led_depth", np.int32),  # the last at which it got a value, and not just a bound
)

_PICKER = layout(
    ("deficit", np.float64),  # how far the estimate is below alpha
    # Of the position; and then of the move at hand, whose value may be `foreseen` without a search
    integers="""depth hint estimate is_complete may_lose count tried top
                move next_depth reduction foreseen""",
)

SEARCH = layout(
    ("evaluator", EVALUATOR),
    ("board", BOARD),
    ("root", _ROOT_MOVE, CELLS),  # by cell
    ("order", np.int64, CELLS),  # the root's moves, best first
    ("pickers", _PICKER, CELLS),  # by the number of marks
    ("history", np.int32, (2, CELLS)),
    ("widest", np.int64),  # with more live cells than this, the search is selective
    integers="move_count lines depth survivor earlier_best is_selective is_proving",
)

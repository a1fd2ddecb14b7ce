"""The memory of an alpha-beta, but for its table."""

import numpy as np

from tictactoe_search._board.lines import CELLS
from tictactoe_search._board.state import BOARD
from tictactoe_search._evaluation.evaluator import EVALUATOR
from tictactoe_search._kernels.compile import layout

PLY = 32
"""Depths are in fractions of a ply, as some moves cost less of it than others."""

_ROOT_MOVE = layout(
    *((name, np.int32) for name in ("value", "earlier_value", "shortfall", "is_remote")),
    ("full_depth", np.int32),  # the last depth at which no move below it was left out
    ("held_depth", np.int32),  # the last at which it was not yet lost
    ("led_depth", np.int32),  # the last at which it got a value, and not just a bound
)

TUNE = {
    "null_d": 0.25,
    "answer": 0.0,
    "hist2": 0.0,
    "hist_r": 64.0,
    "malus": 0.0,
    "rfp": 0.023,
    "rfp_d": 0.167,
    "razor": 0.53,
    "razor_d": 0.251,
    "null_m": 0.198,
    "r_short": 0.837,
    "r_count": 0.378,
    "r_depth": 0.153,
    "r_base": -0.317,
    "r_pv": 0.136,
    "r_four": 0.854,
    "r_three": -0.257,
    "r_threatened": -0.118,
    "r_eval": 0.83,
    "prune": 3.024,
    "lmp": 4.924,
    "lmp_d": 1.415,
    "c_defence": 0.299,
    "c_four": 1.398,
    "c_three": 1.953,
    "iir": 0.76,
    "vcf": 21.332,
    "lose_w": 13.841,
    "killer": 1.197,
    "q_four": 2.17,
    "o_four": -0.793,
    "o_three": 0.974,
    "o_block": 0.62,
    "hist": 1.35,
    "r_root": 0.679,
    "null_r": 3.894,
    "asp": 0.055,
    "vcf_d": 31.975,
}

QUIET, THREE, FOUR, DEFENCE = range(4)
"""The kinds of move."""

_PICKER = layout(
    ("bias", np.float64),  # in plies, added to the reduction of every move
    # Of the position; and then of the move at hand, whose value may be `foreseen` without a search
    integers="""depth hint estimate is_threatened is_complete may_lose count tried top
                move next_depth reduction foreseen""",
)

SEARCH = layout(
    ("evaluator", EVALUATOR),
    ("board", BOARD),
    ("root", _ROOT_MOVE, CELLS),  # by cell
    ("order", np.int64, CELLS),  # the root's moves, best first
    ("earlier_order", np.int64, CELLS),
    ("tune", layout(*((name, np.float64) for name in TUNE))),
    ("pickers", _PICKER, CELLS),  # by the number of marks
    ("answers", np.int16, (2, CELLS)),
    ("history", np.int32, (2, CELLS)),
    integers="move_count lines depth survivor earlier_best is_selective is_proving",
)

"""What a selective search leaves out, and what it searches less deeply."""

import numpy as np

from tictactoe_search._alpha_beta import tuning
from tictactoe_search._board.lines import CELLS
from tictactoe_search._evaluation.evaluator import LOGIT
from tictactoe_search._kernels.compile import Record, int64, kernel
from tictactoe_search._values import MOST_ESTIMATE, SCALE

PLY = 32
"""Depths are in fractions of a ply, as some moves cost less of it than others."""

_LOGS = np.log(np.arange(CELLS + 1).clip(1))


@kernel
def is_futile(search: Record, depth: int, guess: int, alpha: int, beta: int) -> bool:
    """Reverse futility pruning, off the main line: so few plies will not undo such a lead."""
    is_scouting = search.is_selective and beta - alpha == 1 and abs(beta) < MOST_ESTIMATE
    margin = tuning.FUTILITY_MARGIN_A_PLY * SCALE * depth / PLY
    return bool(is_scouting and not search.is_proving and guess - margin >= beta)


@kernel
def late_move_reduction(depth: int, tried: int, kind: int, shortfall: int) -> float:
    """How many plies less a move is first searched."""
    by_rank = tuning.BY_RANK + tuning.BY_RANK_AND_DEPTH * _LOGS[max(depth // PLY, 0)]
    by_prior = tuning.BY_SHORTFALL * shortfall / LOGIT
    return float(tuning.REDUCTION[kind] + _LOGS[tried + 1] * by_rank + by_prior)


@kernel
def plan(search: Record, picker: Record, kind: int, shortfall: int, best: int) -> bool:
    """Set the depth and the reduction of the picker's move, and return whether to try it at all."""
    depth, tried = picker.depth, picker.tried
    plies = late_move_reduction(depth, tried, kind, shortfall) + tuning.BY_DEFICIT * picker.deficit
    reduction = max(int64(plies * PLY), 0) if tried else 0
    picker.next_depth = depth - int64(tuning.COST[kind] * PLY)
    picker.reduction = max(min(reduction, picker.next_depth), 0)
    if kind == tuning.DEFENCE:
        return True
    if best < -MOST_ESTIMATE:  # while every move so far loses, look further for a defence
        is_in_reach = depth >= -tuning.FOURS_PAST_THE_HORIZON * PLY
        return bool(search.is_proving or (is_in_reach and tried < tuning.MOVES_WHEN_LOSING))
    is_early = depth > 0 and tried < tuning.MOVES + tuning.MOVES_A_PLY * depth / PLY
    return bool(is_early and picker.next_depth - reduction >= -tuning.MOST_OVERSHOOT * PLY)

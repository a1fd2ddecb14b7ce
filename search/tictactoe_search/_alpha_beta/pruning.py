"""What a selective search leaves out, what it searches less deeply, and what more."""

import numpy as np

from tictactoe_search._alpha_beta import tuning
from tictactoe_search._board.lines import CELLS
from tictactoe_search._evaluation.evaluator import LOGIT
from tictactoe_search._kernels.compile import Record, int64, kernel
from tictactoe_search._table import AT_LEAST, Entry
from tictactoe_search._values import MOST_ESTIMATE, SCALE

PLY = 32
"""Depths are in fractions of a ply, as some moves cost less of it than others."""

_LOGS = np.log(np.arange(CELLS + 1).clip(1))
_MOST_LEAD, _SINGULAR_SLACK = 2.0, 3 * PLY


@kernel
def may_guess(search: Record, picker: Record, alpha: int, beta: int) -> bool:
    """Whether an estimate may stand in for a search. It may not where a proof is at stake."""
    is_open = alpha > -MOST_ESTIMATE and beta < MOST_ESTIMATE and not picker.skips_hint
    return bool(is_open and search.is_selective and not search.is_proving)


@kernel
def is_futile(
    search: Record, picker: Record, depth: int, guess: int, alpha: int, beta: int
) -> bool:
    """Off the main line, futility pruning and razoring: so few plies will not undo such a gap."""
    if beta - alpha > 1 or not may_guess(search, picker, alpha, beta):
        return False
    lead = guess - beta
    case = 2 * picker.is_threatened + (lead < 0)
    margin = tuning.FUTILITY[case] + tuning.FUTILITY_A_PLY[case] * max(depth / PLY, -2.0)
    return bool(abs(lead) >= margin * SCALE)


@kernel
def depth_for(picker: Record, depth: int, lead: int) -> int:
    """Short of that, the clearer the lead or the lag, the less depth it takes to confirm it."""
    if depth <= 0:
        return depth
    plies = tuning.BY_LEAD[2 * picker.is_threatened + (lead < 0)]
    return max(depth - int64(plies * PLY * min(abs(lead) / SCALE, _MOST_LEAD)), 1)


@kernel
def may_be_singular(entry: Entry, depth: int) -> bool:
    """Whether it is worth asking if the table's move is the only good one."""
    is_deep = depth >= tuning.SINGULAR_DEPTH * PLY and entry.depth >= depth - _SINGULAR_SLACK
    is_good = entry.bound & AT_LEAST and abs(entry.value) < MOST_ESTIMATE // 2
    return bool(is_deep and is_good and entry.move >= 0)


@kernel
def softened(value: int, beta: int) -> int:
    """The best of several noisy values overstates, so only a part of its lead over beta counts."""
    is_an_estimate = beta < value < MOST_ESTIMATE
    return value - int64(tuning.SOFTENING * (value - beta)) if is_an_estimate else value


@kernel
def late_move_reduction(depth: int, tried: int, kind: int, shortfall: int) -> float:
    """How many plies less a move is first searched."""
    by_rank = tuning.BY_RANK + tuning.BY_RANK_AND_DEPTH * _LOGS[max(depth // PLY, 0)]
    by_prior = tuning.BY_SHORTFALL * shortfall / LOGIT
    return float(tuning.REDUCTION[kind] + _LOGS[tried + 1] * by_rank + by_prior)


@kernel
def plan(search: Record, picker: Record, kind: int, shortfall: int, best: int) -> bool:
    """Set the depth and the reduction of the picker's move, and return whether to try it at all."""
    depth, tried = picker.depth, picker.tried + picker.put_off.count
    plies = late_move_reduction(depth, tried, kind, shortfall) + picker.node_reduction
    reduction = max(int64(plies * PLY), 0) if tried else 0
    cost = tuning.COST[kind] - (0.0 if tried else picker.extension)
    picker.next_depth = depth - max(int64(cost * PLY), 0)
    picker.reduction = max(min(reduction, picker.next_depth), 0)
    if kind == tuning.DEFENCE:
        is_in_reach = depth - reduction >= -tuning.MOST_OVERSHOOT_IN_DEFENCE * PLY
        return bool(is_in_reach or best < -MOST_ESTIMATE)
    if best < -MOST_ESTIMATE:  # while every move so far loses, look further for a defence
        most = tuning.MOVES_WHEN_LOSING + tuning.MOVES_WHEN_LOSING_A_PLY * depth / PLY
        is_in_reach = depth >= -tuning.FOURS_PAST_THE_HORIZON * PLY
        return bool(search.is_proving or (is_in_reach and tried < most))
    is_early = depth > 0 and tried < tuning.MOVES + tuning.MOVES_A_PLY * depth / PLY
    return bool(is_early and picker.next_depth - reduction >= -tuning.MOST_OVERSHOOT * PLY)

"""What a selective search leaves out, and what it searches less deeply.

The constants are tuned together, by self-play on 15x15. Margins are in units of `SCALE`, and
depths in plies. A move's `shortfall` is how far its prior trails the best one's.
"""

import numpy as np

from tictactoe_search._alpha_beta.state import PLY
from tictactoe_search._board.lines import CELLS
from tictactoe_search._evaluation.evaluator import LOGIT
from tictactoe_search._kernels.compile import Record, int64, kernel
from tictactoe_search._values import MOST_ESTIMATE, SCALE

_LOGS = np.log(np.arange(CELLS + 1).clip(1))


@kernel
def may_guess(search: Record, alpha: int, beta: int) -> bool:
    """Whether the search is off the main line, and no result is at stake."""
    is_scouting = beta - alpha == 1 and abs(beta) < MOST_ESTIMATE
    return bool(search.is_selective and is_scouting and not search.is_proving)


@kernel
def is_futile(search: Record, depth: int, guess: int, beta: int) -> bool:
    """Reverse futility pruning and razoring: so few plies will not close such a gap."""
    t = search.tune
    lead, plies = (guess - beta) / SCALE, depth / PLY
    return lead >= max(t.rfp + t.rfp_d * plies, 0) or -lead > t.razor + t.razor_d * plies


@kernel
def null_move_depth(search: Record, depth: int, guess: int, alpha: int, beta: int) -> int:
    """The depth at which to see whether even a pass is good enough; or `depth`, for no such try."""
    t = search.tune
    if depth < 2 * PLY or guess < beta + t.null_m * SCALE or not may_guess(search, alpha, beta):
        return depth
    return int64((1 - t.null_d) * depth - t.null_r * PLY)


@kernel
def vcf_nodes(search: Record, depth: int) -> int:
    t = search.tune
    return int64(t.vcf + t.vcf_d * max(depth, 0) / PLY)


@kernel
def late_move_reduction(search: Record, depth: int, tried: int, shortfall: int) -> float:
    """How many plies less a move is first searched."""
    t = search.tune
    lateness = _LOGS[tried + 1] * (t.r_count + t.r_depth * _LOGS[max(depth // PLY, 0)])
    return float(t.r_base + lateness + t.r_short * shortfall / LOGIT)


@kernel
def plan(search: Record, picker: Record, kind: int, shortfall: int, best: int) -> bool:
    """Set the depth and the reduction of the picker's move, and return whether to try it at all."""
    t = search.tune
    cost = (1.0, t.c_three, t.c_four, t.c_defence)[kind]
    depth = picker.next_depth = picker.depth - int64(cost * PLY)
    plies = late_move_reduction(search, picker.depth, picker.tried, shortfall) + picker.bias
    plies += (0.0, t.r_three, t.r_four, t.r_threatened)[kind]
    reduction = max(int64(plies * PLY), 0) if picker.tried else 0
    picker.reduction = max(min(reduction, depth), 0)
    if kind == 3:
        return True
    if best < -MOST_ESTIMATE:  # while every move so far loses, look further for a defence
        return bool(
            search.is_proving or (picker.tried < t.lose_w and picker.depth >= -t.q_four * PLY)
        )
    is_late = picker.tried >= t.lmp + t.lmp_d * picker.depth / PLY
    return bool(picker.depth > 0 and not is_late and depth - reduction >= -t.prune * PLY)

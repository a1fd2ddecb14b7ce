"""What a selective search leaves out. The constants are tuned by self-play on 15x15.

With a pattern network, each move has a `shortfall`: how far its logit trails the best one's.
"""

from tictactoe_search._compile import Record, int64, kernel
from tictactoe_search._estimate import small_gain
from tictactoe_search._moves import LOGIT
from tictactoe_search._values import MOST_ESTIMATE

# Each pair is by line counts, and by a pattern network.
_WIDEST = (7, 10)
_ONE_PLY_LESS_MOVES = (5, 7)
_LATE_DEPTH_TIMES_MOVES = (7, 15)
_MARGIN, _MARGIN_A_PLY = (4, 12), (1, 4)  # in small gains

_WIDEST_WHEN_LOSING = 16
_MOST_SHORTFALL, _MOST_SHORTFALL_A_PLY = 3 * LOGIT, LOGIT // 2
_SHORTFALL_A_REDUCTION = 2 * LOGIT


@kernel
def may_guess(work: Record, alpha: int, beta: int) -> bool:
    """Whether the search is off the main line, and no result is at stake."""
    is_scouting = beta - alpha == 1 and abs(beta) < MOST_ESTIMATE
    return bool(work.is_selective and is_scouting and not work.is_proving)


@kernel
def futility_margin(work: Record, depth: int) -> int:
    gains = _MARGIN[work.has_patterns] + depth * _MARGIN_A_PLY[work.has_patterns]
    return int64(gains * small_gain(work))


@kernel
def has_tried_enough(work: Record, depth: int, tried: int, best: int, shortfall: int) -> bool:
    """While every move so far loses, look further for a defence."""
    if best < -MOST_ESTIMATE:
        return bool(tried >= _WIDEST_WHEN_LOSING and not work.is_proving)
    is_unlikely = shortfall > _MOST_SHORTFALL + depth * _MOST_SHORTFALL_A_PLY
    return bool(tried >= _WIDEST[work.has_patterns] or is_unlikely)


@kernel
def late_move_reduction(work: Record, depth: int, tried: int, is_calm: bool, shortfall: int) -> int:
    """How many plies less a move is first searched."""
    if not tried:
        return int64(0)
    is_late = tried >= _ONE_PLY_LESS_MOVES[work.has_patterns]
    is_far_down = is_calm and depth * tried >= _LATE_DEPTH_TIMES_MOVES[work.has_patterns]
    return int64(1 + is_late + is_far_down + shortfall // _SHORTFALL_A_REDUCTION)

"""Alpha-beta, with forcing sequences followed past the horizon.

At full width it tries every move that could change a result, so a search of depth d finds every
forced ending of at most d + 2 plies. When `work.is_selective`, it tries only the most promising
moves, and the later of those less deeply. Either way a value beyond `PROVEN` is a proof: where
moves were left out, a loss is only `LIKELY`.
"""

from tictactoe_search._board import gain_at, needs_worths, place, take_back
from tictactoe_search._compile import Array, Record, int64, kernel
from tictactoe_search._estimate import as_estimate, estimate
from tictactoe_search._forcing import forcing_win, must_stop
from tictactoe_search._moves import (
    UNTHREATENED,
    keep_only_threats,
    list_defences,
    next_move,
    order_by_patterns,
    order_moves,
    winning_cells,
)
from tictactoe_search._selection import (
    futility_margin,
    has_tried_enough,
    late_move_reduction,
    may_guess,
)
from tictactoe_search._table import AT_LEAST, AT_MOST, EXACT, holds, look_up, remember
from tictactoe_search._values import INFINITY, LIKELY, MOST_ESTIMATE, PROVEN, WIN


@kernel
def negamax(  # noqa: C901 (numba cannot compile two functions that call each other)
    work: Record, table: Array, stop: Array, side: int, depth: int, alpha: int, beta: int
) -> int:
    """The value, for the side to move, of a position in which nobody has a line.

    It is exact strictly between `alpha` and `beta`. At or below `alpha` it is an upper bound,
    at or above `beta` a lower bound. Once `must_stop` holds it means nothing.
    """
    work.nodes += 1
    marks = int64(work.marks)
    if winning_cells(work, side)[0]:
        return WIN - (marks + 1)
    losses, block = winning_cells(work, 1 - side)
    if losses > 1:
        return (marks + 2) - WIN
    if not work.totals[0] | work.totals[1] or must_stop(work, stop):
        return 0
    if losses:  # a forced block costs no depth
        place(work, side, block, needs_worths(work, depth))
        value = -negamax(work, table, stop, 1 - side, depth, -beta, -alpha)
        take_back(work, side, block, needs_worths(work, depth))
        return value

    hint = -1
    if depth > 0:
        if alpha >= WIN - (marks + 3):  # nothing here can win sooner than a win already found
            return WIN - (marks + 3)
        depth = min(depth, work.cell_count - marks)
        is_settled, value, hint = _recall(work, table, side, depth, alpha, beta)
        if is_settled:
            return value
    value = forcing_win(work, table, stop, side) if depth == 0 or work.is_selective else 0
    if value:
        return value
    defences = list_defences(work, side) if depth > 0 or work.is_selective else UNTHREATENED
    if depth == 0 and defences == UNTHREATENED:
        return estimate(work, side)

    is_calm = defences == UNTHREATENED and may_guess(work, alpha, beta)
    if is_calm:
        value, margin = estimate(work, side), futility_margin(work, depth)
        if value - margin >= beta:  # reverse futility pruning
            return beta
        if value + 3 * margin // 2 < alpha:  # razoring
            if depth == 1:
                return value
            depth -= 1

    highest_gain = 0
    if work.is_selective and work.has_patterns:
        highest_gain = order_by_patterns(work, side, defences, hint)
    else:
        order_moves(work, side, defences, hint)
    best = -INFINITY if defences == UNTHREATENED else (marks + 4) - WIN
    best_move = hint if defences == UNTHREATENED else work.defences[0]  # if all lose, block one
    floor, tried, is_complete = max(alpha, best), 0, True
    while floor < beta:
        move, gain, is_threat, is_in_turn = next_move(work)
        if move < 0:
            break
        next_depth, reduction = depth - 1, 0
        if work.is_selective:
            shortfall = max(highest_gain - gain, 0)
            if defences == UNTHREATENED and has_tried_enough(work, depth, tried, best, shortfall):
                is_complete = False
                break
            if defences != UNTHREATENED and not is_threat:
                next_depth = depth  # nor does a defence, as there are so few
            elif depth == 0:
                is_complete = False
                continue
            elif defences == UNTHREATENED:
                reduction = late_move_reduction(work, depth, tried, is_calm, shortfall)
                reduction = min(reduction, next_depth)
        tried += 1

        value = INFINITY
        if depth == 1 and not is_threat and not work.is_selective:
            lead = work.totals[side] - work.totals[1 - side]
            value = as_estimate(lead + gain_at(work, side, move))
        if value <= floor:
            if is_in_turn:  # this quiet move cannot beat its estimate, nor can any later one
                keep_only_threats(work)
        else:
            place(work, side, move, needs_worths(work, next_depth))
            ceiling = beta if tried == 1 else floor + 1
            value = -negamax(work, table, stop, 1 - side, next_depth - reduction, -ceiling, -floor)
            if reduction and value > floor:
                value = -negamax(work, table, stop, 1 - side, next_depth, -ceiling, -floor)
            if ceiling <= value < beta:
                value = -negamax(work, table, stop, 1 - side, next_depth, -beta, -floor)
            take_back(work, side, move, needs_worths(work, next_depth))
        if value > best:
            best, best_move, floor = value, move, max(floor, value)

    if best < -PROVEN and not is_complete:
        best += WIN - LIKELY
    if depth > 0 and not must_stop(work, stop):
        bound = AT_LEAST if best >= beta else AT_MOST if best <= alpha else EXACT
        remember(table, work.keys[side], work.keys[1 - side], depth, best, bound, best_move)
        work.killers[marks] = best_move if best >= beta else work.killers[marks]
    return best


@kernel
def _recall(
    work: Record, table: Array, side: int, depth: int, alpha: int, beta: int
) -> tuple[bool, int, int]:
    """Return whether the table settles this search, its value, and its move or -1."""
    entry = look_up(table, work.keys[side], work.keys[1 - side])
    if not holds(entry, work.keys[side], work.keys[1 - side]):
        return False, 0, -1
    value = int64(entry.value)
    is_enough = (
        entry.bound == EXACT
        or (entry.bound == AT_LEAST and value >= beta)
        or (entry.bound == AT_MOST and value <= alpha)
    )
    is_deep_enough = entry.depth >= depth or (work.is_selective and abs(value) > PROVEN)
    is_enough &= not (work.is_proving and MOST_ESTIMATE < abs(value) < PROVEN)
    return bool(is_enough and is_deep_enough), value, int64(entry.move)

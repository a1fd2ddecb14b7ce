"""Alpha-beta over every move that matters, with forcing sequences followed past the horizon.

No move that could change a result is ever pruned on a guess. So a value beyond `PROVEN` is a
proof, and a search of depth d finds every forced ending of at most d + 2 plies.
"""

from tictactoe_search._compile import Array, Record, count_bits, kernel, lowest_cell
from tictactoe_search._limits import is_stopped
from tictactoe_search._lines import measure_gains, survey, winning_cells
from tictactoe_search._table import AT_LEAST, AT_MOST, EXACT, holds, look_up, remember
from tictactoe_search._values import INFINITY, WIN


@kernel
def must_stop(work: Record, stop: Array) -> bool:
    return bool(work.nodes >= work.max_nodes or is_stopped(stop))


@kernel
def negamax(  # noqa: C901 (numba cannot compile two functions that call each other)
    work: Record, table: Array, stop: Array, own: int, other: int, depth: int, alpha: int, beta: int
) -> int:
    """The value, for the player to move, of a position in which nobody has a line.

    It is exact strictly between `alpha` and `beta`. At or below `alpha` it is an upper bound,
    at or above `beta` a lower bound. Once `must_stop` holds it means nothing.
    """
    work.nodes += 1
    marks = count_bits(own | other)
    estimate, wins, losses, threats, moves = survey(work, own, other)
    if wins or count_bits(losses) > 1:
        return WIN - (marks + 1) if wins else (marks + 2) - WIN
    if not moves or must_stop(work, stop):
        return 0
    if losses:  # a forced block costs no depth
        return -negamax(work, table, stop, other, own | losses, depth, -beta, -alpha)
    if depth == 0:
        return forcing_win(work, table, stop, own, other, threats, threats) or estimate
    if alpha >= WIN - (marks + 3):  # nothing here can win sooner than a win already found
        return WIN - (marks + 3)

    depth = min(depth, work.cell_count - marks)
    is_settled, value, hint = _recall(table, own, other, depth, alpha, beta)
    if is_settled:
        return value

    measure_gains(work, own, other)
    best, best_move, floor = -INFINITY, hint, alpha
    while moves and floor < beta:
        move = most_promising(work, marks, moves, hint)
        moves ^= 1 << move
        after = own | 1 << move
        value = estimate + work.gains[marks, move]
        if depth == 1 and value <= floor and not threats >> move & 1:
            # At the horizon, neither this quiet move nor any later one can beat its estimate.
            moves &= threats if move not in (hint, work.killers[marks]) else moves
        else:
            ceiling = beta if best == -INFINITY else floor + 1
            value = -negamax(work, table, stop, other, after, depth - 1, -ceiling, -floor)
            if ceiling <= value < beta:
                value = -negamax(work, table, stop, other, after, depth - 1, -beta, -floor)
        if value > best:
            best, best_move, floor = value, move, max(floor, value)

    if not must_stop(work, stop):
        bound = AT_LEAST if best >= beta else AT_MOST if best <= alpha else EXACT
        remember(table, own, other, depth, best, bound, best_move)
        work.killers[marks] = best_move if best >= beta else work.killers[marks]
    return best


@kernel
def _recall(
    table: Array, own: int, other: int, depth: int, alpha: int, beta: int
) -> tuple[bool, int, int]:
    """Return whether the table settles this search, its value, and its move or -1."""
    entry = look_up(table, own, other)
    if not holds(entry, own, other):
        return False, 0, -1
    value = int(entry.value)
    is_enough = (
        entry.bound == EXACT
        or (entry.bound == AT_LEAST and value >= beta)
        or (entry.bound == AT_MOST and value <= alpha)
    )
    return bool(is_enough and entry.depth >= depth), value, int(entry.move)


@kernel
def most_promising(work: Record, marks: int, moves: int, hint: int) -> int:
    """The table's move, else the last refutation at this level, else the greatest gain."""
    if hint >= 0 and moves >> hint & 1:
        return hint
    killer: int = work.killers[marks]
    if killer >= 0 and moves >> killer & 1:
        return killer
    best = 0
    while moves:
        cell = lowest_cell(moves)
        best = max(best, work.gains[marks, cell] << 6 | 63 - cell)
        moves &= moves - 1
    return 63 - (best & 63)


@kernel
def forcing_win(
    work: Record, table: Array, stop: Array, own: int, other: int, threats: int, leads: int
) -> int:
    """The value of a win by threats that each leave one reply, or 0 if none is found.

    Any of `threats` may end the sequence with a double threat, but only `leads` may continue
    it: following unrelated threats in every order would take exponential time.
    """
    while threats:
        move = lowest_cell(threats)
        threats &= threats - 1
        if count_bits(winning_cells(work, own | 1 << move, other)) > 1:
            value = WIN - (count_bits(own | other) + 3)
            remember(table, own, other, 0, value, AT_LEAST, move)
            return value

    while leads and not must_stop(work, stop):
        move = lowest_cell(leads)
        leads &= leads - 1
        work.nodes += 1
        after = own | 1 << move
        blocked = other | winning_cells(work, after, other)
        _, _, losses, threats, _ = survey(work, after, blocked)
        if losses:  # the block threatens too, so the next threat must also be a block
            threats &= losses if count_bits(losses) == 1 else 0
        related = threats if losses else threats & work.in_line_with[move]
        value = forcing_win(work, table, stop, after, blocked, threats, related)
        if value:
            remember(table, own, other, 0, value, AT_LEAST, move)
            return value
    return 0

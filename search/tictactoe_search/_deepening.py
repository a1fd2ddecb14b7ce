"""Iterative deepening at the root of a bounded search."""

from tictactoe_search._alpha_beta import must_stop, negamax
from tictactoe_search._compile import Array, Record, count_bits, kernel, lowest_cell
from tictactoe_search._lines import survey, winning_cells
from tictactoe_search._table import holds, look_up
from tictactoe_search._values import INFINITY, OCCUPIED, PROVEN, WIN

BEST_MOVES_ONLY = 1
EVERY_MOVE = 2 * INFINITY


@kernel
def deepen(
    work: Record, table: Array, stop: Array, own: int, other: int, max_depth: int, margin: int
) -> int:
    """Fill `work.values` and `work.depths` for each move, and return the last depth finished.

    Moves that trail the best by `margin` or more get only an upper bound. Wins in one and
    forced blocks are valued before any limit is looked at.
    """
    _value_at_a_glance(work, own, other)
    for level in range(len(work.killers)):
        work.killers[level] = -1
    for depth in range(1, min(max_depth, work.cell_count - count_bits(own | other)) + 1):
        if _is_settled(work, count_bits(own | other), margin):
            return depth - 1
        _search_moves(work, table, stop, own, other, depth, margin)
        is_finished = not must_stop(work, stop)
        for cell in range(work.cell_count):
            # Estimates from different depths do not compare, but a proof stands at any depth.
            value = work.trial_values[cell]
            if value != OCCUPIED and (is_finished or abs(value) > PROVEN):
                work.values[cell], work.depths[cell] = value, depth
        if not is_finished:
            return depth - 1
    return int(min(max_depth, work.cell_count - count_bits(own | other)))


@kernel
def has_exact_distance(value: int, marks: int, depth: int) -> bool:
    """Whether a value is proven, and an ending two plies sooner would have been found."""
    return abs(value) > PROVEN and WIN - abs(value) - marks - 2 <= max(depth + 2, 1)


@kernel
def expected_move(work: Record, table: Array, own: int, other: int) -> int:
    """The move that the search expects in a position below its root, or -1."""
    urgent = winning_cells(work, own, other) or winning_cells(work, other, own)
    if urgent:
        return lowest_cell(urgent)
    entry = look_up(table, own, other)
    return int(entry.move) if holds(entry, own, other) else -1


@kernel
def _value_at_a_glance(work: Record, own: int, other: int) -> None:
    marks = count_bits(own | other)
    wins = winning_cells(work, own, other)
    for cell in range(work.cell_count):
        estimate, replies, _, _, _ = survey(work, other, own | 1 << cell)
        if (own | other) >> cell & 1:
            value = OCCUPIED
        elif wins >> cell & 1:
            value = WIN - (marks + 1)
        else:
            value = (marks + 2) - WIN if replies else -estimate
        work.values[cell], work.depths[cell] = value, -1


@kernel
def _is_settled(work: Record, marks: int, margin: int) -> bool:
    """Whether a deeper search could tell the caller nothing more."""
    best = OCCUPIED
    unsettled = not_lost = 0
    best_is_exact = False
    for cell in range(work.cell_count):
        value = work.values[cell]
        is_exact = has_exact_distance(value, marks, work.depths[cell])
        unsettled += value != OCCUPIED and not is_exact
        not_lost += value >= -PROVEN
        if value > best:
            best, best_is_exact = value, is_exact
    return not unsettled or (margin != EVERY_MOVE and (best_is_exact or not_lost == 1))


@kernel
def _search_moves(
    work: Record, table: Array, stop: Array, own: int, other: int, depth: int, margin: int
) -> None:
    """Fill `trial_values`, in the order of the last depth's values, until a limit is met."""
    marks = count_bits(own | other)
    for cell in range(work.cell_count):
        work.trial_values[cell] = OCCUPIED
    moves = work.all_cells & ~(own | other)
    best = -INFINITY
    while moves:
        move = _highest_valued(work, moves)
        value = work.values[move]
        if WIN - abs(value) > marks + 2:  # what was seen at a glance needs no search
            floor = max(best - margin, -INFINITY)
            ceiling = INFINITY if floor == -INFINITY else best + 1
            after = own | 1 << move
            value = -negamax(work, table, stop, other, after, depth - 1, -ceiling, -floor)
            if value >= ceiling:
                value = -negamax(work, table, stop, other, after, depth - 1, -INFINITY, -floor)
            if must_stop(work, stop):
                return
        best = max(best, value)
        for symmetry in range(8):
            if _maps_to_itself(work, symmetry, own) and _maps_to_itself(work, symmetry, other):
                twin = int(work.symmetries[symmetry, move])
                work.trial_values[twin] = value
                moves &= ~(1 << twin)


@kernel
def _highest_valued(work: Record, moves: int) -> int:
    best = lowest_cell(moves)
    while moves:
        if work.values[lowest_cell(moves)] > work.values[best]:
            best = lowest_cell(moves)
        moves &= moves - 1
    return best


@kernel
def _maps_to_itself(work: Record, symmetry: int, marks: int) -> bool:
    remaining = marks
    while remaining and marks >> work.symmetries[symmetry, lowest_cell(remaining)] & 1:
        remaining &= remaining - 1
    return not remaining

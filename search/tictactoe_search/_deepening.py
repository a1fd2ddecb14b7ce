"""Iterative deepening at the root of a bounded search: at full width, and then selectively."""

from tictactoe_search._alpha_beta import negamax
from tictactoe_search._board import gain_at, needs_worths, place, take_back, turn_selective
from tictactoe_search._compile import Array, Record, int64, kernel
from tictactoe_search._forcing import forcing_win, must_stop
from tictactoe_search._root import (
    EVERY_MOVE,
    begin_round,
    find_remote_cells,
    next_root_move,
    record_trial,
    symmetries_of_root,
    value_at_a_glance,
)
from tictactoe_search._table import move_in
from tictactoe_search._threats import prove_moves
from tictactoe_search._values import INFINITY, LIKELY, MOST_ESTIMATE, OCCUPIED, PROVEN, WIN

# Up to this size, a search that has only a depth for its limit sees all there is to that depth.
LARGEST_FULL_WIDTH_SIZE = 8

# With no more cells than this that matter, full width sees as far, and proves more.
_FEW_CELLS = 36

# With more, the search turns selective once a depth has taken it past this. With a pattern
# network it does so at once, as the guided engine has already looked for what is quick to prove.
_FULL_WIDTH_NODES = 1500

# Of a selective search's moves at the root, these get the whole depth without earning it.
_LEADING_MOVES = 7

_NODES_FOR_THE_LINE = 500


@kernel
def deepen(
    work: Record,
    table: Array,
    proofs: Array,
    stop: Array,
    max_depth: int,
    margin: int,
    may_prune: bool,
) -> int:
    """Fill `work.values` and `work.depths` for each move, and return the last depth finished.

    Moves that trail the best by `margin` or more get only an upper bound. `proofs` is a table
    for the threat search, which runs between the depths of a selective search.
    """
    value_at_a_glance(work)
    work.earlier_best = best = work.totals[0] - work.totals[1]
    symmetries, first_node = symmetries_of_root(work), work.nodes
    may_prune = may_prune and _live_cells(work) > _FEW_CELLS
    if may_prune and work.size > LARGEST_FULL_WIDTH_SIZE:
        find_remote_cells(work)
    max_depth = min(max_depth, work.cell_count - work.marks)
    for depth in range(1, max_depth + 1):
        if may_prune and (work.has_patterns or work.nodes - first_node > _FULL_WIDTH_NODES):
            turn_selective(work)
        if _is_settled(work, margin):
            return depth - 1
        nodes_before = work.nodes
        _search_moves(work, table, stop, symmetries, depth, margin)
        if must_stop(work, stop):
            _keep_what_holds(work, depth, margin)
            return depth - 1
        for cell in range(work.cell_count):
            work.values[cell] = work.trial_values[cell]
            work.depths[cell] = work.depths[cell] if work.is_selective else depth
        # A likely result is worth the cost of trying every defence.
        work.earlier_best, best = best, max(work.values[: work.cell_count])
        work.is_proving = abs(best) > MOST_ESTIMATE
        if work.is_selective:
            is_thorough = margin == EVERY_MOVE
            nodes = (work.nodes - nodes_before) // (2 if is_thorough else 4)
            breadth = work.cell_count if is_thorough else _LEADING_MOVES
            prove_moves(work, proofs, stop, depth, breadth, nodes)
    return int64(max_depth)


@kernel
def has_exact_distance(value: int, marks: int, depth: int) -> bool:
    """Whether a value is proven, and an ending two plies sooner would have been found."""
    return abs(value) > PROVEN and WIN - abs(value) - marks - 2 <= max(depth + 2, 1)


@kernel
def expected_move(work: Record, table: Array, proofs: Array, stop: Array) -> int:
    """The move that the search expects on the loaded board, where none is urgent; or -1."""
    own, other = work.keys[0], work.keys[1]
    if move_in(proofs, own, other) >= 0:
        return move_in(proofs, own, other)
    if move_in(table, own, other) < 0:  # a search skips the moves that it knows to lose
        work.max_nodes = work.nodes + _NODES_FOR_THE_LINE
        forcing_win(work, table, stop, 0)
    return move_in(table, own, other)


@kernel
def _live_cells(work: Record) -> int:
    count = 0
    for cell in range(work.cell_count):
        count += not work.taken[cell] and gain_at(work, 0, cell) > 0
    return count


@kernel
def _is_settled(work: Record, margin: int) -> bool:
    """Whether a deeper search could tell the caller nothing more."""
    best = OCCUPIED
    unsettled = not_lost = 0
    best_is_final = False
    for cell in range(work.cell_count):
        value = work.values[cell]
        is_final = has_exact_distance(value, work.marks, work.depths[cell])
        is_final |= work.is_selective and abs(value) > PROVEN
        unsettled += value != OCCUPIED and not is_final
        not_lost += value >= -PROVEN
        if value > best:
            best, best_is_final = value, is_final
    return not unsettled or (margin != EVERY_MOVE and (best_is_final or not_lost == 1))


@kernel
def _search_moves(
    work: Record, table: Array, stop: Array, symmetries: int, depth: int, margin: int
) -> None:
    """Fill `trial_values`, in the order of the last depth's values, until a limit is met."""
    begin_round(work)
    best, tried = -INFINITY, 0
    move = next_root_move(work)
    while move >= 0:
        value = int64(work.values[move])
        is_known = abs(value) > PROVEN if work.is_selective else WIN - abs(value) <= work.marks + 2
        is_idle = work.is_selective and work.is_remote[move] and best > -MOST_ESTIMATE
        if is_idle and work.has_patterns and not is_known:
            value = -LIKELY  # below any move that was searched, unless that is proven to lose
        elif not is_known:
            # By an even number of plies, so that the estimates still compare.
            reduction = 2 * ((tried >= _LEADING_MOVES) + (tried >= 3 * _LEADING_MOVES) * depth // 3)
            shallow = max(depth - reduction * work.is_selective, 2 - depth % 2)
            shallow = 2 - depth % 2 if is_idle else shallow
            place(work, 0, move, needs_worths(work, depth - 1))
            value = _search_move(work, table, stop, move, shallow, best, margin)
            if is_idle and value < PROVEN:
                value = min(value, best - 1)
            elif shallow < depth and value >= best:
                value = _search_move(work, table, stop, move, depth, best, margin)
            take_back(work, 0, move, needs_worths(work, depth - 1))
            if must_stop(work, stop):
                return
        best, tried = max(best, value), tried + 1
        record_trial(work, symmetries, move, value)
        move = next_root_move(work)


@kernel
def _search_move(
    work: Record, table: Array, stop: Array, move: int, depth: int, best: int, margin: int
) -> int:
    """The value, less its handicap, of the move that has just been placed."""
    handicap = int64(work.handicaps[move])
    best += handicap * (abs(best) <= MOST_ESTIMATE)
    floor = max(best - margin, -INFINITY)
    ceiling = INFINITY if floor == -INFINITY else best + 1
    value = -negamax(work, table, stop, 1, depth - 1, -ceiling, -floor)
    if value >= ceiling:
        value = -negamax(work, table, stop, 1, depth - 1, -INFINITY, -floor)
    # An upper bound proves no win, and would pass for a proof at the next depth.
    value = min(value, LIKELY) if value <= floor else value
    return value - handicap * (abs(value) <= MOST_ESTIMATE)


@kernel
def _keep_what_holds(work: Record, depth: int, margin: int) -> None:
    """Of an unfinished depth: its proofs, and in a selective search for a move, its choice.

    Estimates from different depths do not compare, so the moves not reached go below that.
    """
    best = OCCUPIED
    for cell in range(work.cell_count):
        best = max(best, work.trial_values[cell])
    has_chosen = work.is_selective and margin != EVERY_MOVE and best > OCCUPIED
    for cell in range(work.cell_count):
        value = work.trial_values[cell]
        if value != OCCUPIED and (has_chosen or abs(value) > PROVEN):
            work.values[cell] = value
            work.depths[cell] = work.depths[cell] if work.is_selective else depth
        elif has_chosen and best > -MOST_ESTIMATE:
            work.values[cell] = min(work.values[cell], best - 1)

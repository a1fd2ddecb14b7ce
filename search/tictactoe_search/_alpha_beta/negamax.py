"""Principal variation search, with forcing sequences followed past the horizon."""

from tictactoe_search._alpha_beta import history, pruning, tuning
from tictactoe_search._alpha_beta.ordering import next_move, start_picking
from tictactoe_search._alpha_beta.pruning import PLY
from tictactoe_search._board.moves import UNTHREATENED, find_block, list_defences
from tictactoe_search._board.rule import can_move, can_win
from tictactoe_search._board.state import NO_MOVE, make, unmake
from tictactoe_search._evaluation.evaluator import evaluate, knows_threats
from tictactoe_search._kernels.compile import Array, Record, int64, kernel
from tictactoe_search._limits import NO_LIMIT, is_spent
from tictactoe_search._table import (
    ABSENT,
    AT_LEAST,
    AT_MOST,
    EXACT,
    Entry,
    claim,
    probe,
    release,
    store,
)
from tictactoe_search._threats.vcf import vcf
from tictactoe_search._values import INFINITY, LIKELY, MOST_ESTIMATE, PROVEN, SCALE, WIN

_NO_ESTIMATE = -INFINITY


@kernel
def negamax(  # noqa: C901 (numba cannot compile two functions that call each other)
    search: Record, table: Array, budget: Record, side: int, depth: int, alpha: int, beta: int
) -> int:
    """The value, for the side to move, of a position in which nobody has a line.

    It is exact strictly between `alpha` and `beta`. At or below `alpha` it is an upper bound,
    at or above `beta` a lower bound. Once the budget is spent it means nothing.
    """
    board, marks = search.board, search.board.marks
    budget.nodes += 1
    if marks >= board.horizon:
        return 0
    if can_win(board, side):
        return int64(WIN - (marks + 1))
    if can_win(board, 1 - side):
        block = find_block(board, side)
        if block == NO_MOVE:
            return int64((marks + 2) - WIN) if can_move(board, side) else 0
        make(board, side, block)  # a forced block costs no depth
        value = -negamax(search, table, budget, 1 - side, depth, -beta, -alpha)
        unmake(board)
        return value

    is_settled, guess, estimate, entry = _glance(search, table, budget, side, depth, alpha, beta)
    if is_settled:
        return guess

    picker, extension, reduced = search.pickers[marks], 0.0, depth
    may_guess = pruning.may_guess(search, picker, alpha, beta)
    if may_guess and beta - alpha == 1:
        reduced = pruning.depth_for(picker, depth, guess - beta)
    if may_guess and pruning.may_be_singular(entry, reduced):
        # A singular extension: if no other move comes near the table's, all hangs on that one.
        picker.skips_hint, bar = True, entry.value - int64(tuning.SINGULAR_MARGIN * SCALE)
        is_singular = negamax(search, table, budget, side, reduced // 2, bar - 1, bar) < bar
        picker.skips_hint = False
        extension = tuning.SINGULAR if is_singular else -tuning.PLURAL * (entry.value >= beta)

    # Under a threat, the moves that are not listed lose in four plies.
    best, best_move = (marks + 4) - WIN if picker.is_threatened else -INFINITY, entry.move
    start_picking(search, picker, reduced, entry.move, guess, alpha, beta)
    picker.extension, floor = extension, max(alpha, best)
    while floor < beta and next_move(search, table, picker, side, best, floor):
        value, left = picker.foreseen, picker.next_depth
        if value == INFINITY:
            if picker.is_shared:
                claim(table, board, side, picker.move)
            make(board, side, picker.move)
            less, scout = left - picker.reduction, -floor - 1
            if picker.reduction:
                value = -negamax(search, table, budget, 1 - side, less, scout, -floor)
            if value > floor and picker.tried > 1:
                value = -negamax(search, table, budget, 1 - side, left, scout, -floor)
            if picker.tried == 1 or floor < value < beta:
                value = -negamax(search, table, budget, 1 - side, left, -beta, -floor)
            unmake(board)
            if picker.is_shared:
                release(table, board, side, picker.move)
        if is_spent(budget):
            return 0
        if value > best:
            best_move = picker.move if value > alpha or best < -MOST_ESTIMATE else best_move
            best, floor = value, max(floor, value)
        if picker.is_shared and floor < beta:  # another thread may have finished the position
            entry = probe(table, board, side)
            if _is_known(search, entry) and _settles(search, picker, entry, depth, alpha, beta):
                return entry.value

    if best == -INFINITY:  # no line is open, or no move is allowed
        return 0
    if best < -PROVEN and not picker.is_complete:
        best += WIN - LIKELY
    if picker.skips_hint:
        return int64(best)
    bound = AT_LEAST if best >= beta else AT_MOST if best <= alpha else EXACT
    if best >= beta and search.is_selective and reduced > 0:
        tried = picker.tried_moves[: picker.tried]
        history.note_cutoff(search, side, tried, reduced / PLY)
    if may_guess:
        error = best - estimate - history.correction(search, side)
        if estimate != _NO_ESTIMATE and bound & (AT_LEAST if error > 0 else AT_MOST):
            history.note_error(search, side, error, max(reduced, 0) / PLY)
        best = pruning.softened(best, beta)
    remember(search, table, depth, best, bound, best_move, estimate)
    return int64(best)


@kernel
def _glance(
    search: Record, table: Array, budget: Record, side: int, depth: int, alpha: int, beta: int
) -> tuple[bool, int, int, Entry]:
    """All that can be told without trying a quiet move. The picker learns if it `is_threatened`.

    Return whether that settles the search; its value if so, or else the best guess at it; the
    evaluator's estimate; and what the table knows.
    """
    board = search.board
    if board.marks == board.cell_count or board.marks + 3 > board.horizon or is_spent(budget):
        return True, 0, 0, ABSENT
    if alpha >= WIN - (board.marks + 3):  # nothing here can win sooner than a win already found
        return True, int64(WIN - (board.marks + 3)), 0, ABSENT
    if depth <= 0 and not search.is_selective:
        value = vcf(board, budget, side, NO_LIMIT)[0] or evaluate(search.evaluator, board, side)
        return True, value, 0, ABSENT

    entry, picker = probe(table, board, side), search.pickers[board.marks]
    is_known = _is_known(search, entry)
    if is_known and _settles(search, picker, entry, depth, alpha, beta):
        return True, entry.value, 0, entry
    if search.is_selective and not is_known:
        nodes = int64(tuning.VCF_NODES + tuning.VCF_NODES_A_PLY * max(depth, 0) / PLY)
        value, move = vcf(board, budget, side, nodes)
        if value:
            remember(search, table, 0, value, EXACT, move, 0)
            return True, value, 0, entry
    picker.is_threatened = list_defences(board, side) != UNTHREATENED
    if picker.is_threatened and not (search.is_selective and knows_threats(search.evaluator)):
        return False, beta, _NO_ESTIMATE, entry  # with no lead, and so no reduction
    estimate = entry.estimate if is_known else evaluate(search.evaluator, board, side)
    guess = _guess(search, side, estimate, entry if is_known else ABSENT)
    is_leaf = depth <= 0 and not picker.is_threatened
    if not (is_leaf or pruning.is_futile(search, picker, depth, guess, alpha, beta)):
        return False, guess, estimate, entry
    if not is_known and not is_spent(budget):
        bound = (AT_MOST if guess < beta else AT_LEAST) if picker.is_threatened else EXACT
        remember(search, table, 0, guess, bound, NO_MOVE, estimate)
    return True, guess if is_leaf else pruning.softened(guess, beta), estimate, entry


@kernel
def _guess(search: Record, side: int, estimate: int, entry: Entry) -> int:
    """The estimate, as corrected by history, or by a shallower search."""
    if not search.is_selective:
        return estimate
    guess = estimate + history.correction(search, side)
    is_better_known = entry.bound & (AT_LEAST if entry.value > guess else AT_MOST)
    guess = entry.value if is_better_known and abs(entry.value) < MOST_ESTIMATE else guess
    return max(-MOST_ESTIMATE, min(guess, MOST_ESTIMATE))


@kernel
def _is_known(search: Record, entry: Entry) -> bool:
    return bool(entry.bound and entry.is_selective == search.is_selective)


@kernel
def _settles(
    search: Record, picker: Record, entry: Entry, depth: int, alpha: int, beta: int
) -> bool:
    if picker.skips_hint:
        return False
    value, is_lower, is_upper = entry.value, entry.bound & AT_LEAST, entry.bound & AT_MOST
    if search.is_selective and ((is_lower and value > PROVEN) or (is_upper and value < -PROVEN)):
        return True
    if entry.depth < depth or (search.is_proving and MOST_ESTIMATE < abs(value) < PROVEN):
        return False
    return bool((is_lower and (is_upper or value >= beta)) or (is_upper and value <= alpha))


@kernel
def remember(
    search: Record, table: Array, depth: int, value: int, bound: int, move: int, estimate: int
) -> None:
    side = (search.board.marks - search.board.root_marks) & 1
    entry = Entry(value, estimate, max(depth, 0), move, bound, search.is_selective)
    store(table, search.board, side, entry)

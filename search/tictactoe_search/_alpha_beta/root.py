"""Iterative deepening at the root, where the best `search.lines` moves each get a value.

Every other move only has to show that it is no better than the last of those.
"""

from tictactoe_search._alpha_beta import history, tuning
from tictactoe_search._alpha_beta.negamax import negamax, remember
from tictactoe_search._alpha_beta.pruning import PLY, late_move_reduction
from tictactoe_search._board import moves
from tictactoe_search._board.moves import UNTHREATENED, find_fives, list_defences, list_moves
from tictactoe_search._board.rule import FIVES, FOURS, can_win, is_forbidden, lines_at
from tictactoe_search._board.state import NO_MOVE, is_near, load, make, unmake
from tictactoe_search._evaluation.evaluator import add_priors, evaluate, follow_rule, knows_gains
from tictactoe_search._findings import has_exact_distance
from tictactoe_search._kernels.compile import Array, Record, entry_point, int64, kernel
from tictactoe_search._limits import StopFlag, is_spent
from tictactoe_search._table import AT_LEAST, EXACT, claim, is_claimed, probe, release
from tictactoe_search._threats.draws import every_move_draws
from tictactoe_search._threats.vcf import vcf
from tictactoe_search._values import INFINITY, LIKELY, MOST_ESTIMATE, OCCUPIED, PROVEN, SCALE, WIN

LARGEST_SMALL_SIZE = 8
"""Up to it no cell is remote, and a search whose only limit is a depth stays at full width."""

_VCF_NODES_FOR_A_LINE = 2000

_has_exact_distance = kernel(has_exact_distance)


@entry_point
def begin(search: Record, view: Array, colour: int, is_left_out: Array, lines: int) -> bool:
    """Set up a position, and value its moves at a glance. Return whether they all draw."""
    board, evaluator = search.board, search.evaluator
    load(board, view, colour)
    follow_rule(evaluator, board)
    search.is_selective = list_moves(board, 0, UNTHREATENED, False) > search.widest
    evaluator.is_plain = not search.is_selective
    if search.is_selective:
        history.forget(search)
    search.lines = lines if search.is_selective or lines == 1 else board.cell_count
    search.depth = search.is_proving = count = near_count = top = 0
    search.survivor, search.earlier_best = NO_MOVE, evaluate(evaluator, board, 0)

    losses, block = find_fives(board, 1) if can_win(board, 1) else (0, NO_MOVE)
    defences = UNTHREATENED if losses or can_win(board, 0) else list_defences(board, 0)
    for cell in range(board.cell_count):
        move, board.moves[board.marks, count] = search.root[cell], cell
        move.value, move.full_depth, move.held_depth, move.led_depth = OCCUPIED, -1, -1, -1
        count += not (is_left_out[cell] or is_forbidden(board, 0, cell))
    add_priors(evaluator, board, 0, count)
    search.move_count = count
    has_remote_cells = search.is_selective and board.size > LARGEST_SMALL_SIZE
    has_remote_cells = has_remote_cells and not search.is_narrowed
    for index in range(count):
        cell, prior = moves.take_best(board, count)
        move, search.order[index], place = search.root[cell], cell, near_count
        move.is_remote = has_remote_cells and not is_near(board, cell)
        if not move.is_remote:  # whatever the priors, the near moves come first
            top, near_count = max(top, prior), near_count + 1
            _promote(search, index, 0 if lines_at(board, FIVES[0], cell) else place)
        move.shortfall = max(top - prior, 0)
        is_four = lines_at(board, FOURS[0], cell) > 0
        if lines_at(board, FIVES[0], cell):
            move.value = WIN - (board.marks + 1)
        elif losses > 1 or (losses and cell != block):
            move.value = (board.marks + 2) - WIN
        elif defences != UNTHREATENED and not (is_four or cell in board.defences[:defences]):
            move.value, move.full_depth = (board.marks + 4) - WIN, 0
        else:
            move.value = min(search.earlier_best + prior * knows_gains(evaluator), MOST_ESTIMATE)
    return every_move_draws(board)


@entry_point
def deepen(search: Record, table: Array, budget: Record, max_depth: int, is_choice: bool) -> bool:
    """Go on as far as `max_depth`, and return whether a deeper search could tell more.

    For a mere choice of move it cannot, once all but one are lost.
    """
    while not _is_settled(search, is_choice):
        best = int64(search.root[search.order[0]].value)
        if search.depth >= max_depth or not _search_depth(search, table, budget, search.depth + 1):
            return True
        search.depth, search.earlier_best = search.depth + 1, best
        search.is_proving = False  # a likely result is worth the cost of trying every defence
        for index in range(min(search.lines, search.move_count)):
            value = search.root[search.order[index]].value
            search.is_proving |= MOST_ESTIMATE < abs(value) < PROVEN
        # For a search of the position before, as in a review.
        if search.is_selective and not search.is_narrowed:
            cell, estimate = search.order[0], evaluate(search.evaluator, search.board, 0)
            best = int64(search.root[cell].value)
            remember(search, table, search.depth * PLY, best, EXACT, cell, estimate)
    return False


@kernel
def _is_final(search: Record, move: Record) -> bool:
    if search.is_selective:
        return bool(abs(move.value) > PROVEN)
    return _has_exact_distance(int64(move.value), search.board.marks, int64(move.full_depth))


@kernel
def _is_settled(search: Record, is_choice: bool) -> bool:
    wins = unsettled = alive = last_alive = 0
    for index in range(search.move_count):
        move = search.root[search.order[index]]
        is_alive, is_final = move.value >= -PROVEN, _is_final(search, move)
        wins += is_final and is_alive
        unsettled += not is_final and (is_alive or index < search.lines)
        if is_alive:
            alive, last_alive = alive + 1, search.order[index]
    if search.lines == 1 and alive == 1 and not search.root[last_alive].is_remote:
        search.survivor = last_alive
    if search.survivor != NO_MOVE:
        return is_choice or _is_final(search, search.root[search.survivor])
    return bool(wins >= search.lines or not unsettled)


@kernel
def _search_depth(search: Record, table: Array, budget: Record, depth: int) -> bool:
    """Return whether it got through all the moves. If not, those that it did still count."""
    search.tried = 0
    for index in range(search.move_count):
        cell = search.order[index]
        move, may_wait = search.root[cell], search.is_shared and index >= search.lines
        move.is_put_off = may_wait and is_claimed(table, search.board, 0, cell)
        move.rank = search.tried
        search.tried += move.is_put_off
        if not (move.is_put_off or _update_move(search, table, budget, index, depth)):
            return False
    for index in range(search.move_count):
        is_put_off = search.root[search.order[index]].is_put_off
        if is_put_off and not _update_move(search, table, budget, index, depth):
            return False
    return True


@kernel
def _update_move(search: Record, table: Array, budget: Record, index: int, depth: int) -> bool:
    """Bring its value and its place up to the depth. Return whether the budget lasted."""
    board, cell = search.board, search.order[index]
    move, floor = search.root[cell], -INFINITY
    if index >= search.lines:
        # At full width, moves that are as good as the best get their values too.
        floor = search.root[search.order[search.lines - 1]].value - (not search.is_selective)
    if move.is_remote and floor > -MOST_ESTIMATE and abs(move.value) < PROVEN:
        move.value = min(move.value, floor - 1)
        return True
    if not _is_final(search, move) and search.survivor in (NO_MOVE, cell):
        if search.is_shared:
            claim(table, board, 0, cell)
        make(board, 0, cell)
        value = _search_move(search, table, budget, move, depth, floor)
        unmake(board)
        if search.is_shared:
            release(table, board, 0, cell)
        if is_spent(budget):
            return False
        if -PROVEN < value <= floor:  # a bound: neither a win, nor as good as the floor
            value = min(value, LIKELY, max(floor - 1, -PROVEN))
        move.value, search.tried = value, search.tried + 1
        move.full_depth = 1 if search.is_selective or value <= floor else depth
        move.held_depth = depth if value > -MOST_ESTIMATE else move.held_depth
    if move.value > floor:
        place = min(index, search.lines)
        while place and search.root[search.order[place - 1]].value < move.value:
            place -= 1
        move.led_depth, move.shortfall = depth, 0
        _promote(search, index, place)
    return True


@kernel
def _search_move(
    search: Record, table: Array, budget: Record, move: Record, depth: int, floor: int
) -> int:
    """The value of the move that has just been made, or an upper bound of at most `floor`."""
    left = (depth - 1) * PLY
    if floor > -INFINITY:
        less = 0
        if search.is_selective:
            rank, shortfall = int64(move.rank), int64(move.shortfall)
            plies = late_move_reduction(depth * PLY, rank, tuning.QUIET, shortfall)
            less = max(int64(tuning.SHARE_AT_THE_ROOT * plies * PLY), 0)
        value = -negamax(search, table, budget, 1, max(left - less, 0), -floor - 1, -floor)
        if value > floor and less and left:
            value = -negamax(search, table, budget, 1, left, -floor - 1, -floor)
        if value <= floor:
            return value
        return -negamax(search, table, budget, 1, left, -INFINITY, -floor)

    # An aspiration window, which widens until the value falls inside it.
    is_steady = search.is_selective and depth > 3 and abs(move.value) < MOST_ESTIMATE
    margin = int64(tuning.ASPIRATION * SCALE) if is_steady else 2 * INFINITY
    alpha, beta = max(move.value - margin, -INFINITY), min(move.value + margin, INFINITY)
    while True:
        value = -negamax(search, table, budget, 1, left, -beta, -alpha)
        if alpha < value < beta or is_spent(budget):
            return value
        margin = 2 * margin if abs(value) < MOST_ESTIMATE else 2 * INFINITY
        if value <= alpha:
            alpha = max(value - margin, -INFINITY)
        else:
            beta = min(value + margin, INFINITY)


@kernel
def _promote(search: Record, index: int, place: int) -> None:
    cell = search.order[index]
    for slot in range(index, place, -1):
        search.order[slot] = search.order[slot - 1]
    search.order[place] = cell


def line_from(search: Record, table: Array, move: int) -> list[int]:
    """A move at the root, and those expected to follow. After a proof, they end in its time."""
    board, value = search["board"], abs(int(search["root"]["value"][move]))
    horizon = board["horizon"]
    board["horizon"] = WIN - value if value > PROVEN else horizon
    length = _find_line(search, table, StopFlag()._budget, move)
    board["horizon"] = horizon
    return list(board["played"][board["root_marks"] :][:length].tolist())


@entry_point
def _find_line(search: Record, table: Array, budget: Record, move: int) -> int:
    """Put the line in `board.played`, and return its length."""
    board, side = search.board, 0
    while move != NO_MOVE and board.marks < board.horizon:
        has_won = lines_at(board, FIVES[side], move) > 0
        make(board, side, move)
        side = 1 - side
        move = NO_MOVE if has_won else _expected_move(board, table, budget, side)
        if move != NO_MOVE and is_forbidden(board, side, move):  # then any other loses as well
            move = int64(board.moves[board.marks, 0]) if moves.list_legal(board, side) else NO_MOVE
    length = board.marks - board.root_marks
    for _ in range(length):
        unmake(board)
    return int64(length)


@kernel
def _expected_move(board: Record, table: Array, budget: Record, side: int) -> int:
    for player in (side, 1 - side):
        if can_win(board, player):
            return find_fives(board, player)[1]
    entry = probe(table, board, side)
    if entry.move != NO_MOVE and entry.bound & AT_LEAST and entry.value > PROVEN:
        return entry.move
    move = vcf(board, budget, side, _VCF_NODES_FOR_A_LINE)[1]
    if move == NO_MOVE:
        move = entry.move
    if move == NO_MOVE and list_defences(board, side) != UNTHREATENED:
        move = board.defences[0]
    return move

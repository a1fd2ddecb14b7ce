"""The order in which a position's moves are tried: the table's move, and then by their priors.

The others are listed only if the table's move does not end the search, as priors are costly.
"""

from tictactoe_search._alpha_beta import history, sharing, tuning
from tictactoe_search._alpha_beta.pruning import PLY, plan
from tictactoe_search._board import moves
from tictactoe_search._board.rule import FOURS, THREES, has_forbidden_cells, lines_at
from tictactoe_search._board.state import NO_MOVE, PRIORITY
from tictactoe_search._evaluation.evaluator import LOGIT, add_priors, knows_gains, list_best_gain
from tictactoe_search._kernels.compile import Array, Record, int64, kernel
from tictactoe_search._values import INFINITY, MOST_ESTIMATE, SCALE

_UNLISTED = -1


@kernel
def start_picking(
    search: Record, picker: Record, depth: int, hint: int, guess: int, alpha: int, beta: int
) -> None:
    picker.depth, picker.hint, picker.estimate = depth, hint, guess
    picker.move, picker.count, picker.tried, picker.top = NO_MOVE, _UNLISTED, 0, 0
    picker.is_shared = search.is_shared and depth >= sharing.LEAST_DEPTH
    picker.put_off.count = picker.put_off.resumed = 0
    picker.is_complete = picker.is_threatened or search.is_proving or not search.is_selective
    deficit = max(-1.0, min((alpha - guess) / SCALE, tuning.MOST_DEFICIT))
    picker.node_reduction = 0.0 if picker.is_threatened else tuning.BY_DEFICIT * deficit
    picker.node_reduction += tuning.ON_THE_MAIN_LINE * (beta - alpha > 1)
    picker.node_reduction += tuning.WITHOUT_A_HINT * (hint == NO_MOVE)


@kernel
def next_move(
    search: Record, table: Array, picker: Record, side: int, best: int, floor: int
) -> bool:
    """Put the next move, and how to search it, in the picker. Return whether there is one."""
    has_move = not picker.put_off.resumed and _plan_next(search, picker, side, best, floor)
    while has_move and picker.is_shared and sharing.puts_off(table, search.board, side, picker):
        has_move = _plan_next(search, picker, side, best, floor)
    if not (has_move or sharing.resumes(picker)):
        return False
    picker.tried_moves[picker.tried] = picker.move
    picker.tried += 1
    return True


@kernel
def _plan_next(search: Record, picker: Record, side: int, best: int, floor: int) -> bool:
    while True:
        prior = _take_next(search, picker, side)
        if picker.move == NO_MOVE:
            return False
        picker.next_depth, picker.reduction, picker.foreseen = picker.depth - PLY, 0, INFINITY
        kind = _kind_of(search.board, picker, side)
        if not search.is_selective:
            is_last_ply = picker.depth <= PLY and kind < tuning.FOUR
            if is_last_ply and picker.move != picker.hint and knows_gains(search.evaluator):
                _foresee(search.board, picker, side, prior, floor)
        elif not plan(search, picker, kind, picker.top - prior, best):
            picker.is_complete = False
            if picker.is_threatened:  # the defences may be yet to come
                continue
            return False
        return True


@kernel
def _take_next(search: Record, picker: Record, side: int) -> int:
    """Return its prior."""
    if picker.move == NO_MOVE and picker.hint != NO_MOVE and not picker.skips_hint:
        picker.move = picker.hint
        return 0
    if picker.count == _UNLISTED:
        _list(search, picker, side)
    while True:
        picker.move, prior = moves.take_best(search.board, picker.count)
        picker.top = max(picker.top, prior)
        if picker.move != picker.hint or picker.move == NO_MOVE:
            return prior


@kernel
def _kind_of(board: Record, picker: Record, side: int) -> int:
    if picker.is_threatened and lines_at(board, FOURS[1 - side], picker.move):
        return tuning.DEFENCE
    if lines_at(board, FOURS[side], picker.move):
        return tuning.FOUR
    return tuning.THREE if lines_at(board, THREES[side], picker.move) > 1 else tuning.QUIET


@kernel
def _list(search: Record, picker: Record, side: int) -> None:
    board, defences = search.board, moves.UNTHREATENED
    picker.may_lose = not search.is_selective and moves.list_fours(board, 1 - side) > 0
    if picker.is_threatened:
        defences = moves.list_defences(board, side)
    elif _is_calm_last_ply(search, picker, side):
        picker.count = list_best_gain(search.evaluator, board, side, picker.hint)
        return
    picker.count = moves.list_moves(board, side, defences, not picker.is_complete)
    add_priors(search.evaluator, board, side, picker.count)
    for index in range(picker.count if search.is_selective else 0):
        cell = int64(board.moves[board.marks, index] % PRIORITY)
        logits = history.bonus(search, side, cell)
        logits += tuning.FOUR_BONUS * (lines_at(board, FOURS[side], cell) > 0)
        logits += tuning.THREE_BONUS * (lines_at(board, THREES[side], cell) > 1)
        board.moves[board.marks, index] += int64(logits * LOGIT) * PRIORITY


@kernel
def _is_calm_last_ply(search: Record, picker: Record, side: int) -> bool:
    """Whether every move is worth just its gain, so that only the best has to be listed."""
    if picker.depth > PLY or picker.may_lose or not knows_gains(search.evaluator):
        return False
    return not (has_forbidden_cells(search.board) or moves.list_fours(search.board, side))


@kernel
def _foresee(board: Record, picker: Record, side: int, gain: int, floor: int) -> None:
    """At the horizon a quiet move is worth its gain, unless it allows a VCF. If that is enough to
    know, no later quiet move can be better, and only the fours are left to try."""
    value = min(picker.estimate + gain, MOST_ESTIMATE)
    if value <= floor or not picker.may_lose:
        picker.foreseen, listed = value, board.moves[board.marks]
        for index in range(picker.count):
            is_four = listed[index] >= 0 and lines_at(board, FOURS[side], listed[index] % PRIORITY)
            listed[index] = listed[index] if is_four else -1

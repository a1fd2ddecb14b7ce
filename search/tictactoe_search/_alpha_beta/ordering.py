"""The order in which a position's moves are tried: the table's move, and then by their priors.

The others are listed only if the table's move does not end the search, as priors are costly.
"""

from tictactoe_search._alpha_beta.pruning import plan
from tictactoe_search._alpha_beta.state import DEFENCE, FOUR, PLY, QUIET, THREE
from tictactoe_search._board.moves import (
    CELL_MASK,
    NO_MOVE,
    PRIORITY_SHIFT,
    UNTHREATENED,
    list_defences,
    list_fours,
    list_moves,
    take_best,
)
from tictactoe_search._board.rule import FOURS, THREES, lines_at
from tictactoe_search._evaluation.evaluator import LOGIT, add_priors, knows_gains
from tictactoe_search._kernels.compile import Record, int64, kernel
from tictactoe_search._values import INFINITY, MOST_ESTIMATE, SCALE

_UNLISTED = -1
_FULL_HISTORY = 1024


@kernel
def start_picking(
    search: Record, side: int, depth: int, hint: int, estimate: int, alpha: int, beta: int
) -> Record:
    picker, t = search.pickers[search.board.marks], search.tune
    picker.hint, picker.estimate, picker.count, picker.tried, picker.top = (
        hint,
        estimate,
        _UNLISTED,
        0,
        0,
    )
    picker.depth, picker.is_threatened = depth, estimate == -INFINITY
    picker.is_complete = picker.is_threatened or search.is_proving or not search.is_selective
    picker.bias = -t.r_pv * (beta - alpha > 1)
    if search.is_selective and not picker.is_threatened:
        picker.bias += t.r_eval * max(-1.0, min((alpha - estimate) / SCALE, 1.0))
        if hint == NO_MOVE and depth > 3 * PLY:  # an internal iterative reduction
            picker.depth -= int64(t.iir * PLY)
    return picker


@kernel
def next_move(search: Record, picker: Record, side: int, best: int, floor: int) -> bool:
    """Put the next move, and how to search it, in the picker. Return whether there is one."""
    while True:
        is_hint, prior = (
            picker.hint != NO_MOVE and not picker.tried and picker.count == _UNLISTED,
            0,
        )
        if is_hint:
            picker.move = picker.hint
        else:
            if picker.count == _UNLISTED:
                _list(search, picker, side)
            picker.move, prior = take_best(search.board, picker.count)
            picker.top = max(picker.top, prior)
            if picker.move == NO_MOVE:
                return False
            if picker.move == picker.hint:
                continue
        picker.next_depth, picker.reduction, picker.foreseen = picker.depth - PLY, 0, INFINITY
        kind = _kind_of(search.board, picker, side)
        if not search.is_selective:
            if (
                picker.depth <= PLY
                and kind < FOUR
                and not is_hint
                and knows_gains(search.evaluator)
            ):
                _foresee(search.board, picker, side, prior, floor)
        elif not plan(search, picker, kind, picker.top - prior, best):
            if picker.count == _UNLISTED:
                _list(search, picker, side)
            picker.is_complete = False
            if picker.is_threatened:
                continue
            return False
        picker.tried += 1
        return True


@kernel
def _kind_of(board: Record, picker: Record, side: int) -> int:
    if picker.is_threatened and lines_at(board, FOURS[1 - side], picker.move):
        return DEFENCE
    if lines_at(board, FOURS[side], picker.move):
        return FOUR
    return THREE if lines_at(board, THREES[side], picker.move) > 1 else QUIET


@kernel
def _list(search: Record, picker: Record, side: int) -> None:
    board, t = search.board, search.tune
    picker.may_lose = (
        not search.is_selective and picker.depth <= PLY and list_fours(board, 1 - side) > 0
    )
    defences = list_defences(board, side) if picker.is_threatened else UNTHREATENED
    picker.count = list_moves(board, side, defences, not picker.is_complete)
    add_priors(search.evaluator, board, side, picker.count)
    moves, killer = board.moves[board.marks], board.killers[board.marks]
    answer = (
        search.answers[side, board.played[board.marks - 1]]
        if board.marks > board.root_marks
        else -1
    )
    for index in range(picker.count if search.is_selective else 0):
        cell = moves[index] & CELL_MASK
        logits = t.killer * (cell == killer) + t.hist * search.history[side, cell] / _FULL_HISTORY
        logits += (
            t.answer * (cell == answer) + t.hist2 * search.history[1 - side, cell] / _FULL_HISTORY
        )
        logits += t.o_four * (lines_at(board, FOURS[side], cell) > 0)
        logits += t.o_three * (lines_at(board, THREES[side], cell) > 1)
        logits += t.o_block * (lines_at(board, THREES[1 - side], cell) > 1)
        moves[index] += int64(logits * LOGIT) << PRIORITY_SHIFT


@kernel
def _foresee(board: Record, picker: Record, side: int, gain: int, floor: int) -> None:
    """At the horizon a quiet move is worth its gain, unless it allows a VCF. If that is enough to
    know, no later quiet move can be better, and only the fours are left to try."""
    value = min(picker.estimate + gain, MOST_ESTIMATE)
    if value > floor and picker.may_lose:
        return
    picker.foreseen, moves = value, board.moves[board.marks]
    for index in range(picker.count):
        is_four = moves[index] >= 0 and lines_at(board, FOURS[side], moves[index] & CELL_MASK) > 0
        moves[index] = moves[index] if is_four else -1


@kernel
def note_cutoff(search: Record, picker: Record, side: int) -> None:
    """The killer and history heuristics: a move that refutes one line may well refute others."""
    board = search.board
    board.killers[board.marks] = picker.move
    if picker.depth > 0 and not picker.is_threatened:
        search.answers[side, board.played[board.marks - 1]] = picker.move
        room = _FULL_HISTORY - search.history[side, picker.move]
        search.history[side, picker.move] += (
            room * min(picker.depth, 8 * PLY) // int64(search.tune.hist_r * PLY)
        )
        if picker.hint != NO_MOVE and picker.hint != picker.move:
            search.history[side, picker.hint] -= int64(
                search.history[side, picker.hint] * search.tune.malus
            )

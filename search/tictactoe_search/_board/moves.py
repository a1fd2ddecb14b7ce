"""Which moves matter: fives, fours, defences, and then the rest.

Each list has only legal moves, and goes into the row of `board.moves` for the number of marks.
"""

import numpy as np

from tictactoe_search._board import rule
from tictactoe_search._board.lines import AXES, term_of
from tictactoe_search._board.rule import FIELD, FIVES, FOURS, LIVE, is_forbidden, lines_at
from tictactoe_search._board.state import NO_MOVE, PRIORITY
from tictactoe_search._kernels.compile import Record, int64, kernel, unsigned
from tictactoe_search._kernels.simd import WIDTH, having, lowest_bit, read

UNTHREATENED = -1


@kernel
def _list_empty(board: Record, mask: int, only_near: bool) -> int:
    """List the empty cells whose lines have any bit of the mask, and count them."""
    marks, count = unsigned(board.marks), 0
    for word in range(board.words):
        cells = having(read(board.lines.at_cell[unsigned(word * WIDTH) :]), mask)
        cells &= ~int64(board.marked[0, word] | board.marked[1, word])
        cells &= board.near[marks, word] if only_near else -1
        while cells:
            board.moves[marks, unsigned(count)] = word * WIDTH + lowest_bit(cells)
            cells &= cells - 1
            count += 1
    return count


@kernel
def _keep_allowed(board: Record, side: int, count: int) -> int:
    kept = 0
    for index in range(count):
        cell = int64(board.moves[unsigned(board.marks), index])
        board.moves[unsigned(board.marks), unsigned(kept)] = cell
        kept += not is_forbidden(board, side, cell)
    return kept


@kernel
def list_cells(board: Record, side: int, mask: int, only_near: bool) -> int:
    """List the legal cells whose lines have any bit of the mask, and count them."""
    count = _list_empty(board, mask, only_near)
    return _keep_allowed(board, side, count) if side == board.black else count


@kernel
def list_legal(board: Record, side: int) -> int:
    count = 0
    for cell in range(board.cell_count):
        board.moves[board.marks, count] = cell
        count += not board.cells[cell]
    return _keep_allowed(board, side, count)


@kernel
def find_fives(board: Record, side: int) -> tuple[int, int]:
    """For a side that `can_win`: how many cells win, and the first."""
    count = _list_empty(board, FIELD << FIVES[side], False)
    return count, int64(board.moves[board.marks, 0])


@kernel
def find_block(board: Record, side: int) -> int:
    """Where the other side `can_win`: the one move that stops it, or `NO_MOVE`."""
    count, five = find_fives(board, 1 - side)
    return NO_MOVE if count > 1 or is_forbidden(board, side, five) else five


@kernel
def list_fours(board: Record, side: int) -> int:
    return list_cells(board, side, FIELD << FOURS[side], False)


@kernel
def fives_after(board: Record, side: int, four: int) -> tuple[int, int, bool]:
    """The cell that would win after a four; a second or `NO_MOVE`; and whether there are more."""
    lines, first, second = board.lines, NO_MOVE, NO_MOVE
    lacking_two = 1 << FOURS[side]
    for axis in range(AXES):
        start, step = int64(lines.spans[four, axis, 0]), lines.steps[axis]
        for _ in range(lines.spans[four, axis, 1]):
            if term_of(lines, axis, start) & lacking_two:
                five = start
                while board.cells[unsigned(five)] or five == four:
                    five += step
                if first in (NO_MOVE, five):
                    first = five
                elif second in (NO_MOVE, five):
                    second = five
                else:
                    return first, second, True
            start += step
    return first, second, False


@kernel
def list_defences(board: Record, side: int) -> int:
    """Fill `board.defences` with the cells that stop all the other's double fours, and count them.

    Any other move, but a four, loses in four plies. Unless that is certain: `UNTHREATENED`.
    """
    other, count = 1 - side, UNTHREATENED
    for index in range(list_cells(board, other, FIELD - 1 << FOURS[other], False)):
        four = int64(board.moves[board.marks, index])
        first, second, has_more = fives_after(board, other, four)
        if second == NO_MOVE or not rule.stays_allowed(board, other, four):
            continue
        if count == UNTHREATENED:
            count, board.defences[0], board.defences[1], board.defences[2] = 3, four, first, second
        kept = 0
        for slot in range(count):
            cell = board.defences[kept] = board.defences[slot]
            kept += cell == four or (not has_more and cell in (first, second))
        count = kept
    return count if count == UNTHREATENED or rule.can_move_twice(board, side) else UNTHREATENED


@kernel
def list_moves(board: Record, side: int, defences: int, only_near: bool) -> int:
    """Under a threat: the fours, and the `defences` just listed. Otherwise all that could be best.

    With no threat and no move, the game is a draw.
    """
    if defences == UNTHREATENED:
        count = list_cells(board, side, LIVE, True) if only_near else 0
        if count:
            return count
        count = _list_empty(board, LIVE, False)
        return list_legal(board, side) if count and rule.marks_can_hurt(board) else count
    count = list_fours(board, side)
    for slot in range(defences):
        cell = board.moves[board.marks, count] = board.defences[slot]
        count += not (lines_at(board, FOURS[side], cell) or is_forbidden(board, side, cell))
    return count


@kernel
def take_best(board: Record, count: int) -> tuple[int, int]:
    """Take the cell of the highest priority off a list, and give both; or `NO_MOVE`."""
    moves, best = board.moves[unsigned(board.marks)], np.int32(-1)
    for index in range(np.uint64(count)):
        best = max(best, moves[index])
    for index in range(np.uint64(count)):
        moves[index] = np.int32(-1) if moves[index] == best else moves[index]
    return NO_MOVE if best < 0 else int64(best % PRIORITY), int64(best // PRIORITY)

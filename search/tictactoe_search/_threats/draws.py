"""A draw without search, by the theorem of Erdos and Selfridge."""

from tictactoe_search._board.lines import AXES, is_flanked, unblocked_marks
from tictactoe_search._kernels.compile import Record, int64, kernel


@kernel
def every_move_draws(board: Record) -> bool:
    """Sum 2^-(marks missing) over a side's open lines. If that is under 1 with the opponent to
    move, the opponent can block them all. One more mark at most doubles the sum.

    Black's blocks may be forbidden, so white must have no open line at all.
    """
    lines = board.lines
    for side in range(2):
        total, most = 0, 0 if 1 - side == board.black else (1 << lines.length - 1) - 1
        for axis in range(AXES):
            for cell in range(board.cell_count):
                first, count = int64(lines.spans[cell, axis, 0]), int64(lines.spans[cell, axis, 1])
                is_start = count and first + (count - 1) * lines.steps[axis] == cell
                if is_start and not is_flanked(lines, side, axis, cell):
                    total += 1 << unblocked_marks(lines, side, axis, cell) + 1 >> 1
                if total > most:
                    return False
    return True

"""A draw without search, by the theorem of Erdos and Selfridge."""

from tictactoe_search._board.lines import AXES, STATE_OF_A_MARK
from tictactoe_search._kernels.compile import Record, int64, kernel


@kernel
def every_move_draws(board: Record) -> bool:
    """Sum 2^-(marks missing) over a side's open lines. If that is under 1 with the opponent to
    move, the opponent can block them all. One more mark at most doubles the sum.
    """
    lines, our_sum, their_sum = board.lines, 0, 0
    for axis in range(AXES):
        for cell in range(board.cell_count):
            first, count = int64(lines.spans[cell, axis, 0]), int64(lines.spans[cell, axis, 1])
            if count and first + (count - 1) * lines.steps[axis] == cell:  # a line starts here
                theirs, ours = divmod(int64(lines.states[axis, cell]), STATE_OF_A_MARK[1])
                our_sum += 0 if theirs else 1 << ours
                their_sum += 0 if ours else 1 << theirs
    return bool(2 * max(our_sum, their_sum) < 1 << lines.length)

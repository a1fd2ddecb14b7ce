"""What the game's rule allows, and what wins. No search asks anywhere else.

Any empty cell may be marked, and any of the game's `lines` wins once it is full. So a mark never
hurts its owner: a cell on no open line is no better than a pass, and a pass than any move.
"""

from tictactoe_search._kernels.compile import Record, int64, kernel

# Fields of a cell's sum in `board.lines`, for each side: how many of the open lines through it lack
# one mark, two, three and four. The first is wide enough for the whole board's total too.
FIVES, FOURS, THREES, TWOS = (0, 11), (22, 28), (34, 40), (46, 52)
_LACKING_MORE = 58  # for both sides together
FIELD, _FIELD_OF_FIVES = (1 << 6) - 1, (1 << 11) - 1

LIVE = -1
"""The mask that finds a cell on any open line."""


def count_line(side: int, lacks: int, is_empty: bool) -> int:
    fields = FIVES, FOURS, THREES, TWOS
    if lacks <= len(fields):
        return 1 << fields[lacks - 1][side]
    return 0 if side and is_empty else 1 << _LACKING_MORE


@kernel
def legal_cells(board: Record, side: int, word: int) -> int:
    """One word of the set of cells that a side may mark."""
    return ~int64(board.marked[side, word] | board.marked[1 - side, word])


@kernel
def can_win(board: Record, side: int) -> bool:
    return bool(board.lines.total >> FIVES[side] & _FIELD_OF_FIVES)


@kernel
def lines_at(board: Record, field: int, cell: int) -> int:
    return int64(board.lines.at_cell[cell] >> field & FIELD)

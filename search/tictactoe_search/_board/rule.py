"""What the game's rule allows, and what wins. No search asks anywhere else.

A line wins once it is full. In freestyle that is all, so a mark never hurts its owner: a cell on
no open line is no better than a pass, and a pass than any move.

Where a side needs an exact line, its own mark on a flank closes that line for it. Then a mark can
hurt, and any cell may be the best. In renju that side is black, and it also has forbidden cells:
those that make no five, but an overline, two fours or two threes. With no others left, it draws.
"""

from tictactoe_game import GameConfig
from tictactoe_search._board.lines import AXES, Line, count_mark, term_of, unblocked_marks
from tictactoe_search._kernels.compile import Record, int64, kernel, unsigned
from tictactoe_search._kernels.simd import count_bits, lowest_bit

# Fields of a cell's sum in `board.lines`, for each side: how many of the open lines through it lack
# one mark, two, three and four. The first is wide enough for the whole board's total too.
FIVES, FOURS, THREES, TWOS = (0, 11), (22, 28), (34, 40), (46, 52)
_LACKING_MORE = 58  # for both sides together
FIELD, _FIELD_OF_FIVES = (1 << 6) - 1, (1 << 11) - 1

LIVE = -1
"""The mask that finds a cell on any open line."""

_NOBODY = -1

# A foul takes two lines that lack two marks, or four that lack three: two for each three.
_FOULS = tuple(FIELD - 1 << FOURS[side] | FIELD - 3 << THREES[side] for side in (0, 1))


def count_line(config: GameConfig, line: Line) -> int:
    fields = FIVES, FOURS, THREES, TWOS
    if line.is_flanked:  # an overline counts as two fours, which are as forbidden
        is_foul = line.lacks == 1 and config.rule.forbids_moves(is_first_player=True)
        return 2 * is_foul << FOURS[line.side]
    if line.lacks <= len(fields):
        return 1 << fields[line.lacks - 1][line.side]
    return 0 if line.side and line.is_open_for_the_other else 1 << _LACKING_MORE


def needs_exact_line(config: GameConfig, *, is_first_player: bool) -> bool:
    return not config.rule.overline_wins(is_first_player=is_first_player)


def set_up(board: Record, config: GameConfig) -> None:
    """`board.black` is the side that has forbidden cells, if any has."""
    board["black"] = 0 if config.rule.forbids_moves(is_first_player=True) else _NOBODY
    for side in (0, 1):
        board["lines"]["exact_sides"] |= needs_exact_line(config, is_first_player=not side) << side


@kernel
def take_colours(board: Record, first_player: int) -> None:
    """On an empty board: say which side began the game."""
    if has_forbidden_cells(board):
        board.black, board.lines.exact_sides = first_player, 1 << first_player


@kernel
def has_forbidden_cells(board: Record) -> bool:
    return bool(board.black != _NOBODY)


@kernel
def marks_can_hurt(board: Record) -> bool:
    return bool(board.lines.exact_sides)


@kernel
def can_win(board: Record, side: int) -> bool:
    return bool(board.lines.total >> FIVES[side] & _FIELD_OF_FIVES)


@kernel
def lines_at(board: Record, field: int, cell: int) -> int:
    return int64(board.lines.at_cell[cell] >> field & FIELD)


@kernel
def may_be_forbidden(board: Record, side: int, cell: int) -> bool:
    """If not, no mark of the other side's can make it so."""
    return bool(side == board.black and board.lines.at_cell[unsigned(cell)] & _FOULS[side])


@kernel
def is_forbidden(board: Record, side: int, cell: int) -> bool:
    return may_be_forbidden(board, side, cell) and _is_foul(board, cell)


@kernel
def stays_allowed(board: Record, side: int, cell: int) -> bool:
    """Whether an allowed cell is so after any reply, which could make a false three true."""
    return side != board.black or count_bits(_shapes_at(board, cell)[2]) < 2


@kernel
def can_move(board: Record, side: int) -> bool:
    """On a board that is not full."""
    cell = 0
    while side == board.black and cell < board.cell_count:
        if not (board.cells[cell] or is_forbidden(board, side, cell)):
            break
        cell += 1
    return bool(cell < board.cell_count)


@kernel
def can_move_twice(board: Record, side: int) -> bool:
    """Whether it is sure to have a move after its next and the reply, if any cell is then empty.

    Of three cells whose lines have at most one black mark, one is left, with at most one three.
    """
    lines, spare, cell = board.lines, 0 if side == board.black else 3, 0
    while spare < 3 and cell < board.cell_count:
        most = 2 if board.cells[cell] else 0
        for axis in range(AXES):
            start, left = int64(lines.spans[cell, axis, 0]), int64(lines.spans[cell, axis, 1])
            while left and most < 2:
                most = max(most, unblocked_marks(lines, side, axis, start))
                start, left = start + lines.steps[axis], left - 1
        spare, cell = spare + (most < 2), cell + 1
    return spare == 3


@kernel
def _shapes_at(board: Record, cell: int) -> tuple[int, int, int]:
    """What black makes at a cell: how many fours; a byte for each axis, with a bit for each line
    that starts with a three's four cells; and a bit for each axis that has a three.

    Two open lines a step apart share all their marks, and have an empty cell at each end. So they
    are one straight four, or one three.
    """
    lines, fours, threes, axes = board.lines, 0, 0, 0
    for axis in range(AXES):
        start, before = int64(lines.spans[cell, axis, 0]), 0
        for index in range(lines.spans[cell, axis, 1]):
            term = term_of(lines, axis, start + index * lines.steps[axis])
            fours += (term & ~before) >> FOURS[board.black] & FIELD
            is_three = (term & before) >> THREES[board.black] & 1
            threes, axes = threes | is_three << 8 * axis + index, axes | is_three << axis
            before = term
    return fours, threes, axes


@kernel
def _is_foul(board: Record, cell: int) -> bool:
    """A three is true if a move that makes it a straight four is allowed, and makes no five."""
    lines, black = board.lines, board.black
    if lines_at(board, FIVES[black], cell):
        return False
    fours, threes, axes = _shapes_at(board, cell)
    if fours > 1 or count_bits(axes) < 2:
        return fours > 1

    board.cells[cell], true_axes = 1 + black, 0
    count_mark(lines, black, cell, 1)
    while threes:
        axis, index, threes = lowest_bit(threes) >> 3, lowest_bit(threes) & 7, threes & threes - 1
        gap = int64(lines.spans[cell, axis, 0]) + index * lines.steps[axis]
        while board.cells[gap]:
            gap += lines.steps[axis]
        if not (lines_at(board, FIVES[black], gap) or _is_foul(board, gap)):
            true_axes |= 1 << axis
    count_mark(lines, black, cell, -1)
    board.cells[cell] = 0
    return count_bits(true_axes) > 1

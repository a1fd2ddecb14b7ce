"""Evaluation by counting: an open line is worth four times as much for each mark on it.

Plain evaluation is the mover's total less the other's, so a move's gain is known before it is made.
The full one also counts pressure: what the lines through an empty cell are worth beyond a little.
That is where one mark would serve several lines, which totals cannot show.
"""

import numpy as np

from tictactoe_game import GameConfig
from tictactoe_search._board.lines import LINES, Line, empty_lines
from tictactoe_search._kernels.compile import Record, int64, kernel, layout, unsigned

COUNTS = layout(("lines", LINES), integers="little empty_total")

_MOST_TELLING_MARKS = 8  # a line that lacks more is worth little more than an empty one
_PAIR = 4 ** (_MOST_TELLING_MARKS - 3)  # a line that lacks three: in gomoku, a pair
_SIDE_BITS, _ONE_SIDE = 32, (1 << 32) - 1

# In sixteenths, for the mover and for the other side. Tuned by self-play on 15x15.
_OUR_PRESSURE, _THEIR_PRESSURE = 28, 11
_OUR_TOTAL, _THEIR_TOTAL = 6, 4


def set_up(counts: Record, config: GameConfig) -> None:
    length = config.win_length
    counts["lines"] = empty_lines(config, _worth)
    empty = _worth(config, Line(0, length, False, True))
    counts["little"], counts["empty_total"] = 4 * length * empty + _PAIR, len(config.lines) * empty


def _worth(config: GameConfig, line: Line) -> int:
    marks = config.win_length - line.lacks if config.win_length > _MOST_TELLING_MARKS else 0
    worth = (1 << 2 * max(_MOST_TELLING_MARKS - line.lacks, 0)) + marks
    return 0 if line.is_flanked else worth << _SIDE_BITS * line.side


@kernel
def value(counts: Record, board: Record, side: int, is_plain: int) -> int:
    ours, theirs = _share(counts.lines.total, side), _share(counts.lines.total, 1 - side)
    if is_plain:
        return ours - theirs
    sixteenths = (
        _OUR_PRESSURE * _pressure(counts, board, side)
        - _THEIR_PRESSURE * _pressure(counts, board, 1 - side)
        + _OUR_TOTAL * (ours - counts.empty_total)
        - _THEIR_TOTAL * (theirs - counts.empty_total)
    )
    return int64((sixteenths >> 4) - _PAIR)


@kernel
def gain(counts: Record, side: int, cell: int, is_plain: int) -> int:
    """What a mark would add to the plain `value`; or if not plain, heeding the other side more.

    It leaves out the lines that the mark would close by their flanks.
    """
    worths = counts.lines.at_cell[unsigned(cell)]
    return (2 + is_plain) * _share(worths, side) + _share(worths, 1 - side)


@kernel
def _share(worths: int, side: int) -> int:
    return worths >> _SIDE_BITS * side & _ONE_SIDE


@kernel
def _pressure(counts: Record, board: Record, side: int) -> int:
    """It keeps to 32 bits, and has no branch, so that it compiles to vector instructions."""
    little, total = np.int32(counts.little), np.int32(0)
    for cell in range(np.uint64(board.cell_count)):
        excess = max(np.int32(_share(counts.lines.at_cell[cell], side) - little), np.int32(0))
        total = np.int32(total + np.int32(excess * (board.cells[cell] == 0)))
    return int64(total)

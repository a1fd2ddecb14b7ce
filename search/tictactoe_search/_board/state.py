"""The marks on the board, and all that follows them move by move."""

from functools import cache

import numpy as np

from tictactoe_game import GameConfig
from tictactoe_search._board import rule
from tictactoe_search._board.lines import CELLS, LINES, WORDS, count_mark, empty_lines
from tictactoe_search._kernels.compile import Array, Record, int64, kernel, layout, unsigned
from tictactoe_search._kernels.simd import WIDTH

NO_MOVE = -1
NO_HORIZON = 2 * CELLS

PRIORITY = 512
"""An entry in a list of moves is a cell, plus this times a priority of up to 22 bits."""

_NEAR = 2

BOARD = layout(
    ("lines", LINES),
    ("cell_keys", np.int64, CELLS),
    ("keys", np.int64, 2),
    ("cells", np.uint8, CELLS),  # 0, or 1 more than the side
    ("played", np.uint16, CELLS),
    # Sets of cells
    ("marked", np.uint32, (2, WORDS)),
    ("around", np.uint32, (CELLS, WORDS)),
    # By the number of marks, so that each level of a recursion has its own
    ("near", np.uint32, (CELLS, WORDS)),  # the cells around any mark; at first, the centre
    ("moves", np.int32, (CELLS, CELLS)),
    ("killers", np.int16, CELLS),  # in a VCT, the last move that refuted another
    ("defences", np.int64, 3),
    ("horizon", np.int64),  # no win counts that comes with more marks than this
    integers="size cell_count words marks root_marks root_colour black",
)


def set_up(board: Record, config: GameConfig) -> None:
    size, count = config.board_size, config.cell_count
    board["size"], board["cell_count"], board["words"] = size, count, -(-count // WIDTH)
    board["cell_keys"], board["around"] = _keys_and_surroundings(size)
    board["horizon"] = NO_HORIZON
    centre = size // 2 * (size + 1)
    board["near"][0, centre // WIDTH] = 1 << centre % WIDTH
    board["lines"] = empty_lines(config, rule.count_line)
    rule.set_up(board, config)


@cache
def _keys_and_surroundings(size: int) -> tuple[Array, Array]:
    cells = np.arange(CELLS)
    keys = 1 << cells % 64 if size <= 8 else np.random.PCG64(0).random_raw(CELLS).view(np.int64)
    rows, columns = (abs(each - each[:, None]) for each in np.divmod(cells, size))
    around = np.packbits(np.maximum(rows, columns) <= _NEAR, axis=1, bitorder="little")
    return keys, around.view("<u4")


@kernel
def load(board: Record, view: Array, colour: int) -> None:
    """Set up a position in which 1 is the mover's own. Its `colour` is 0 if it began the game."""
    while board.marks:
        unmake(board)
    board.root_colour = colour
    rule.take_colours(board, colour)
    for cell in range(board.cell_count):
        board.killers[cell] = NO_MOVE
        if view[cell]:
            make(board, int64(view[cell] < 0), cell)
    board.root_marks = board.marks


@kernel
def make(board: Record, side: int, cell: int) -> None:
    marks = unsigned(board.marks)
    for word in range(WORDS):
        earlier = board.near[marks, word] if marks else 0
        board.near[marks + 1, word] = earlier | board.around[unsigned(cell), word]
    board.played[marks], board.cells[cell] = cell, 1 + side
    _toggle(board, side, cell, 1)


@kernel
def unmake(board: Record) -> None:
    cell = int64(board.played[board.marks - 1])
    side, board.cells[cell] = int64(board.cells[cell]) - 1, 0
    _toggle(board, side, cell, -1)


@kernel
def _toggle(board: Record, side: int, cell: int, sign: int) -> None:
    board.marks += sign
    board.keys[side] ^= board.cell_keys[cell]
    board.marked[side, cell // WIDTH] ^= 1 << cell % WIDTH
    count_mark(board.lines, side, cell, sign)


@kernel
def is_near(board: Record, cell: int) -> bool:
    return bool(board.near[board.marks, cell // WIDTH] >> cell % WIDTH & 1)

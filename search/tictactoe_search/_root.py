"""The moves at the root of a bounded search, whose values are `work.values`."""

from tictactoe_search._board import gain_at
from tictactoe_search._compile import Record, int64, kernel
from tictactoe_search._moves import (
    list_defences,
    next_move,
    order_by_patterns,
    winning_cells,
    wins_at,
)
from tictactoe_search._values import OCCUPIED, WIN

BEST_MOVES_ONLY = 1
EVERY_MOVE = 4 * WIN

_LAST_CELL = 511

_CANDIDATES = 20  # of a pattern network


@kernel
def value_at_a_glance(work: Record) -> None:
    """Wins in one and forced blocks are valued before any limit is looked at."""
    losses, block = winning_cells(work, 1)
    can_win = winning_cells(work, 0)[0]
    for cell in range(work.cell_count):
        if work.taken[cell]:
            value = OCCUPIED
        elif can_win and wins_at(work, 0, cell):
            value = WIN - (work.marks + 1)
        elif losses > 1 or (losses and cell != block):
            value = (work.marks + 2) - WIN
        else:
            value = min(work.totals[0] - work.totals[1] + gain_at(work, 0, cell), WIN // 2)
        work.values[cell], work.depths[cell] = max(value, OCCUPIED), -1


@kernel
def find_remote_cells(work: Record) -> None:
    """Line counts rate a mark on its own as highly as one in the fight, where it is needed."""
    if work.has_patterns:
        _find_unlikely_cells(work)
        return
    reach, size = min(work.marks, 2), work.size
    for cell in range(work.cell_count):
        work.is_remote[cell] = reach > 0
    for cell in range(work.cell_count):
        row, column = divmod(cell, size)
        if work.taken[cell]:
            for near_row in range(max(0, row - reach), min(size, row + reach + 1)):
                for near_column in range(max(0, column - reach), min(size, column + reach + 1)):
                    work.is_remote[near_row * size + near_column] = 0


@kernel
def _find_unlikely_cells(work: Record) -> None:
    for cell in range(work.cell_count):
        work.is_remote[cell] = True
    order_by_patterns(work, 0, list_defences(work, 0), -1)
    for _ in range(_CANDIDATES):
        move = next_move(work)[0]
        if move >= 0:
            work.is_remote[move] = False


@kernel
def begin_round(work: Record) -> None:
    """A move is then yet to be tried while its `trial_values` is `OCCUPIED`."""
    for cell in range(work.cell_count):
        work.trial_values[cell] = OCCUPIED


@kernel
def next_root_move(work: Record) -> int:
    """The untried move that has the highest value, the remote ones last; or -1."""
    best = 0
    for cell in range(work.cell_count):
        place = (work.values[cell] - OCCUPIED) << 9 | _LAST_CELL - cell
        place |= (1 - work.is_remote[cell]) << 40
        is_untried = (work.trial_values[cell] == OCCUPIED) & (work.taken[cell] == 0)
        best = max(best, place * is_untried)
    return _LAST_CELL - (best & _LAST_CELL) if best else -1


@kernel
def symmetries_of_root(work: Record) -> int:
    """A bit for each of the eight orientations that leaves the position as it is."""
    found = 0
    for symmetry in range(8):
        cell = 0
        while (
            cell < work.cell_count and work.taken[cell] == work.taken[_turned(work, symmetry, cell)]
        ):
            cell += 1
        found |= (cell == work.cell_count) << symmetry
    return found


@kernel
def record_trial(work: Record, symmetries: int, move: int, value: int) -> None:
    for symmetry in range(8):
        if symmetries >> symmetry & 1:
            work.trial_values[_turned(work, symmetry, move)] = value


@kernel
def _turned(work: Record, symmetry: int, cell: int) -> int:
    if not symmetry:
        return cell
    row, column = divmod(cell, work.size)
    row, column = (column, row) if symmetry & 4 else (row, column)
    row = work.size - 1 - row if symmetry & 2 else row
    return int64(row * work.size + (work.size - 1 - column if symmetry & 1 else column))

"""A bounded search's working memory: a board whose line counts are kept up to date move by move.

The sides are 0, which moves at the root, and 1. A line is open for a side while the other has no
mark on it. An open line with n marks is worth 4^n to its side. Those worths add up to a total for
each side, and to a worth for each cell, by which moves are ordered.
"""

import numpy as np

from tictactoe_game import BOARD_SIZES, GameConfig
from tictactoe_search._compile import Array, Record, int64, kernel
from tictactoe_search._patterns import PATTERNS
from tictactoe_search._values import MOST_TELLING_MARKS

_LONGEST_SIDE = BOARD_SIZES[-1]
_CELLS = _LONGEST_SIDE**2
_LINES = 4 * _CELLS
_LINES_AT_A_CELL = 2 * _LONGEST_SIDE
_LEVELS = _CELLS + 1

# In a selective search's totals, a line that lacks three marks counts this many times its worth.
_PAIR_WEIGHT = 3

_CACHE_LINE = 64

_LAYOUT = np.dtype(
    [
        ("patterns", PATTERNS),  # first, so that its rows start on cache lines
        ("has_patterns", np.int64),
        # The game
        *((name, np.int64) for name in ("size", "win_length", "cell_count", "line_count")),
        ("line_starts", np.uint16, _LINES),
        ("line_steps", np.uint16, _LINES),
        ("degrees", np.uint16, _CELLS),
        ("lines_at", np.uint16, (_CELLS, _LINES_AT_A_CELL)),
        ("worths", np.int32, _LONGEST_SIDE + 2),
        ("weights", np.int32, _LONGEST_SIDE + 2),  # a line's part in `totals`, by its marks
        ("cell_keys", np.int64, _CELLS),
        # The position. All but `taken` and `marks` have a row for each side.
        ("taken", np.uint8, _CELLS),
        ("marks", np.int64),
        ("keys", np.int64, 2),
        ("counts", np.uint8, (2, _LINES)),
        ("totals", np.int64, 2),
        ("cell_worths", np.int32, (2, _CELLS)),  # of the open lines through each cell
        ("ripe_lines", np.uint16, (2, _LINES)),  # those that came within two marks of a win
        ("ripe_count", np.int64, 2),
        # The budget
        *(
            (name, np.int64)
            for name in ("nodes", "max_nodes", "forcing_until", "is_selective", "is_proving")
        ),
        # Scratch for each level of the recursion, indexed by the number of marks
        ("order", np.int32, (_LEVELS, _CELLS)),
        ("threats", np.int16, (_LEVELS, _CELLS, 3)),
        ("killers", np.int64, _LEVELS),
        ("slots", np.uint16, _CELLS),
        ("defences", np.int64, 3),
        # For each move at the root: its value, and the depth to which every move was tried
        ("values", np.int32, _CELLS),
        ("depths", np.int32, _CELLS),
        ("trial_values", np.int32, _CELLS),
        ("is_remote", np.uint8, _CELLS),
        ("handicaps", np.int32, _CELLS),  # taken from its estimate, but never from a proof
        ("earlier_best", np.int64),  # the best of `values`, a depth before
    ],
    align=True,
)


def new_workspace(config: GameConfig) -> Record:
    """It is left uninitialised, as a search touches only a little of it."""
    memory = np.empty(_LAYOUT.itemsize + _CACHE_LINE, np.uint8)
    work = np.recarray(1, _LAYOUT, buf=memory.data, offset=-memory.ctypes.data % _CACHE_LINE)[0]
    _lay_out(work, config.board_size, config.win_length)
    return work


@kernel
def _lay_out(work: Record, size: int, win_length: int) -> None:
    work.size, work.win_length, work.cell_count = size, win_length, size * size
    work.nodes, work.max_nodes, work.line_count = 0, 1 << 62, 0
    for cell in range(size * size):
        work.degrees[cell] = 0
        work.cell_keys[cell] = 1 << cell if size <= 8 else _scrambled(cell)
    for marks in range(win_length + 2):
        idle = max(0, win_length - MOST_TELLING_MARKS)
        work.worths[marks] = (1 << 2 * max(0, marks - idle)) + (marks if idle else 0)

    reach = win_length - 1
    for start in range(size * size):
        for down, across in ((0, 1), (1, 0), (1, 1), (1, -1)):
            fits = start // size + down * reach < size and 0 <= start % size + across * reach < size
            if fits and (reach or not down):
                _add_line(work, start, down * size + across)


@kernel
def _add_line(work: Record, start: int, step: int) -> None:
    work.line_starts[work.line_count], work.line_steps[work.line_count] = start, step
    for cell in range(start, start + step * work.win_length, step):
        work.lines_at[cell, work.degrees[cell]] = work.line_count
        work.degrees[cell] += 1
    work.line_count += 1


@kernel
def _scrambled(cell: int) -> int:
    """SplitMix64."""
    bits = np.uint64(cell + 1) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ bits >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ bits >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return int64(bits ^ bits >> np.uint64(31))


@kernel
def load(work: Record, view: Array) -> None:
    """Set up a board on which 1 is the mover's own."""
    work.marks = work.is_selective = work.is_proving = work.has_patterns = 0
    work.forcing_until = 1 << 62
    for marks in range(work.win_length + 2):
        work.weights[marks] = work.worths[marks]
    for side in range(2):
        work.keys[side], work.totals[side], work.ripe_count[side] = 0, work.line_count, 0
        for line in range(work.line_count):
            work.counts[side, line] = 0
        for cell in range(work.cell_count):
            work.cell_worths[side, cell], work.taken[cell] = work.degrees[cell], 0
    work.killers[work.cell_count] = -1  # the threat search may reach a full board
    for cell in range(work.cell_count):
        work.killers[cell], work.is_remote[cell], work.handicaps[cell] = -1, 0, 0
        if view[cell]:
            place(work, int64(view[cell] < 0), cell, True)
    for side in range(2):
        work.ripe_count[side] = 0
        for line in range(work.line_count):
            if work.counts[side, line] + 2 >= work.win_length and not work.counts[1 - side, line]:
                work.ripe_lines[side, work.ripe_count[side]] = line
                work.ripe_count[side] += 1


@kernel
def turn_selective(work: Record) -> None:
    work.is_selective = True
    pair = max(work.win_length - 3, 0)
    work.weights[pair] = work.worths[pair] * (_PAIR_WEIGHT if pair else 1)
    for side in range(2):
        work.totals[side] = 0
        for line in range(work.line_count):
            is_open = not work.counts[1 - side, line]
            work.totals[side] += work.weights[work.counts[side, line]] * is_open


@kernel
def _effect(worths: Array, ours: int, theirs: int) -> tuple[int, int]:
    """What one more mark on a line gains for its side, and what it takes from the other."""
    return worths[ours + 1] - worths[ours] if not theirs else 0, worths[theirs] if not ours else 0


@kernel
def needs_worths(work: Record, depth: int) -> bool:
    """Whether a search to this depth reads the cells' worths."""
    return bool(not work.has_patterns if work.is_selective else depth > 0)


@kernel
def place(work: Record, side: int, cell: int, ranks: bool) -> None:
    """Mark a cell. Unless the search below `ranks` moves, the cells' worths are left stale."""
    work.taken[cell] = 1 + side
    work.marks += 1
    work.keys[side] ^= work.cell_keys[cell]
    gained = blocked = 0
    for index in range(work.degrees[cell]):
        line = work.lines_at[cell, index]
        ours, theirs = int64(work.counts[side, line]), int64(work.counts[1 - side, line])
        work.counts[side, line] = ours + 1
        gain, block = _effect(work.weights, ours, theirs)
        gained, blocked = gained + gain, blocked + block
        if ours + 3 == work.win_length and not theirs:
            work.ripe_lines[side, work.ripe_count[side]] = line
            work.ripe_count[side] += 1
    work.totals[side] += gained
    work.totals[1 - side] -= blocked
    if ranks:
        weigh(work, side, cell, 1)


@kernel
def take_back(work: Record, side: int, cell: int, ranks: bool) -> None:
    """Undo the last `place`, given the same arguments."""
    if ranks:
        weigh(work, side, cell, -1)
    work.taken[cell] = 0
    work.marks -= 1
    work.keys[side] ^= work.cell_keys[cell]
    gained = blocked = ripened = 0
    for index in range(work.degrees[cell]):
        line = work.lines_at[cell, index]
        ours, theirs = int64(work.counts[side, line]) - 1, int64(work.counts[1 - side, line])
        work.counts[side, line] = ours
        gain, block = _effect(work.weights, ours, theirs)
        gained, blocked = gained + gain, blocked + block
        ripened += (ours + 3 == work.win_length) & (theirs == 0)
    work.ripe_count[side] -= ripened
    work.totals[side] -= gained
    work.totals[1 - side] += blocked


@kernel
def weigh(work: Record, side: int, cell: int, sign: int) -> None:
    """Bring the cells' worths up to date with the last mark (1), or make them stale again (-1)."""
    for index in range(work.degrees[cell]):
        line = work.lines_at[cell, index]
        ours, theirs = int64(work.counts[side, line]) - 1, int64(work.counts[1 - side, line])
        gain, block = _effect(work.worths, ours, theirs)
        if gain | block:
            _spread(work, side, line, sign * gain, -sign * block)


@kernel
def _spread(work: Record, side: int, line: int, ours: int, theirs: int) -> None:
    cell, step = np.uint64(work.line_starts[line]), np.uint64(work.line_steps[line])
    for _ in range(work.win_length):
        work.cell_worths[side, cell] += ours
        work.cell_worths[1 - side, cell] += theirs
        cell += step


@kernel
def gain_at(work: Record, side: int, cell: int) -> int:
    """How much a mark would raise its side's estimate. It is 0 where no line is open."""
    return int64(3 * work.cell_worths[side, cell] + work.cell_worths[1 - side, cell])


@kernel
def every_move_draws(work: Record) -> bool:
    """Prove a draw without search, by the theorem of Erdos and Selfridge.

    Sum 2^-(marks missing) over a side's open lines. If that is under 1 with the opponent to
    move, the opponent can block them all. One more mark at most doubles the sum.
    """
    our_sum = their_sum = 0
    for line in range(work.line_count):
        ours, theirs = int64(work.counts[0, line]), int64(work.counts[1, line])
        our_sum += 1 << ours if theirs == 0 else 0
        their_sum += 1 << theirs if ours == 0 else 0
    return bool(2 * max(our_sum, their_sum) < 1 << work.win_length)

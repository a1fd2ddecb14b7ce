"""Sets of cells as bit masks: bit i is cell i, counted by rows from the top left."""

from collections.abc import Iterable
from functools import cache

DIRECTIONS = ((0, 1), (1, 0), (1, 1), (1, -1))
"""Rows down and columns across."""

Walk = tuple[int, tuple[int, ...]]
"""Lines of one direction: a mask of their first cells, and the steps from there to their others."""

# Python reads and writes binary digits far faster than it loops over cells.
_PLUS_DIGITS, _MINUS_DIGITS = b"01" + b"?" * 253 + b"0", b"00" + b"?" * 253 + b"1"
_CELL_OF_DIGITS = bytes.maketrans(bytes(3 * ord("0") + each for each in range(3)), b"\0\1\xff")


def masks_in(cells: bytes) -> tuple[int, int]:
    """Return the masks of the int8 cells that hold 1, and -1. Any other but 0 is a `ValueError`."""
    backwards = cells[::-1]
    return int(backwards.translate(_PLUS_DIGITS), 2), int(backwards.translate(_MINUS_DIGITS), 2)


def bytes_of(plus: int, minus: int, count: int) -> bytes:
    """Return int8 cells: 1 for each bit of `plus`, -1 for each of `minus`, and 0 for the others."""
    ones, twos = f"{plus:0{count}b}".encode(), f"{minus:0{count}b}".encode()
    sums = int.from_bytes(ones) + 2 * int.from_bytes(twos)
    return sums.to_bytes(count, "little").translate(_CELL_OF_DIGITS)


def cells_in(mask: int) -> tuple[int, ...]:
    """Return the cells of a bit mask, ascending."""
    cells = []
    while mask:
        lowest = mask & -mask
        cells.append(lowest.bit_length() - 1)
        mask ^= lowest
    return tuple(cells)


@cache
def walks_of(size: int, length: int) -> tuple[Walk, ...]:
    """Return every line of `length` cells on a board, by direction."""
    reach, walks = length - 1, []
    for down, across in DIRECTIONS[: 4 if reach else 1]:
        row = sum(1 << column for column in range(size) if 0 <= column + across * reach < size)
        starts = sum(row << size * number for number in range(size - down * reach))
        step = down * size + across
        walks.append((starts, tuple(range(step, step * length, step))))
    return tuple(walks)


def filled_starts(starts: int, steps: Iterable[int], marks: int) -> int:
    """Return the first cells of those lines of a walk that `marks` fill."""
    runs = starts & marks
    for step in steps:
        runs &= marks >> step
    return runs


def has_line(walks: Iterable[Walk], marks: int) -> bool:
    """Follow all the lines of one direction at once."""
    for runs, steps in walks:
        runs &= marks
        for step in steps:
            if not (runs := runs & marks >> step):
                break
        if runs:
            return True
    return False

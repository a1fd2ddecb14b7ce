"""Renju's forbidden moves, as the Renju International Federation defines them.

A move that gives black exactly five wins. Any other is forbidden if it makes an overline, two fours
or two threes. A four is one move short of exactly five. A straight four has two such moves. A three
is one move short of a straight four, and that move must be allowed, and must not itself make five.
"""

from enum import StrEnum
from functools import lru_cache
from typing import NamedTuple

from tictactoe_game._masks import DIRECTIONS, cells_in, walks_of

FIVE = 5

# A move's line is read as text, with the move in the middle. The fifth cell each way tells five
# from six. White and the edge of the board stop a line alike.
_MIDDLE = 5
_BLACK, _EMPTY, _STOP = "X", ".", "O"
_OFF_THE_BOARD = -1


class Foul(StrEnum):
    OVERLINE = "an overline"
    DOUBLE_FOUR = "a double four"
    DOUBLE_THREE = "a double three"


class _Shape(NamedTuple):
    """What a move makes along one line."""

    run: int
    fours: int
    straight_four_steps: tuple[int, ...]  # from the move to each cell that would make one


@lru_cache(maxsize=64)
def forbidden_mask(size: int, black: int, white: int) -> int:
    suspects = cells_in(_suspects(size, black, white))
    return sum(1 << cell for cell in suspects if foul_at(size, black, white, cell))


def foul_at(size: int, black: int, white: int, cell: int) -> Foul | None:
    """Say why black may not play an empty cell, or `None` if it may."""
    shapes = _shapes_at(size, black, white, cell)
    return None if _makes_five(shapes) else _foul_of(size, black, white, cell, shapes)


def _foul_of(
    size: int, black: int, white: int, cell: int, shapes: dict[int, _Shape]
) -> Foul | None:
    if any(shape.run > FIVE for shape in shapes.values()):
        return Foul.OVERLINE
    if sum(shape.fours for shape in shapes.values()) > 1:
        return Foul.DOUBLE_FOUR
    threes = [
        [cell + stride * step for step in shape.straight_four_steps]
        for stride, shape in shapes.items()
        if shape.straight_four_steps
    ]
    if len(threes) <= 1:
        return None
    black |= 1 << cell
    true_threes = sum(any(_makes_a_true_four(size, black, white, at) for at in t) for t in threes)
    return Foul.DOUBLE_THREE if true_threes > 1 else None


def _makes_a_true_four(size: int, black: int, white: int, cell: int) -> bool:
    shapes = _shapes_at(size, black, white, cell)
    return not _makes_five(shapes) and not _foul_of(size, black, white, cell, shapes)


def _makes_five(shapes: dict[int, _Shape]) -> bool:
    return any(shape.run == FIVE for shape in shapes.values())


def _shapes_at(size: int, black: int, white: int, cell: int) -> dict[int, _Shape]:
    """By the line's stride, for each line that has the stones for a three."""
    shapes = {}
    for stride, mask, cells in _lines_through(size, cell):
        if (black & mask).bit_count() > 1:
            line = [
                _STOP if at < 0 or white >> at & 1 else _BLACK if black >> at & 1 else _EMPTY
                for at in cells
            ]
            line[_MIDDLE] = _BLACK
            shapes[stride] = _shape_of("".join(line))
    return shapes


@lru_cache(maxsize=4096)
def _lines_through(size: int, cell: int) -> list[tuple[int, int, list[int]]]:
    """For each direction: its stride, and the cells around `cell`, as a mask and in order."""
    (row, column), lines = divmod(cell, size), []
    for down, across in DIRECTIONS:
        stride = down * size + across
        cells = [
            cell + stride * step
            if 0 <= row + down * step < size and 0 <= column + across * step < size
            else _OFF_THE_BOARD
            for step in range(-_MIDDLE, _MIDDLE + 1)
        ]
        lines.append((stride, sum(1 << at for at in cells if at >= 0), cells))
    return lines


@lru_cache(maxsize=8192)
def _shape_of(line: str) -> _Shape:
    if (run := _run_of(line)) >= FIVE:
        return _Shape(run, 0, ())
    if fives := _moves_to_five(line):
        return _Shape(run, 1 if _is_straight_four(fives) else len(fives), ())
    fours = (at for at, after in _after_each_move(line) if _is_straight_four(_moves_to_five(after)))
    return _Shape(run, 0, tuple(at - _MIDDLE for at in fours))


def _run_of(line: str) -> int:
    """Count the unbroken black stones through the middle."""
    return len(line) - len(line[:_MIDDLE].rstrip(_BLACK)) - len(line[_MIDDLE:].lstrip(_BLACK))


def _after_each_move(line: str) -> list[tuple[int, str]]:
    gaps = (at for at in range(1, len(line) - 1) if line[at] == _EMPTY)
    return [(at, line[:at] + _BLACK + line[at + 1 :]) for at in gaps]


def _moves_to_five(line: str) -> list[int]:
    return [at for at, after in _after_each_move(line) if _run_of(after) == FIVE]


def _is_straight_four(fives: list[int]) -> bool:
    """Its two ends complete the same four stones. Nearer cells complete two different fours."""
    return bool(fives) and fives[-1] - fives[0] == FIVE


def _suspects(size: int, black: int, white: int) -> int:
    """Rule out most cells at once, by the black stones in their five-cell lines with no white.

    A foul needs two stones in each of two directions, or three in one.
    """
    suspects = earlier = 0
    for starts, steps in walks_of(size, FIVE):
        one = two = three = 0
        for step in (0, *steps):
            starts &= ~(white >> step)
            three |= two & black >> step
            two |= one & black >> step
            one |= black >> step
        near_two = 0
        for step in (0, *steps):
            near_two |= (starts & two) << step
            suspects |= (starts & three) << step
        suspects |= earlier & near_two
        earlier |= near_two
    return suspects & ~black

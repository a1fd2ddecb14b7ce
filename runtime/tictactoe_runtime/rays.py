"""What a pattern network sees of a board: from each cell, a ray in each of eight directions.

A ray's code has a digit in base 4 for each of its cells, the nearest lowest.
"""

from dataclasses import dataclass
from functools import cache
from itertools import product, takewhile
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tictactoe_game import Rule

__all__ = ["LENGTH", "PAIRS", "STRETCHES", "Rays", "is_exact_for", "rays_of"]

_EDGE, _OTHER, _EMPTY, _OWN = range(4)  # a digit is 2 more than its mark, in the mover's view

LENGTH = 4

STRETCHES = [marks for cells in range(LENGTH + 1) for marks in product((0, 1), repeat=cells)]
"""The part of a ray that one side can use, with 1 for its marks."""

PAIRS = [(one, other) for one in range(len(STRETCHES)) for other in range(one + 1)]
"""Two stretches that lie end to end. Each such pair has a row of weights for each side."""

_NUMBER_OF = {stretch: number for number, stretch in enumerate(STRETCHES)}


@dataclass(frozen=True)
class Rays:
    """Rays are of one kind if the network cannot tell them apart.

    A colour is 0 for a mover who began the game. Only renju has two. A side is 0 for the mover.
    """

    reach: int
    kinds: NDArray[Any]  # by code
    rows: NDArray[Any]  # [colour, side, kind, opposite kind]: a row of the table of weights
    runs: NDArray[Any]  # [side, kind]: the marks in a row with which the ray starts


def is_exact_for(rule: Rule) -> list[tuple[bool, bool]]:
    """`[colour][side]`: whether a longer line fails to win."""
    first, second = (not rule.overline_wins(is_first_player=each) for each in (True, False))
    return list(dict.fromkeys([(first, second), (second, first)]))


@cache
def rays_of(rule: Rule) -> Rays:
    reach, exactness = LENGTH + (rule is not Rule.FREESTYLE), is_exact_for(rule)
    views = []
    for digits in product(range(4), repeat=reach):
        sides = [_usable(digits[::-1], mark) for mark in (_OWN, _OTHER)]
        runs = [sum(takewhile(bool, cells)) for cells in sides]
        numbers = [each for are_exact in exactness for each in map(_number, sides, are_exact)]
        views.append((*runs, *numbers))
    kind_of = {view: kind for kind, view in enumerate(dict.fromkeys(views))}
    runs_and_numbers = np.array(list(kind_of)).T

    one, other = runs_and_numbers[2:, :, None], runs_and_numbers[2:, None, :]
    high, low = np.maximum(one, other), np.minimum(one, other)
    rows = high * (high + 1) // 2 + low + len(PAIRS) * np.arange(len(one))[:, None, None]
    return Rays(
        reach,
        np.array([kind_of[view] for view in views], np.uint8),
        rows.reshape(-1, 2, len(kind_of), len(kind_of)).astype(np.int16),
        runs_and_numbers[:2],
    )


def _usable(digits: tuple[int, ...], mark: int) -> tuple[int, ...]:
    return tuple(int(digit == mark) for digit in takewhile((mark, _EMPTY).__contains__, digits))


def _number(cells: tuple[int, ...], is_exact: bool) -> int:
    """Under an exact rule a line that ends next to a mark is too long, so that end is of no use."""
    length = min(len(cells), LENGTH)
    while is_exact and 0 < length < len(cells) and cells[length]:
        length -= 1
    return _NUMBER_OF[cells[:length]]

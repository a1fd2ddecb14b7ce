"""What the training loop learns from: whole games, with a label for each of their positions."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from itertools import chain, zip_longest
from typing import Self

import numpy as np

from tictactoe_game import GameConfig, Position
from tictactoe_policy._boards import Array

PASS = -1
"""In place of a move. Set-ups are unlabelled moves and passes."""


class Kind(IntEnum):
    """How a position stands, which decides how much there is to learn from it."""

    UNLABELLED = 0
    OPEN = 1
    WON = 2
    LOST = 3
    OBVIOUS = 4


@dataclass(frozen=True)
class Examples:
    """Games end to end, with a row for the position before each move.

    A board follows from the moves before it, so a position takes 11 bytes at any size.
    """

    plies: Array  # how many moves of its game came before
    played: Array
    best: Array
    values: Array  # the mover's expected result, or NaN
    kinds: Array

    def __len__(self) -> int:
        return len(self.plies)

    @property
    def game_count(self) -> int:
        return int(np.count_nonzero(self.plies == 0))

    @classmethod
    def of_game(
        cls,
        played: Sequence[int],
        best: Sequence[int],
        values: Sequence[float],
        kinds: Sequence[Kind],
    ) -> Self:
        plies, moves, labels = np.array([range(len(played)), played, best], np.int16)
        return cls(plies, moves, labels, np.array(values, np.float32), np.array(kinds, np.int8))

    @classmethod
    def none(cls) -> Self:
        return cls.of_game((), (), (), ())

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        columns = zip(*(vars(part).values() for part in (cls.none(), *parts)), strict=True)
        return cls(*map(np.concatenate, columns))

    def latest(self, count: int) -> Self:
        """The games that hold the last `count` positions."""
        if count >= len(self):
            return self
        start = len(self) - count - int(self.plies[-count])
        return type(self)(*(column[start:] for column in vars(self).values()))

    def boards(self, config: GameConfig, rows: Array) -> Array:
        """`[row, cell]`, in the mover's view."""
        plies = self.plies[rows]
        which, ago = (np.arange(plies.max()) < plies[:, None]).nonzero()
        boards = np.zeros((len(rows), config.cell_count + 1), np.int8)  # the last takes passes
        boards[which, self.played[rows[which] - 1 - ago]] = np.where(ago % 2, 1, -1)
        return boards[:, :PASS]


def plies_to(start: Position) -> list[int]:
    """Each side's marks in turn, and passes where it has run out."""
    cells, first = list(enumerate(start.cells)), start.first_player
    sides = ([cell for cell, mark in cells if mark == side] for side in (first, -first))
    return [*chain(*zip_longest(*sides, fillvalue=PASS))] + [PASS] * (start.player != first)

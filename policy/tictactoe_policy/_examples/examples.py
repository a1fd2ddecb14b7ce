"""What the training loop learns from: whole games, with a label for each of their positions."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from enum import IntEnum
from typing import Self

import numpy as np

from tictactoe_game import GameConfig
from tictactoe_policy._boards import Array


class Kind(IntEnum):
    """How a position stands, which decides how much there is to learn from it."""

    UNLABELLED = 0
    OPEN = 1
    WON = 2
    LOST = 3
    OBVIOUS = 4


def _column(dtype: type) -> Array:
    return field(default_factory=lambda: np.empty(0, dtype), metadata={"dtype": dtype})


@dataclass(frozen=True)
class Examples:
    """Games end to end, with a row for the position before each move.

    A board follows from the moves before it, so a position takes 11 bytes at any size.
    """

    plies: Array = _column(np.int16)  # how many moves of its game came before
    played: Array = _column(np.int16)
    best: Array = _column(np.int16)
    values: Array = _column(np.float32)  # the mover's expected result, or NaN
    kinds: Array = _column(np.int8)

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
        columns = zip((range(len(played)), played, best, values, kinds), fields(cls), strict=True)
        return cls(*(np.array(cells, column.metadata["dtype"]) for cells, column in columns))

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        columns = zip(*(vars(part).values() for part in (cls(), *parts)), strict=True)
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
        boards = np.zeros((len(rows), config.cell_count), np.int8)
        boards[which, self.played[rows[which] - 1 - ago]] = np.where(ago % 2, 1, -1)
        return boards

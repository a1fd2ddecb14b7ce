"""Games between two players, and their tally."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Self

from tictactoe_game._position import Position, X

Player = Callable[[Position], int]
"""Anything that answers a position with a move."""


def play_game(start: Position, x_player: Player, o_player: Player) -> Position:
    """Play from `start` to the end, and return the last position."""
    position = start
    while not position.is_over:
        mover = x_player if position.player == X else o_player
        position = position.play(mover(position))
    return position


@dataclass(frozen=True)
class Tally:
    """Results from one player's point of view."""

    wins: int = 0
    draws: int = 0
    losses: int = 0

    @classmethod
    def of(cls, results: Iterable[int]) -> Self:
        """Count results of 1 (a win), 0 (a draw) and -1 (a loss)."""
        listed = list(results)
        return cls(listed.count(1), listed.count(0), listed.count(-1))

    @property
    def games(self) -> int:
        return self.wins + self.draws + self.losses

    @property
    def score(self) -> float:
        """The share of the points, from 0 to 1; a draw is worth half a win."""
        return (self.wins + self.draws / 2) / self.games

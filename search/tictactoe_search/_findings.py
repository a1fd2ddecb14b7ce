"""What any of the searches hands to the engine."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from tictactoe_search._values import PROVEN, WIN


@dataclass(frozen=True)
class Findings:
    """`ranked` has every legal move, best first. The first `searched` have values of their own.

    Any other's value is a proof, or else only a bound or a guess.
    """

    ranked: Sequence[int]
    values: Sequence[int]  # by cell
    searched: int
    depth: int
    nodes: int
    line_after: Callable[[int], Sequence[int]]
    full_depths: Sequence[int]  # by cell: the depth to which no move was left out
    draws: Collection[int]
    estimate: float = 0.0  # for the position, from -1 to 1
    is_by_a_head: bool = False  # that estimate, as against a bare trunk's or any other
    is_cut_short: bool = False
    is_selective: bool = False

    @property
    def best_moves(self) -> list[int]:
        best = self.values[self.ranked[0]]
        return [move for move in self.ranked[: max(self.searched, 1)] if self.values[move] == best]


OnDepth = Callable[[Findings], object] | None


def has_exact_distance(value: int, marks: int, full_depth: int) -> bool:
    """Whether a value is proven, and an ending two plies sooner would have been found."""
    return abs(value) > PROVEN and WIN - abs(value) - marks - 2 <= max(full_depth + 2, 1)

"""A search's findings, as a label to learn from."""

from dataclasses import dataclass

from tictactoe_search._findings import Findings
from tictactoe_search._values import MOST_ESTIMATE, MOST_SCORE


@dataclass(frozen=True)
class Assessment:
    """`value` is what a network should say: 1 or -1 in a decided game, or else between.

    A move that `is_obvious` needed no search, and then only a decided game has a value.
    """

    best_moves: tuple[int, ...]
    value: float | None
    is_obvious: bool


def assessment(found: Findings) -> Assessment:
    best, value = found.values[found.ranked[0]], None
    if abs(best) > MOST_ESTIMATE:
        value = 1.0 if best > 0 else -1.0
    elif found.ranked[0] in found.draws:
        value = 0.0
    elif found.depth:
        value = found.estimate / MOST_SCORE
    return Assessment(tuple(found.best_moves), value, is_obvious=not found.depth)

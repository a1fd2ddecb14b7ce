"""A sequential probability ratio test on pairs of games.

It is the generalised test on pentanomial counts, in logistic Elo, as fishtest has it.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from tictactoe_game import InputError

_ERROR_RATE = 0.05  # of each kind
_WIDEST_ELO = 1000
_PAIR_SCORES = (0, 0.25, 0.5, 0.75, 1)
_BISECTIONS = 50

LLR_BOUND = math.log((1 - _ERROR_RATE) / _ERROR_RATE)
"""Wald's bound: the test ends once the log-likelihood ratio is this far from zero."""


@dataclass(frozen=True)
class Sprt:
    """H0 is that a player leads by `elo0`, and H1 that it leads by `elo1`.

    `pairs` counts the pairs of games in which it took 0, ½, 1, 1½ and 2 points.
    """

    elo0: float
    elo1: float
    pairs: tuple[int, ...] = (0, 0, 0, 0, 0)

    def __post_init__(self) -> None:
        if not -_WIDEST_ELO <= self.elo0 < self.elo1 <= _WIDEST_ELO:
            raise InputError(
                f"An SPRT takes two Elo differences from -{_WIDEST_ELO} to {_WIDEST_ELO}, the "
                f"lower first, such as 0,10; not {self.elo0:g},{self.elo1:g}."
            )

    @property
    def llr(self) -> float:
        """The log-likelihood ratio of H1 to H0."""
        fit0, fit1 = (_fit(self.pairs, _expected_score(elo)) for elo in (self.elo0, self.elo1))
        return fit1 - fit0

    @property
    def verdict(self) -> Literal["H0", "H1"] | None:
        """The hypothesis that is accepted, or `None` while more games are needed."""
        if abs(llr := self.llr) < LLR_BOUND:
            return None
        return "H1" if llr > 0 else "H0"


def _expected_score(elo: float) -> float:
    return 1 / (1 + 10 ** (-elo / 400))


def _fit(pairs: Sequence[int], mean: float) -> float:
    """The log-likelihood of the best distribution with that mean, less that of the best of all.

    That distribution divides each observed share by `1 + x * (score - mean)`, where `x` is a
    Lagrange multiplier. Its slope falls as `x` grows, so bisection finds it.
    """
    seen = [(n, score - mean) for n, score in zip(pairs, _PAIR_SCORES, strict=True) if n]
    low, high = -1 / (1 - mean), 1 / mean
    for _ in range(_BISECTIONS):
        x = (low + high) / 2
        slope = sum(n * gap / (1 + x * gap) for n, gap in seen)
        low, high = (x, high) if slope > 0 else (low, x)
    return -sum(n * math.log1p(x * gap) for n, gap in seen)

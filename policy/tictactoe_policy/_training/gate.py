"""The gate: a network takes the champion's place only once an SPRT shows that it is stronger."""

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace

from torch import Tensor

from tictactoe_policy._judging.sprt import Sprt

Weights = dict[str, Tensor]

_ELO_BOUNDS = 0, 30
_NO_PAIRS = (0,) * 5


@dataclass(frozen=True)
class Gate:
    """Ratings are in Elo, from the first champion's 0. A new run has no champion yet.

    A challenger stays as it is until its test is decided, while training goes on.
    """

    champion: Weights | None = None
    challenger: Weights | None = None
    rating: float = 0.0
    pairs: tuple[int, ...] = _NO_PAIRS

    @property
    def challengers_rating(self) -> float:
        """One drawn pair more keeps a clean sweep finite."""
        points = sum(half_points * count for half_points, count in enumerate(self.pairs))
        score = (points + 2) / (4 * sum(self.pairs) + 4)
        return self.rating + 400 * math.log10(score / (1 - score))

    @property
    def verdict(self) -> str | None:
        verdict = Sprt(*_ELO_BOUNDS, self.pairs).verdict
        return verdict and {"H0": "rejected", "H1": "promoted"}[verdict]

    def after(self, half_points: Iterable[int]) -> "Gate":
        """With the results of more pairs."""
        if self.challenger is None:
            return self
        more = Counter(half_points)
        return replace(self, pairs=tuple(n + more[each] for each, n in enumerate(self.pairs)))

    def next(self, latest: Weights, *, is_last: bool = False) -> "Gate":
        """Act on any verdict, and then take the latest network as the challenger."""
        if self.champion is None:
            return Gate(latest)
        if self.verdict == "promoted":
            return Gate(self.challenger, latest, self.challengers_rating)
        if self.verdict or self.challenger is None or is_last:
            return Gate(self.champion, latest, self.rating)
        return self

    def closed(self) -> "Gate":
        """When there is no time for a verdict, the one that scored more is the better guess."""
        if self.challenger is None or self.challengers_rating < self.rating:
            return Gate(self.champion, rating=self.rating)
        return Gate(self.challenger, rating=self.challengers_rating)

"""Sharing calls among the models of one game, by weight."""

import hashlib
import math
import random
from collections.abc import Mapping

from tictactoe_runtime import OnnxPolicy


class Split:
    def __init__(self, weights: Mapping[OnnxPolicy, float]) -> None:
        self.weights = dict(sorted(weights.items(), key=lambda item: item[0].name))
        self.heaviest = max(self.weights, key=self.weights.__getitem__)
        self._drawn = [model for model, weight in self.weights.items() if weight]

    def draw(self, seed: int | None) -> OnnxPolicy:
        """By rendezvous hashing, so a seed changes its model only for one whose share has grown."""
        if len(self._drawn) == 1:
            return self.heaviest
        return min(self._drawn, key=lambda m: -math.log(_luck(seed, m.name)) / self.weights[m])


def _luck(seed: int | None, name: str) -> float:
    """Above 0, and at most 1."""
    if seed is None:
        return 1 - random.random()
    digest = hashlib.sha256(f"{seed}/{name}".encode()).digest()
    return (int.from_bytes(digest[:6]) + 1) / 2**48

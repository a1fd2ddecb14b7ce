"""Sharing calls among the models of one game, by weight."""

import hashlib
import math
import random
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from numpy.typing import NDArray

from tictactoe_game import InputError, Position
from tictactoe_runtime import OnnxPolicy
from tictactoe_runtime.history import as_last_moves, suffice

CanTake = Callable[[OnnxPolicy], bool]


class Split:
    """What a name stands for: one model, or those of an alias."""

    def __init__(
        self,
        weights: Mapping[OnnxPolicy, float],
        on_pass_by: Callable[[OnnxPolicy], None] = lambda _: None,
    ) -> None:
        self.weights = dict(sorted(weights.items(), key=lambda item: item[0].name))
        self.heaviest = max(self.weights, key=self.weights.__getitem__)
        self.config, self._on_pass_by = self.heaviest.config, on_pass_by
        self._drawn = [model for model, weight in self.weights.items() if weight]
        self.only = self.heaviest if len(self._drawn) == 1 else None
        self.least_history = min(model.history for model in self._drawn)

    def draw(self, seed: int | None, can_take: CanTake) -> OnnxPolicy:
        """By rendezvous hashing, so a seed changes its model only for one whose share has grown.

        A call passes by a model that cannot take it, unless none can.
        """
        if self.only:
            return self.only
        ranked = sorted(self._drawn, key=lambda m: -math.log(_luck(seed, m.name)) / self.weights[m])
        model = next(filter(can_take, ranked), ranked[0])
        if model is not ranked[0]:
            self._on_pass_by(ranked[0])
        return model

    def for_position(self, position: Position, seed: int | None = None) -> OnnxPolicy:
        """Raise if none of the models can play it."""
        model = self.draw(seed, partial(can_play, position))
        model.require_fit(position)
        return model


def can_play(position: Position, model: OnnxPolicy) -> bool:
    try:
        model.require_fit(position)
    except InputError:
        return False
    return True


def can_play_all(
    boards: NDArray[Any], last_moves: NDArray[Any] | None, are_set_up: bool, model: OnnxPolicy
) -> bool:
    if are_set_up and not model.plays_set_ups:
        return False
    if not model.history:
        return True
    return bool(suffice(boards, as_last_moves(last_moves, len(boards)), model.history).all())


def _luck(seed: int | None, name: str) -> float:
    """Above 0, and at most 1."""
    if seed is None:
        return 1 - random.random()
    digest = hashlib.sha256(f"{seed}/{name}".encode()).digest()
    return (int.from_bytes(digest[:6]) + 1) / 2**48

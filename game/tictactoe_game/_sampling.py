"""From a score for each cell to a ranking, or to chances."""

import math
from collections.abc import Sequence
from random import Random, SystemRandom

from tictactoe_game._errors import InputError
from tictactoe_game._position import Position

_SYSTEM = SystemRandom()


def random_source(position: Position, seed: int | None) -> Random:
    """Return the system's randomness, or a stream fixed by the seed and the position."""
    if seed is None:
        return _SYSTEM
    game = f"{position.config.name}/{position.first_player}"
    return Random(f"{seed}/{game}/{position.x_marks}/{position.o_marks}")


def rank_moves(position: Position, scores: Sequence[float]) -> list[int]:
    """Return the legal moves, best first. Ties go to the lowest cell."""
    return sorted(position.legal_moves, key=scores.__getitem__, reverse=True)


def softmax(scores: Sequence[float], temperature: float = 1.0) -> list[float]:
    """Turn logits into probabilities; -inf gets 0."""
    check_temperature(temperature)
    top = max(scores)
    weights = [math.exp((score - top) / temperature) for score in scores]
    total = sum(weights)
    return [weight / total for weight in weights]


def check_temperature(temperature: float) -> None:
    if not 0 < temperature < math.inf:
        raise InputError(f"temperature must be a finite number above 0, not {temperature}.")

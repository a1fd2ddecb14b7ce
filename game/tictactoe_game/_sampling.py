"""From a score for each cell to a move: at full strength, at a lower level, or by chance."""

import math
from collections.abc import Sequence
from random import Random, SystemRandom

from tictactoe_game._errors import InputError, quote
from tictactoe_game._position import Position

FULL_STRENGTH = 5

# The chance of passing over each candidate in turn. Ranks, unlike a softmax, mean the same for
# every model and engine whatever the scale of its scores, and a slip lands on a next-best move.
_SLIP_CHANCE = {1: 0.7, 2: 0.5, 3: 0.3, 4: 0.12, FULL_STRENGTH: 0.0}

# Scores this close differ only by float32 rounding.
_ROUNDING = 1e-5


def random_source(position: Position, seed: int | None) -> Random:
    """Return the system's randomness, or a stream fixed by the seed and the position."""
    if seed is None:
        return SystemRandom()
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


def check_level(level: int) -> None:
    if level not in _SLIP_CHANCE:
        raise InputError(f"level must be from 1 to {FULL_STRENGTH}, not {quote(level)}.")


def pick_move(
    position: Position, scores: Sequence[float], level: int = FULL_STRENGTH, seed: int | None = None
) -> int:
    """Pick a legal move, given a score for each cell, as a player of `level` would.

    At full strength it is the best move, and a seed only chooses among equals.
    """
    check_level(level)
    position.require_in_progress()
    if level == FULL_STRENGTH and seed is None:
        return max(position.legal_moves, key=scores.__getitem__)

    ranked = rank_moves(position, scores)
    random = random_source(position, seed)
    slip_chance = _SLIP_CHANCE[level]
    if position.play(ranked[0]).winner:
        slip_chance **= 4  # even beginners seldom overlook a win of their own
    candidates = _shuffle_equals(ranked, scores, random)
    return next((move for move in candidates if random.random() >= slip_chance), candidates[0])


def _shuffle_equals(ranked: list[int], scores: Sequence[float], random: Random) -> list[int]:
    tier_score = scores[ranked[0]]
    keys = {}
    for move in ranked:
        if not math.isclose(scores[move], tier_score, rel_tol=_ROUNDING / 10, abs_tol=_ROUNDING):
            tier_score = scores[move]
        keys[move] = (-tier_score, random.random())
    return sorted(ranked, key=keys.__getitem__)

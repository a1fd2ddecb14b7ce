"""Holding an exported model to the network it came from."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tictactoe_policy import TicTacToePolicy
from tictactoe_policy.evaluation import probe_positions
from tictactoe_runtime import OnnxPolicy

Array = NDArray[Any]

_TOLERANCE = 1e-4
_BATCH_SIZES = (1, 7, 256, 8192)


def first_difference(policy: TicTacToePolicy, exported: OnnxPolicy) -> str | None:
    """Say how the two differ: on every position of 3x3, or on a sample of a larger game."""
    views = probe_positions(policy.config)
    is_legal = views == 0
    boards = np.where(views.sum(axis=1, keepdims=True) == 0, views, -views)
    expected = np.where(is_legal, policy.network.score(views), -np.inf)

    for size in _BATCH_SIZES:
        batches = (boards[start : start + size] for start in range(0, len(boards), size))
        scores = np.concatenate([exported.batch_move_scores(batch).values for batch in batches])
        error = np.abs(scores[is_legal] - expected[is_legal]).max()
        if not error <= _TOLERANCE:
            return (
                f"in batches of {size}, scores differ by {error:.2g}, and {_TOLERANCE} is allowed"
            )
        if _worst_regret(expected, scores.argmax(axis=1)) > _TOLERANCE:
            return f"in batches of {size}, it chooses another move"
    return None


def _worst_regret(scores: Array, moves: Array) -> float:
    return float((scores.max(axis=1) - scores[np.arange(len(moves)), moves]).max())

"""The one scale on which both engines value a move, always for the player who makes it.

    WIN - n     a proven win, with n marks on the last board; so sooner is higher
    n - WIN     a proven loss; so later is higher
    LIKELY - n  a win against the moves that a selective search tried
    between     0 for a draw, or an estimate

Counting marks and not plies makes a value the same from whichever root it is reached.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

WIN = 10_000_000
PROVEN = WIN - 500  # no board has that many marks
LIKELY = PROVEN - 100
INFINITY = WIN + 100
MOST_ESTIMATE = LIKELY // 2

OCCUPIED = -INFINITY
"""The value of a cell that is no legal move."""

MOST_TELLING_MARKS = 8
"""Only a line's last marks multiply its worth, or a long one's would pass for a proof."""


def has_one_answer(values: list[int]) -> bool:
    """Whether a move is proven to win, or at most one is left that might not lose."""
    return max(values) > PROVEN or sum(value >= -PROVEN for value in values) <= 1


def estimate_scale(win_length: int) -> int:
    """An estimate over this, through tanh, is on about the scale of a network's value."""
    return 2 * _one_threat(win_length)


def _one_threat(win_length: int) -> int:
    return 1 << 2 * (min(win_length, MOST_TELLING_MARKS) - 1)


def as_scores(values: ArrayLike, win_length: int) -> NDArray[np.float64]:
    """Map values to 1 and -1 where they are proven, and estimates to strictly between."""
    values = np.asarray(values)
    estimates = 0.9 * np.tanh(values / _one_threat(win_length))
    return np.asarray(np.where(abs(values) > PROVEN, np.sign(values), estimates))

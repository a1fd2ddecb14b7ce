"""The one scale on which every search values a move, always for the player who makes it.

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

SCALE = 1 << 15
"""An estimate over this, through tanh, is a network's value: from -1 to 1."""

MOST_SCORE = 0.9
"""An answer gives that value times this, to keep it apart from a proof."""


def as_scores(values: ArrayLike, scale: int = SCALE) -> NDArray[np.float64]:
    """Map values to 1 and -1 where they are proven, and estimates to strictly between."""
    values = np.asarray(values)
    estimates = MOST_SCORE * np.tanh(values / scale)
    return np.asarray(np.where(abs(values) > PROVEN, np.sign(values), estimates))

"""From an engine's estimate to the result that follows it in strong play.

An estimate says how pleasant a position is. A sound defender holds a small advantage, and on a
cramped board all but a large one: a win needs an estimate beyond a margin. The constants are
fitted to games of the guided engine against itself, and `make bench-calibration` checks them.
"""

import math

from tictactoe_game import Position

# The margin, and the spread of the logistic curve about it. The lead that a pattern network's head
# sees is the likelier to be real.
_CRAMPED, _ROOMY, _ROOMY_WITH_A_HEAD = (0.6, 0.1), (0.85, 0.45), (0.57, 0.2)

# For each win length, the smallest side that leaves room to force a win.
_ROOMY_FROM = {1: 3, 2: 3, 3: 4, 4: 6, 5: 11}

_SUREST = 0.998  # only a proof is certain


def expected_result(position: Position, estimate: float, is_by_a_head: bool) -> float:
    """Both are from -1 to 1, for the side to move."""
    config = position.config
    is_roomy = config.board_size >= _ROOMY_FROM.get(config.win_length, math.inf)
    margin, spread = (_ROOMY_WITH_A_HEAD if is_by_a_head else _ROOMY) if is_roomy else _CRAMPED

    def lead(estimate: float) -> float:
        win, loss = (1 / (1 + math.exp((margin - side * estimate) / spread)) for side in (1, -1))
        return win - loss

    return _SUREST * lead(estimate) / lead(1)

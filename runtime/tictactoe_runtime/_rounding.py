"""A board's scores in a batch differ a little from its scores alone. This measures by how much.

A move must not depend on what shared its batch. So where two scores are within that much of each
other, the board is scored again, alone.
"""

import math
from random import Random

import numpy as np

from tictactoe_game import GameConfig, Position
from tictactoe_runtime._batches import Array
from tictactoe_runtime._session import ModelOutputError, Session
from tictactoe_runtime.history import rows_of

_PROBES = 4

# As shares of the largest score. float32 networks stay 30 times below the least; a model that
# quantises each batch to its own range does not.
_LEAST_MARGIN = 5e-6
_SAFETY_FACTOR = 20

# Keeps the margin wider than what `pick_move` takes for a tie.
_LEAST_SCALE = 4.0


def calibrate(session: Session) -> float:
    """Time the model, and return the share of its largest score that a batch may move one by."""
    probes, history = _probes(session.metadata.config), session.metadata.history
    views = np.array([each.movers_view for each in probes], np.float32)
    last_moves = rows_of((each.last_moves for each in probes), history) if history else None

    def score_alone(row: int) -> Array:
        rows = slice(row, row + 1)
        return session.run(views[rows], None if last_moves is None else last_moves[rows])[0]

    seconds = []
    for _ in range(2):  # on the empty board, which it is known to take
        started = session.clock()
        score_alone(0)
        seconds.append(session.clock() - started)
    session.pace.reset(min(seconds))
    try:
        alone = np.concatenate(list(map(score_alone, range(_PROBES))))
        together, _, largest = session.run(views, last_moves)
    except ModelOutputError:  # on these boards only, as it has passed its warm-up
        return math.inf
    shift = float(np.abs(together - alone).max()) / max(_LEAST_SCALE, largest)
    return max(_LEAST_MARGIN, _SAFETY_FACTOR * shift)


def margin_for(rounding: float, largest_score: float) -> float:
    return rounding * max(_LEAST_SCALE, largest_score)


def _probes(config: GameConfig) -> list[Position]:
    """Positions from all through a random game."""
    random, game = Random(0), [Position.empty(config)]
    while not (after := game[-1].play(random.choice(game[-1].legal_moves))).is_over:
        game.append(after)
    return [game[len(game) * part // _PROBES] for part in range(_PROBES)]

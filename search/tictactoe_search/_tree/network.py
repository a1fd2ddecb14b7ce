"""How a model reaches the engine."""

import inspect
from collections.abc import Callable, Sequence

import numpy as np

from tictactoe_game import MAX_LAST_MOVES
from tictactoe_search._kernels.compile import Array

Network = Callable[..., tuple[Array, Array | None]]
"""From `[board, cell]` in the mover's view, to logits and to values from -1 to 1, if it has any.

If it has a parameter `last_moves`, it gets those too: `[board, move]`, oldest first.
"""

Judge = Callable[[Array, Sequence[int]], tuple[Array, Array | None]]
"""A network, for one board and the moves that are known to have led to it."""


def judge_by(network: Network) -> Judge:
    takes_moves = "last_moves" in inspect.signature(network).parameters

    def judge(view: Array, moves: Sequence[int]) -> tuple[Array, Array | None]:
        views = view[None].astype(np.float32)
        if takes_moves:
            return network(views, last_moves=[moves[-MAX_LAST_MOVES:]])
        return network(views)

    return judge

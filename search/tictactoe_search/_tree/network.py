"""How a model reaches the engine."""

import inspect
from collections.abc import Callable, Sequence

import numpy as np

from tictactoe_game import MAX_LAST_MOVES
from tictactoe_search._kernels.compile import Array

Network = Callable[..., tuple[Array, Array | None]]
"""From `[board, cell]` in the mover's view, to logits and to values from -1 to 1, if it has any.

If it has a parameter `last_moves`, it gets those too: `[board, move]`, oldest first. If it has one
named `is_first`, it is told whether the mover began the game.
"""

Judge = Callable[[Array, Sequence[int], bool], tuple[Array, Array | None]]
"""A network, for one board, the moves that are known to have led to it, and `is_first`."""


def judge_by(network: Network) -> Judge:
    parameters = inspect.signature(network).parameters

    def judge(view: Array, moves: Sequence[int], is_first: bool) -> tuple[Array, Array | None]:
        facts = {"last_moves": [moves[-MAX_LAST_MOVES:]], "is_first": is_first}
        wanted = {name: fact for name, fact in facts.items() if name in parameters}
        return network(view[None].astype(np.float32), **wanted)

    return judge

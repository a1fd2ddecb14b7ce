"""The guided engine's choice of a move beyond 8x8, where alpha-beta decides.

There a network is so slow that its tree overlooks attacks which alpha-beta sees in the same time.
So its pattern network leads the search; or if it has none, a small tree advises.
"""

import math
import time

from tictactoe_game import Position
from tictactoe_search._bounded import BoundedSearch
from tictactoe_search._guided import GuidedSearch, Network
from tictactoe_search._limits import Limits, StopFlag
from tictactoe_search._patterns import Patterns
from tictactoe_search._root import BEST_MOVES_ONLY
from tictactoe_search._values import PROVEN, has_one_answer

_FIRST_SHARE = 0.1  # more costs alpha-beta more than the better advice is worth
_NODES_A_VISIT = 1500
_GLANCE_NODES = 2000


def search_by_patterns(
    position: Position, limits: Limits, stop: StopFlag, patterns: Patterns
) -> BoundedSearch:
    """A glance at full width comes first, for the soonest win or the only defence."""
    started = time.monotonic()
    glance = BoundedSearch(position, _first_share(limits, _GLANCE_NODES), stop, BEST_MOVES_ONLY)
    if has_one_answer(glance.values):
        return glance
    rest = _rest_of(limits, started)
    search = BoundedSearch(position, rest, stop, BEST_MOVES_ONLY, patterns=patterns)
    for move, value in enumerate(glance.values):
        if value < -PROVEN:  # the search may have passed over it
            search.values[move] = value
    return search if search.depth else glance


def advised_search(
    position: Position, limits: Limits, stop: StopFlag, network: Network
) -> GuidedSearch | BoundedSearch:
    started, share = time.monotonic(), _first_share(limits, limits.max_nodes)
    tree = GuidedSearch(position, share, stop, BEST_MOVES_ONLY, network)
    if has_one_answer(tree.values):
        return tree
    rest = _rest_of(limits, started)
    search = BoundedSearch(position, rest, stop, BEST_MOVES_ONLY, advise=tree.advise)
    return search if search.depth or not tree.is_guided else tree


def _first_share(limits: Limits, max_nodes: int | None) -> Limits:
    ms = limits._shortest_ms
    return Limits(max_nodes=max_nodes, max_time_ms=ms and math.ceil(ms * _FIRST_SHARE))


def _rest_of(limits: Limits, started: float) -> Limits:
    return Limits(
        max_nodes=limits.max_nodes and limits.max_nodes * _NODES_A_VISIT,
        max_time_ms=limits._ms_left_since(started),
    )

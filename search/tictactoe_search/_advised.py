"""The guided engine's choice of a move beyond 8x8: a tree advises, and alpha-beta decides.

There a network is so slow that its tree overlooks attacks which alpha-beta sees in the same time.
"""

import math
import time

from tictactoe_game import Position
from tictactoe_search._bounded import BoundedSearch
from tictactoe_search._guided import GuidedSearch, Network
from tictactoe_search._limits import Limits, StopFlag
from tictactoe_search._patterns import Patterns
from tictactoe_search._root import BEST_MOVES_ONLY

_TREE_SHARE = 0.1  # more costs alpha-beta more than the better advice is worth
_NODES_A_VISIT = 1500


def advised_search(
    position: Position, limits: Limits, stop: StopFlag, network: Network, patterns: Patterns | None
) -> GuidedSearch | BoundedSearch:
    started, ms = time.monotonic(), limits._shortest_ms
    share = Limits(max_nodes=limits.max_nodes, max_time_ms=ms and math.ceil(ms * _TREE_SHARE))
    tree = GuidedSearch(position, share, stop, BEST_MOVES_ONLY, network)
    if tree.has_one_answer:
        return tree
    rest = Limits(
        max_nodes=limits.max_nodes and limits.max_nodes * _NODES_A_VISIT,
        max_time_ms=limits._ms_left_since(started),
    )
    search = BoundedSearch(
        position, rest, stop, BEST_MOVES_ONLY, advise=tree.advise, patterns=patterns
    )
    return search if search.depth or not tree.is_guided else tree

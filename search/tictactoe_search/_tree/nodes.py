"""The nodes of the tree, and how a node's value and proof follow from its children's.

A node's values are for the side to move there. A value is the mean of the network's own and of
the children's, by visits. Moves that are proven to lose count for neither value nor visits: nobody
would play them, and a threat would draw hundreds of visits just by refuting them.
"""

import numpy as np

from tictactoe_search._kernels.compile import Array, Record, int64, kernel, layout
from tictactoe_search._values import PROVEN

ROOT, NONE = 0, -1

UNPROVEN = 1
"""Any other `proof` is a value on the engines' common scale, with 0 for a draw."""

NODE = layout(
    *((name, np.int32) for name in ("parent", "first_child", "sibling", "visits", "proof")),
    ("row", np.int32),  # of its priors, which transpositions share
    ("move", np.int16),
    ("untried_move", np.int16),  # the likeliest that has no node yet
    *((name, np.float32) for name in ("prior", "own_value", "value")),
)

LEFT_OUT = -1.0
"""The prior of a cell that is taken, is known to lose, or is no better than a pass."""

_EXPLORATION = 1.4
_FIRST_PLAY_REDUCTION = 0.3


@kernel
def add_node(nodes: Array, index: int, parent: int, move: int, prior: float) -> None:
    node = nodes[index]
    node.parent, node.move, node.prior, node.proof = parent, move, prior, UNPROVEN
    node.first_child = node.sibling = node.row = node.untried_move = NONE
    node.visits = node.value = node.own_value = 0
    if parent != NONE:
        node.sibling, nodes[parent].first_child = nodes[parent].first_child, index


@kernel
def next_untried(priors: Array, last: int) -> int:
    """The move that follows `last` by falling prior, and then by cell."""
    ceiling, best = priors[last] if last != NONE else np.float32(2), NONE
    for cell in range(len(priors)):
        prior = priors[cell]
        is_later = prior < ceiling or (prior == ceiling and cell > last)
        if is_later and prior > (priors[best] if best != NONE else LEFT_OUT):
            best = cell
    return best


@kernel
def select(nodes: Array, priors: Array, node: Record, skips_draws: bool) -> int:
    """The child with the highest PUCT score, or `NONE` for the untried move."""
    scale = _EXPLORATION * np.sqrt(node.visits)
    best, best_score, tried_share = NONE, -np.inf, 0.0
    index = int64(node.first_child)
    while index != NONE:
        child = nodes[index]
        tried_share += child.prior
        if child.proof == UNPROVEN or (child.proof == 0 and not skips_draws):
            score = scale * child.prior / (1 + child.visits) - child.value
            if score > best_score:
                best, best_score = index, score
        index = int64(child.sibling)
    if node.untried_move == NONE:
        return best
    guess = node.value - _FIRST_PLAY_REDUCTION * np.sqrt(tried_share)
    return best if best_score >= guess + scale * priors[node.row, node.untried_move] else NONE


@kernel
def settle(node: Record, proof: int) -> None:
    node.proof, node.value = proof, np.sign(proof)


@kernel
def update(nodes: Array, node: Record, fallback: int) -> bool:
    """Work out a node's value and visits anew, and return whether any move is still unproven.

    `fallback` is the proven value of the moves that it leaves out.
    """
    best_proof, is_open = fallback, node.untried_move != NONE
    weight = 1.0 if node.row != NONE else 1e-9
    total = weight * node.own_value
    index = int64(node.first_child)
    while index != NONE:
        child = nodes[index]
        if child.proof == UNPROVEN:
            is_open = True
        else:
            best_proof = max(best_proof, -int64(child.proof))
        if child.proof < PROVEN:
            total, weight = total - child.visits * child.value, weight + child.visits
        index = int64(child.sibling)
    node.visits, node.value = weight, max(total / weight, -1 if best_proof < 0 else 0)
    if best_proof > PROVEN or not is_open:
        settle(node, best_proof)
    return bool(is_open)

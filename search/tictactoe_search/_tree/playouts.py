"""Playouts: down the tree by PUCT, a try for a proof, and back up.

The network is not compiled code. So `grow` returns at each position that needs it, and its next
call begins with the network's answer.
"""

import numpy as np

from tictactoe_search._board.lines import CELLS
from tictactoe_search._board.moves import find_fives, list_defences, list_moves
from tictactoe_search._board.rule import can_win
from tictactoe_search._board.state import make, unmake
from tictactoe_search._evaluation.evaluator import evaluate
from tictactoe_search._kernels.compile import Array, Record, entry_point, int64, kernel, layout
from tictactoe_search._limits import is_spent
from tictactoe_search._table import EXACT, probe, store
from tictactoe_search._threats.draws import every_move_draws
from tictactoe_search._threats.vct import find_vct
from tictactoe_search._tree.nodes import (
    LEFT_OUT,
    NONE,
    ROOT,
    UNPROVEN,
    add_node,
    next_untried,
    select,
    settle,
    update,
)
from tictactoe_search._values import PROVEN, SCALE, WIN

TREE = layout(
    ("inputs", np.float32, CELLS),  # the position for the network
    ("logits", np.float32, CELLS),
    ("value", np.float64),  # NaN from a network that has none
    ("is_root_move", np.uint8, CELLS),
    integers="max_visits max_depth lines node_count row_count visits leaf depth",
)

# The threat search at each new position. It takes about a third as long as a bundled network.
_THREAT_DEPTH, _THREAT_NODES = 3, 200

_PRIOR_TEMPERATURE = 1.2

# The part of the root's priors that several lines share alike, so that each gets a search.
_SHARE_OF_THE_LINES = 0.5


@entry_point
def grow(
    tree: Record,
    board: Record,
    evaluator: Record,
    nodes: Array,
    priors: Array,
    seen: Array,
    proofs: Array,
    budget: Record,
) -> bool:
    """Return whether `tree.inputs` now holds a position for the network; if not, it has done.

    `seen` finds the node that first met a position.
    """
    is_open = True
    if tree.leaf == NONE:
        add_node(nodes, ROOT, NONE, NONE, 1.0)
    else:
        if np.isnan(tree.value):
            tree.value = np.tanh(evaluate(evaluator, board, tree.depth & 1) / SCALE)
        _expand(tree, board, nodes, priors)
        store(seen, board, tree.depth & 1, 0, tree.leaf, EXACT, NONE)
        is_open = _back_up(tree, board, nodes)
    while (
        is_open
        and tree.visits < tree.max_visits
        and tree.row_count < len(priors)
        and tree.node_count + board.cell_count < len(nodes)
        and not is_spent(budget)
    ):
        if _descend(tree, board, nodes, priors) and (
            tree.leaf == ROOT or not _is_known(tree, board, nodes, priors, seen, proofs, budget)
        ):
            mover = 1 + (tree.depth & 1)
            for cell in range(board.cell_count):
                tree.inputs[cell] = (board.cells[cell] == mover) - (board.cells[cell] == 3 - mover)
            return True
        is_open = _back_up(tree, board, nodes)
    return False


@kernel
def _descend(tree: Record, board: Record, nodes: Array, priors: Array) -> bool:
    """Play down to a leaf, and return whether it is new."""
    tree.leaf = ROOT
    while nodes[ROOT].visits:
        node = nodes[tree.leaf]
        if _is_final(tree, node):
            tree.visits += 1
            return False
        child = select(nodes, priors, node, tree.leaf == ROOT and tree.lines > 1)
        if child == NONE:
            move = int64(node.untried_move)
            node.untried_move = next_untried(priors[node.row], move)
            _step_to_a_new_node(tree, board, nodes, move, np.float64(priors[node.row, move]))
            break
        make(board, tree.depth & 1, int64(nodes[child].move))
        tree.leaf, tree.depth = child, tree.depth + 1
    return True


@kernel
def _is_final(tree: Record, node: Record) -> bool:
    is_at_horizon = tree.depth >= tree.max_depth and node.visits > 0
    return bool(node.parent != NONE and (node.proof != UNPROVEN or is_at_horizon))


@kernel
def _step_to_a_new_node(tree: Record, board: Record, nodes: Array, move: int, prior: float) -> None:
    add_node(nodes, tree.node_count, tree.leaf, move, prior)
    make(board, tree.depth & 1, move)
    tree.leaf, tree.depth, tree.node_count = tree.node_count, tree.depth + 1, tree.node_count + 1


@kernel
def _is_known(
    tree: Record,
    board: Record,
    nodes: Array,
    priors: Array,
    seen: Array,
    proofs: Array,
    budget: Record,
) -> bool:
    """Follow forced blocks from a new node, and try to value the last without the network."""
    while not can_win(board, tree.depth & 1) and can_win(board, ~tree.depth & 1):
        losses, block = find_fives(board, ~tree.depth & 1)
        if losses > 1:
            settle(nodes[tree.leaf], (board.marks + 2) - WIN)
            return True
        _step_to_a_new_node(tree, board, nodes, block, 1.0)

    side, node = tree.depth & 1, nodes[tree.leaf]
    slot = probe(seen, board, side)
    if slot >= 0:
        twin = nodes[seen[slot].value]
        node.row, node.proof = twin.row, twin.proof
        node.own_value = node.value = twin.value
        node.untried_move = next_untried(priors[node.row], NONE)
        return True
    win = find_vct(board, proofs, budget, side, _THREAT_DEPTH, _THREAT_NODES)
    if win or every_move_draws(board):
        settle(node, win)
    return bool(node.proof != UNPROVEN)


@kernel
def _expand(tree: Record, board: Record, nodes: Array, priors: Array) -> None:
    """Give the leaf its value, and a prior for each move that could matter."""
    node, side, row = nodes[tree.leaf], tree.depth & 1, priors[tree.row_count]
    for cell in range(board.cell_count):
        row[cell] = 0 if tree.leaf == ROOT and tree.is_root_move[cell] else LEFT_OUT
    if tree.leaf != ROOT:
        for index in range(list_moves(board, side, list_defences(board, side), False)):
            row[board.moves[board.marks, index]] = 0
    _fill_with_priors(row, tree.logits)
    if tree.leaf == ROOT and tree.lines > 1:
        _share_among_lines(row, tree.lines)
    node.row, node.untried_move = tree.row_count, next_untried(row, NONE)
    node.own_value = node.value = tree.value
    tree.row_count, tree.visits = tree.row_count + 1, tree.visits + 1


@kernel
def _fill_with_priors(row: Array, logits: Array) -> None:
    top, total = -np.inf, 0.0
    for cell in range(len(row)):
        top = top if row[cell] == LEFT_OUT else max(top, logits[cell])
    for cell in range(len(row)):
        if row[cell] != LEFT_OUT:
            row[cell] = np.exp((logits[cell] - top) / _PRIOR_TEMPERATURE)
            total += row[cell]
    for cell in range(len(row)):
        row[cell] = LEFT_OUT if row[cell] == LEFT_OUT else row[cell] / total


@kernel
def _share_among_lines(row: Array, lines: int) -> None:
    move = next_untried(row, NONE)
    for _ in range(lines):
        if move != NONE:
            later = next_untried(row, move)
            row[move], move = row[move] + _SHARE_OF_THE_LINES / lines, later


@kernel
def _back_up(tree: Record, board: Record, nodes: Array) -> bool:
    """Return to the root, and say whether there is more to find out."""
    is_open = True
    while tree.leaf != NONE:
        node = nodes[tree.leaf]
        if _is_final(tree, node):
            node.visits += 1
        else:
            # The moves that it leaves out let a double four stand, or are no better than others.
            is_open = update(nodes, node, (board.marks + 4) - WIN)
        if tree.leaf != ROOT:
            tree.depth -= 1
            unmake(board)
        tree.leaf = node.parent
    return bool(is_open and (tree.lines > 1 or nodes[ROOT].proof < PROVEN))

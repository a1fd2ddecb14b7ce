"""Playouts of a guided search: down the tree by PUCT, a try for a proof, and back up.

The network is not compiled code. So `grow` returns at each position that needs it, and its next
call begins with the network's answer.
"""

import numpy as np

from tictactoe_game import BOARD_SIZES
from tictactoe_search._board import every_move_draws, place, take_back
from tictactoe_search._compile import Array, Record, int64, kernel
from tictactoe_search._estimate import estimate
from tictactoe_search._limits import is_stopped
from tictactoe_search._moves import list_defences, order_moves, winning_cells
from tictactoe_search._table import EXACT, holds, look_up, remember
from tictactoe_search._threats import threat_win
from tictactoe_search._tree import (
    NO_MOVE,
    NONE,
    ROOT,
    UNPROVEN,
    add_node,
    next_untried,
    select,
    settle,
    update,
)
from tictactoe_search._values import PROVEN, WIN

GROWTH = np.dtype(
    [
        *((name, np.int64) for name in ("max_visits", "max_depth", "judges_every_move")),
        ("estimate_scale", np.float64),
        *((name, np.int64) for name in ("node_count", "row_count", "visits", "leaf", "depth")),
        ("is_root_move", np.uint8, BOARD_SIZES[-1] ** 2),
    ],
    align=True,
)

# The threat search at each new position. It takes about a third as long as a bundled network.
_THREAT_DEPTH, _THREAT_NODES = 3, 200

_PRIOR_TEMPERATURE = 1.2

# Where every move is to be judged, one visit in this many goes to the root's next untried move.
_VISITS_PER_SURVEY = 4


@kernel
def grow(
    growth: Record,
    work: Record,
    nodes: Array,
    priors: Array,
    seen: Array,
    proofs: Array,
    stop: Array,
    board: Array,
    logits: Array,
    value: float,
) -> bool:
    """Return whether `board` now holds a position for the network; if not, the search is over.

    `value` is NaN from a network that has none. `seen` finds the node that first met a position.
    """
    if growth.leaf != NONE:
        _expand(growth, work, nodes, priors, logits, value)
        side = growth.depth & 1
        remember(seen, work.keys[side], work.keys[1 - side], 0, growth.leaf, EXACT, NONE)
        if not _back_up(growth, work, nodes):
            return False
    while (
        growth.visits < growth.max_visits
        and growth.row_count < len(priors)
        and growth.node_count + work.cell_count < len(nodes)
        and not is_stopped(stop)
    ):
        if _descend(growth, work, nodes, priors, seen, proofs, stop):
            mover = 1 + (growth.depth & 1)
            for cell in range(work.cell_count):
                board[0, cell] = (work.taken[cell] == mover) - (work.taken[cell] == 3 - mover)
            return True
        if not _back_up(growth, work, nodes):
            break
    return False


@kernel
def _descend(
    growth: Record,
    work: Record,
    nodes: Array,
    priors: Array,
    seen: Array,
    proofs: Array,
    stop: Array,
) -> bool:
    """Play down to a leaf, and return whether it needs the network."""
    growth.leaf = ROOT
    if not nodes[ROOT].visits:
        return True
    while True:
        node, index = nodes[growth.leaf], int64(growth.leaf)
        if _is_final(growth, node):
            growth.visits += 1
            return False
        surveys = index == ROOT and growth.judges_every_move
        child = select(nodes, priors, node, surveys)
        if surveys and node.untried_move != NONE and node.visits % _VISITS_PER_SURVEY == 0:
            child = NONE
        if child == NONE:
            move = int64(node.untried_move)
            node.untried_move = next_untried(priors[node.row], move)
            _step_to_a_new_node(growth, work, nodes, move, np.float64(priors[node.row, move]))
            return not _is_known(growth, work, nodes, priors, seen, proofs, stop)
        place(work, growth.depth & 1, int64(nodes[child].move), True)
        growth.leaf, growth.depth = child, growth.depth + 1


@kernel
def _is_final(growth: Record, node: Record) -> bool:
    is_at_horizon = growth.depth >= growth.max_depth and node.visits > 0
    return bool(node.parent != NONE and (node.proof != UNPROVEN or is_at_horizon))


@kernel
def _step_to_a_new_node(
    growth: Record, work: Record, nodes: Array, move: int, prior: float
) -> None:
    add_node(nodes, growth.node_count, growth.leaf, move, prior)
    place(work, growth.depth & 1, move, True)
    growth.leaf, growth.depth = growth.node_count, growth.depth + 1
    growth.node_count += 1


@kernel
def _is_known(
    growth: Record,
    work: Record,
    nodes: Array,
    priors: Array,
    seen: Array,
    proofs: Array,
    stop: Array,
) -> bool:
    """Follow forced blocks from a new node, and try to value the last without the network."""
    while True:
        side, node = growth.depth & 1, nodes[growth.leaf]
        losses, block = winning_cells(work, 1 - side)
        if winning_cells(work, side)[0]:
            settle(node, WIN - (work.marks + 1))
        elif losses > 1:
            settle(node, (work.marks + 2) - WIN)
        elif losses:
            _step_to_a_new_node(growth, work, nodes, block, 1.0)
            continue
        elif every_move_draws(work):
            settle(node, 0)
        else:
            break
        return True

    entry = look_up(seen, work.keys[side], work.keys[1 - side])
    if holds(entry, work.keys[side], work.keys[1 - side]):
        twin = nodes[entry.value]
        node.row, node.proof = twin.row, twin.proof
        node.own_value = node.value = twin.value
        node.untried_move = next_untried(priors[node.row], NONE)
        return True
    win = threat_win(work, proofs, stop, side, _THREAT_DEPTH, _THREAT_NODES)
    if win:
        settle(node, win)
    return win != 0


@kernel
def _expand(
    growth: Record, work: Record, nodes: Array, priors: Array, logits: Array, value: float
) -> None:
    """Give the leaf its value, and a prior for each move that could matter."""
    node, side, row = nodes[growth.leaf], growth.depth & 1, priors[growth.row_count]
    order_moves(work, side, list_defences(work, side), NONE)
    wanted, top, total = work.order[work.marks], -np.inf, 0.0
    for cell in range(work.cell_count):
        wanted[cell] = growth.is_root_move[cell] if growth.leaf == ROOT else wanted[cell]
        top = max(top, logits[0, cell]) if wanted[cell] else top
    for cell in range(work.cell_count):
        row[cell] = np.exp((logits[0, cell] - top) / _PRIOR_TEMPERATURE) if wanted[cell] else 0
        total += row[cell]
    for cell in range(work.cell_count):
        row[cell] = row[cell] / total if wanted[cell] else NO_MOVE

    if np.isnan(value):
        value = np.tanh(estimate(work, side) / growth.estimate_scale)
    node.row, node.untried_move = growth.row_count, next_untried(row, NONE)
    node.own_value = node.value = value
    growth.row_count += 1
    growth.visits += 1


@kernel
def _back_up(growth: Record, work: Record, nodes: Array) -> bool:
    """Return to the root, and say whether there is more to find out."""
    is_open = True
    while growth.leaf != NONE:
        node = nodes[growth.leaf]
        if _is_final(growth, node):
            node.visits += 1
        else:
            # The moves that it leaves out let a double threat stand, or are no better than others.
            is_open = update(nodes, node, (work.marks + 4) - WIN)
        if growth.leaf != ROOT:
            growth.depth -= 1
            take_back(work, growth.depth & 1, int64(node.move), True)
        growth.leaf = node.parent
    return bool(is_open and (growth.judges_every_move or nodes[ROOT].proof < PROVEN))


@kernel
def leave_hints(work: Record, table: Array, nodes: Array, index: int, side: int) -> None:
    """Note in an alpha-beta's table the most visited move of each position from this one down."""
    child, best = int64(nodes[index].first_child), NONE
    while child != NONE:
        move = int64(nodes[child].move)
        place(work, side, move, False)
        leave_hints(work, table, nodes, child, 1 - side)
        take_back(work, side, move, False)
        if nodes[child].proof < PROVEN and (
            best == NONE or nodes[child].visits > nodes[best].visits
        ):
            best = child
        child = int64(nodes[child].sibling)
    if best != NONE:
        own, other = work.keys[side], work.keys[1 - side]
        remember(table, own, other, 0, 0, EXACT, int64(nodes[best].move))

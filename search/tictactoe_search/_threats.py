"""Threat-space search: deep proofs at a small cost.

The attacker tries only a few moves, each of which threatens a forcing win; the defender tries
them all. So what it finds is proven, though it may miss a win, or a sooner one.
"""

from tictactoe_search._board import place, take_back, weigh
from tictactoe_search._compile import Array, Record, int64, kernel
from tictactoe_search._forcing import forcing_win, must_stop
from tictactoe_search._moves import list_defences, next_move, order_moves, winning_cells
from tictactoe_search._root import begin_round, next_root_move
from tictactoe_search._table import AT_LEAST, AT_MOST, holds, look_up, remember
from tictactoe_search._values import PROVEN, WIN

_ATTACKS_TRIED = 7


@kernel
def prove_moves(
    work: Record, table: Array, stop: Array, depth: int, breadth: int, nodes: int
) -> None:
    """Within `nodes`, seek proofs of up to `depth` threats for the `breadth` best moves."""
    max_nodes = work.max_nodes
    work.max_nodes = min(max_nodes, work.nodes + nodes)
    us, them = 0, 1
    can_win = _prove_each(work, table, stop, us, depth - 1, breadth)
    # A mark never hurts its owner: if even passing holds, so does every move.
    if not can_win and _attack(work, table, stop, them, them, depth, -1):
        _prove_each(work, table, stop, them, depth, breadth)
    work.max_nodes = max_nodes


@kernel
def threat_win(work: Record, table: Array, stop: Array, side: int, depth: int, nodes: int) -> int:
    """The value of a win for the mover by up to `depth` threats, if `nodes` prove one; or 0."""
    work.max_nodes, value = work.nodes + nodes, 0
    for threats in range(1, depth + 1):
        value = value or _attack(work, table, stop, side, side, threats, -1)
    return value


@kernel
def _prove_each(
    work: Record, table: Array, stop: Array, attacker: int, depth: int, breadth: int
) -> bool:
    """Return whether some move is proven to win."""
    begin_round(work)
    can_win = False
    for _ in range(breadth):
        move = next_root_move(work)
        if move < 0:
            break
        work.trial_values[move] = 0
        if abs(work.values[move]) < PROVEN and not must_stop(work, stop):
            place(work, 0, move, False)
            value = _attack(work, table, stop, attacker, 1, depth, move)
            take_back(work, 0, move, False)
            work.values[move] = (-value if attacker else value) or work.values[move]
        can_win |= work.values[move] > PROVEN
    return can_win


@kernel
def _attack(  # noqa: C901 (both sides in one function, as numba has no mutual recursion)
    work: Record, table: Array, stop: Array, attacker: int, side: int, depth: int, last: int
) -> int:
    """The value of a proven win for the attacker, or 0.

    Most moves are no threat, so the `last` is weighed only once it is worth going on from.
    """
    work.nodes += 1
    marks, attacking = int64(work.marks), side == attacker
    if winning_cells(work, side)[0]:
        return (WIN - (marks + 1)) * attacking
    losses, move = winning_cells(work, 1 - side)
    if losses > 1:
        return (WIN - (marks + 2)) * (not attacking)
    if must_stop(work, stop):
        return 0

    own, other, value = work.keys[side], work.keys[1 - side], 0
    if not losses:
        value = forcing_win(work, table, stop, attacker)  # for the defender, this is after a pass
        if attacking == (value != 0) or (attacking and depth == 0):
            return value
        entry = look_up(table, own, other)
        if (
            attacking
            and holds(entry, own, other)
            and (entry.bound == AT_LEAST or entry.depth >= depth)
        ):
            return int64(entry.value)
        value -= not attacking  # a real move would add a mark

    if last >= 0:
        weigh(work, 1 - side, last, 1)
    if losses:
        place(work, side, move, False)
        value = _attack(work, table, stop, attacker, 1 - side, depth, move)
        take_back(work, side, move, False)
    else:
        order_moves(work, side, list_defences(work, side), -1)
        for _ in range(_ATTACKS_TRIED if attacking else work.cell_count):
            move = next_move(work)[0]
            if move < 0:
                break
            place(work, side, move, False)
            found = _attack(work, table, stop, attacker, 1 - side, depth - attacking, move)
            take_back(work, side, move, False)
            value = found if attacking else min(value, found)
            if attacking == (found != 0):  # one attack that works, or one defence that holds
                work.killers[marks] = move
                break
        if attacking and (value or not must_stop(work, stop)):
            bound, move = (AT_LEAST, move) if value else (AT_MOST, -1)
            remember(table, own, other, depth, value, bound, move)
    if last >= 0:
        weigh(work, 1 - side, last, -1)
    return value

"""Threat-space search: deep proofs at a small cost, for labelling training positions.

The attacker tries only a few moves, each of which threatens a forcing win; the defender tries
them all. So what it finds is proven, though it may miss a win, or a sooner one.
"""

from tictactoe_search._alpha_beta import forcing_win, most_promising, must_stop
from tictactoe_search._compile import Array, Record, count_bits, kernel
from tictactoe_search._lines import measure_gains, survey
from tictactoe_search._table import AT_LEAST, AT_MOST, holds, look_up, remember
from tictactoe_search._values import PROVEN, WIN

_ATTACKS_TRIED = 7


@kernel
def prove_moves(work: Record, table: Array, stop: Array, own: int, other: int, depth: int) -> None:
    """Replace the estimates in `work.values` by proofs of up to `depth` further threats."""
    # Literals would each get a copy of the recursion, and numba's cache crashes on such copies.
    attack, defence = depth > 0, depth <= 0
    can_win = False
    for cell in range(work.cell_count):
        if abs(work.values[cell]) < PROVEN:
            value = _attack(work, table, stop, defence, other, own | 1 << cell, depth - 1)
            work.values[cell] = value or work.values[cell]
        can_win |= work.values[cell] > PROVEN

    # A mark never hurts its owner: if even passing holds, so does every move.
    if not can_win and _attack(work, table, stop, attack, other, own, depth):
        for cell in range(work.cell_count):
            if abs(work.values[cell]) < PROVEN:
                value = _attack(work, table, stop, attack, other, own | 1 << cell, depth)
                work.values[cell] = -value or work.values[cell]


@kernel
def _attack(  # noqa: C901 (both sides in one function, as numba has no mutual recursion)
    work: Record, table: Array, stop: Array, attacking: bool, own: int, other: int, depth: int
) -> int:
    """The value of a proven win for the attacker, or 0. `attacking`: it is the attacker's move."""
    work.nodes += 1
    marks = count_bits(own | other)
    _, wins, losses, threats, moves = survey(work, own, other)
    if wins or count_bits(losses) > 1:
        return (WIN - marks - (1 if wins else 2)) * (attacking == (wins != 0))
    if losses:
        return _attack(work, table, stop, not attacking, other, own | losses, depth)
    if not moves or must_stop(work, stop):
        return 0

    if attacking:
        value = forcing_win(work, table, stop, own, other, threats, threats)
        entry = look_up(table, own, other)
        if value or depth == 0:
            return value
        if holds(entry, own, other) and (entry.bound == AT_LEAST or entry.depth >= depth):
            return int(entry.value)
    else:
        value = _forcing_win_after_a_pass(work, table, stop, own, other)
        if not value:
            return 0

    measure_gains(work, own, other)
    for _ in range(min(count_bits(moves), _ATTACKS_TRIED if attacking else 64)):
        move = most_promising(work, marks, moves, -1)
        moves ^= 1 << move
        found = _attack(work, table, stop, not attacking, other, own | 1 << move, depth - attacking)
        value = found if attacking else min(value, found)
        if attacking == (found != 0):  # one attack that works, or one defence that holds
            work.killers[marks] = move
            break
    if attacking:
        remember(table, own, other, depth, value, AT_LEAST if value else AT_MOST, -1)
    return value


@kernel
def _forcing_win_after_a_pass(work: Record, table: Array, stop: Array, own: int, other: int) -> int:
    threats = survey(work, other, own)[3]
    value = forcing_win(work, table, stop, other, own, threats, threats)
    return value - 1 if value else 0  # a real move would add a mark

"""Which moves matter: wins, threats, defences, and the order in which to try the rest.

A threat is a move after which its side could win at once. A double threat has two such wins.
"""

import numpy as np

from tictactoe_search._compile import Record, int64, kernel
from tictactoe_search._lanes import Lanes
from tictactoe_search._patterns import list_near_cells, logit_at, policy_weights

# `work.threats[level, index]` holds a threat's cell, its reply, and its second reply or one of:
NO_SECOND, MANY = -1, -2

UNTHREATENED = -1

# A move's place in `work.order`, from the lowest bit: its cell, whether it is a threat, its gain,
# and whether it is the killer or the table's move. 0 is no move.
_CELL_MASK = 511
_THREAT = 1 << 9
_GAIN_SHIFT, _MOST_GAIN = 10, (1 << 19) - 1
_KILLER, _HINT = 1 << 29, 1 << 30

LOGIT = 64
"""The gain that stands for one unit of a pattern network's logit."""


@kernel
def _next_empty(work: Record, line: int, after: int) -> int:
    cell = int64(work.line_starts[line]) if after < 0 else after + work.line_steps[line]
    while work.taken[cell]:
        cell += work.line_steps[line]
    return int64(cell)


@kernel
def _lacks(work: Record, side: int, line: int, missing: int) -> bool:
    is_open = work.counts[1 - side, line] == 0
    return bool(is_open & (work.counts[side, line] + missing == work.win_length))


@kernel
def winning_cells(work: Record, side: int) -> tuple[int, int]:
    """Return 0, 1, or 2 for more, and one of the cells that would complete a line."""
    first = -1
    for index in range(work.ripe_count[side]):
        line = work.ripe_lines[side, index]
        if _lacks(work, side, line, 1):
            cell = _next_empty(work, line, -1)
            if first not in (-1, cell):
                return 2, first
            first = cell
    return int64(first >= 0), first


@kernel
def wins_at(work: Record, side: int, cell: int) -> bool:
    wins = False
    for index in range(work.degrees[cell]):
        wins |= _lacks(work, side, work.lines_at[cell, index], 1)
    return wins


@kernel
def list_threats(work: Record, side: int) -> int:
    """Fill this level's `threats`, and return how many there are."""
    threats, count = work.threats[work.marks], 0
    for index in range(work.ripe_count[side]):
        line = work.ripe_lines[side, index]
        if not _lacks(work, side, line, 2):
            continue
        one = _next_empty(work, line, -1)
        other = _next_empty(work, line, one)
        for cell, reply in ((one, other), (other, one)):
            slot = work.slots[cell]  # never cleared, so it counts only if it leads back
            if slot >= count or threats[slot, 0] != cell:
                work.slots[cell] = count
                threats[count, 0], threats[count, 1], threats[count, 2] = cell, reply, NO_SECOND
                count += 1
            elif reply != threats[slot, 1] and reply != threats[slot, 2]:
                threats[slot, 2] = reply if threats[slot, 2] == NO_SECOND else MANY
    return count


@kernel
def list_defences(work: Record, side: int) -> int:
    """Fill `defences` with the cells that stop all the other's double threats, and count them.

    Any other move, but a threat, loses in four plies. With no double threat: `UNTHREATENED`.
    """
    threats, count = work.threats[work.marks], UNTHREATENED
    for index in range(list_threats(work, 1 - side)):
        if threats[index, 2] == NO_SECOND:
            continue
        stoppers = 1 if threats[index, 2] == MANY else 3
        if count == UNTHREATENED:
            count = stoppers
            for slot in range(stoppers):
                work.defences[slot] = threats[index, slot]
        kept = 0
        for slot in range(count):
            for stopper in range(stoppers):
                if work.defences[slot] == threats[index, stopper]:
                    work.defences[kept] = work.defences[slot]
                    kept += 1
        count = kept
    return count


@kernel
def order_moves(work: Record, side: int, defences: int, hint: int) -> None:
    """Fill this level's `order`: with the threats, and the `defences` or else every live cell."""
    order = work.order[work.marks]
    for cell in range(np.uint64(work.cell_count)):
        gain = _promise(work, side, cell)
        is_wanted = (gain > 0) & (work.taken[cell] == 0) & (defences == UNTHREATENED)
        order[cell] = (gain << _GAIN_SHIFT | _CELL_MASK - int64(cell)) * is_wanted
    for index in range(defences):
        order[work.defences[index]] = _place_of(work, side, work.defences[index])
    for index in range(list_threats(work, side)):
        cell = int64(work.threats[work.marks, index, 0])
        order[cell] = _place_of(work, side, cell) | _THREAT
    for cell, bonus in ((work.killers[work.marks], _KILLER), (hint, _HINT)):
        if cell >= 0 and order[cell]:
            order[cell] |= bonus


@kernel
def order_by_patterns(work: Record, side: int, defences: int, hint: int) -> int:
    """Like `order_moves`, by the pattern network's logits. Return the highest gain."""
    order, weights = work.order[work.marks], policy_weights(work, side)
    for cell in range(np.uint64(work.cell_count)):  # far cells come last, as logits are costly
        is_wanted = (work.taken[cell] == 0) & (defences == UNTHREATENED)
        order[cell] = (1 << _GAIN_SHIFT | _CELL_MASK - int64(cell)) * is_wanted
    if defences == UNTHREATENED:
        for near in work.patterns.near_cells[: list_near_cells(work, side)]:
            order[near] = _place_by_logit(work, side, near, weights)
    for defence in work.defences[: max(defences, 0)]:
        order[defence] = _place_by_logit(work, side, defence, weights)
    for index in range(list_threats(work, side)):
        threat = work.threats[work.marks, index, 0]
        order[threat] = _place_by_logit(work, side, threat, weights) | _THREAT
    highest = _first_place(work) >> _GAIN_SHIFT
    if hint >= 0 and order[hint]:
        order[hint] |= _HINT
    return highest


@kernel
def _place_by_logit(work: Record, side: int, cell: int, weights: Lanes) -> int:
    logit = logit_at(work, side, cell, weights)
    gain = max(1, min(int64(logit * np.float32(LOGIT)) + _MOST_GAIN // 2, _MOST_GAIN))
    return gain << _GAIN_SHIFT | _CELL_MASK - int64(cell)


@kernel
def _promise(work: Record, side: int, cell: int) -> int:
    """At full width this is `gain_at`. A selective search heeds the other side more."""
    ours = (3 - work.is_selective) * work.cell_worths[side, cell]
    return int64(min(ours + work.cell_worths[1 - side, cell], _MOST_GAIN))


@kernel
def _place_of(work: Record, side: int, cell: int) -> int:
    return max(1, _promise(work, side, cell)) << _GAIN_SHIFT | _CELL_MASK - cell


@kernel
def next_move(work: Record) -> tuple[int, int, bool, bool]:
    """Take the best from this level's `order`, or -1. Also give its gain, whether it is a threat,
    and whether it is there by its gain alone."""
    best = _first_place(work)
    if not best:
        return -1, 0, False, False
    move = _CELL_MASK - (best & _CELL_MASK)
    work.order[work.marks, move] = 0
    return move, best >> _GAIN_SHIFT & _MOST_GAIN, bool(best & _THREAT), best < _KILLER


@kernel
def _first_place(work: Record) -> int:
    order, best = work.order[work.marks], np.int32(0)
    for cell in range(np.uint64(work.cell_count)):
        best = max(best, order[cell])
    return int64(best)


@kernel
def keep_only_threats(work: Record) -> None:
    order = work.order[work.marks]
    for cell in range(np.uint64(work.cell_count)):
        order[cell] = order[cell] if order[cell] & _THREAT else 0

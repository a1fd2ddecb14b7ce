"""The transposition table.

An entry has a key for each side's marks. Up to 8x8 those are the marks themselves. Beyond, they
are Zobrist hashes of 64 bits each, so a false match has a chance of at most 2^-64.
"""

import numpy as np

from tictactoe_search._compile import Array, Record, int64, kernel

EXACT, AT_LEAST, AT_MOST = 1, 2, 3

_ENTRY = np.dtype(
    [
        ("own", np.int64),
        ("other", np.int64),
        ("value", np.int32),
        ("depth", np.int8),
        ("bound", np.int8),  # 0 in an unused entry
        ("move", np.int16),
    ],
    align=True,
)
_MOST_BITS = 20  # 25 MB


def new_table(entries: int) -> Array:
    return np.zeros(1 << min(max(entries - 1, 1).bit_length(), _MOST_BITS), _ENTRY)


@kernel
def clear(table: Array) -> None:
    for slot in range(len(table)):
        table[slot].bound = table[slot].depth = 0


@kernel
def holds(entry: Record, own: int, other: int) -> bool:
    return bool(entry.own == own and entry.other == other and entry.bound != 0)


@kernel
def _first_slot(table: Array, own: int, other: int) -> int:
    mixed = np.uint64(own) * np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ mixed >> np.uint64(29) ^ np.uint64(other)) * np.uint64(0xBF58476D1CE4E5B9)
    return int(np.int64(mixed >> np.uint64(64 - _MOST_BITS)) & (len(table) - 2))


@kernel
def look_up(table: Array, own: int, other: int) -> Record:
    """Return the entry that holds the position if any does; ask `holds`."""
    slot = _first_slot(table, own, other)
    return table[slot if holds(table[slot], own, other) else slot + 1]


@kernel
def move_in(table: Array, own: int, other: int) -> int:
    entry = look_up(table, own, other)
    return int64(entry.move) if holds(entry, own, other) else -1


@kernel
def remember(
    table: Array, own: int, other: int, depth: int, value: int, bound: int, move: int
) -> None:
    """Of each pair of slots, the first keeps the deepest result and the second the latest."""
    slot = _first_slot(table, own, other)
    entry = table[slot if depth >= table[slot].depth else slot + 1]
    entry.own, entry.other = own, other
    entry.depth, entry.value, entry.bound, entry.move = min(depth, 127), value, bound, move

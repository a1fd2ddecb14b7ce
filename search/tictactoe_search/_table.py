"""The transposition table.

An entry has a key for each side's marks. Up to 8x8 those are the marks themselves. Beyond, they
are Zobrist hashes of 64 bits each, so a false match has a chance of at most 2^-64.
"""

import numpy as np

from tictactoe_search._kernels.compile import Array, Record, entry_point, kernel, layout, new_array

AT_LEAST, AT_MOST = 1, 2
EXACT = AT_LEAST | AT_MOST

# Two entries fill a cache line.
_ENTRY = layout(
    ("own", np.int64),
    ("other", np.int64),
    ("value", np.int32),
    ("estimate", np.int32),
    ("depth", np.int16),
    ("move", np.int16),
    ("age", np.int16),  # the marks at the root of the search that stored it
    ("bound", np.int8),  # 0 in an unused entry
    ("is_selective", np.int8),
)
_MOST_BITS = 19  # 17 MB


def table_size(entries: int) -> int:
    return 1 << min(max(entries - 1, 1).bit_length(), _MOST_BITS)


def largest_table_in(memory_bytes: int) -> int:
    return table_size(memory_bytes // _ENTRY.itemsize // 2 + 1)


def new_table(entries: int) -> Array:
    return new_array(_ENTRY, table_size(entries))


@entry_point
def clear(table: Array) -> None:
    for slot in range(len(table)):
        table[slot].bound = table[slot].depth = 0


@kernel
def probe(table: Array, board: Record, side: int) -> int:
    """The slot of this position's entry, or -1."""
    slot = _first_slot(table, board, side)
    slot += not _holds(table[slot], board, side)
    return slot if _holds(table[slot], board, side) else -1


@kernel
def store(
    table: Array, board: Record, side: int, depth: int, value: int, bound: int, move: int
) -> Record:
    """Of each pair of slots, the first keeps the deepest result and the second the latest."""
    slot = _first_slot(table, board, side)
    first = table[slot]
    is_kept = depth < first.depth and first.age == board.root_marks
    entry = table[slot + (is_kept and not _holds(first, board, side))]
    entry.own, entry.other, entry.age = board.keys[side], board.keys[1 - side], board.root_marks
    entry.depth, entry.value, entry.bound, entry.move = depth, value, bound, move
    return entry


@kernel
def _holds(entry: Record, board: Record, side: int) -> bool:
    is_same = (entry.own == board.keys[side]) & (entry.other == board.keys[1 - side])
    return bool(is_same & (entry.bound != 0))


@kernel
def _first_slot(table: Array, board: Record, side: int) -> int:
    own, other = np.uint64(board.keys[side]), np.uint64(board.keys[1 - side])
    mixed = own * np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ mixed >> np.uint64(29) ^ other) * np.uint64(0xBF58476D1CE4E5B9)
    return int(np.int64(mixed >> np.uint64(64 - _MOST_BITS)) & (len(table) - 2))

"""The transposition table, which threads share without a lock.

An entry has a key for each side's marks. Up to 8x8 those are the marks themselves. Beyond, they
are Zobrist hashes of 64 bits each, so a false match has a chance of at most 2^-64.

The first key is stored mixed with a hash of the other three words. So an entry of which two threads
have each written a part matches no position, again but for a chance of 2^-64.
"""

from typing import NamedTuple

import numpy as np

from tictactoe_search._kernels.compile import (
    Array,
    Record,
    entry_point,
    int64,
    kernel,
    layout,
    new_array,
)

AT_LEAST, AT_MOST = 1, 2
EXACT = AT_LEAST | AT_MOST

USUAL_TABLE_BYTES = 16 << 20


class Entry(NamedTuple):
    """Its `bound` is 0 if the position is not in the table."""

    value: int
    estimate: int
    depth: int
    move: int
    bound: int
    is_selective: int


ABSENT = Entry(0, 0, 0, -1, 0, 0)

# Two fill a cache line. `values` and `facts` have the fields of an entry, in 32 and 16 bits each.
# Among the facts is the entry's age: the marks at the root of the search that stored it.
_SLOT = layout(integers="own other values facts")
_DEPTH, _MOVE, _AGE, _KIND = range(0, 64, 16)


def table_size(entries: int, most_bytes: int = USUAL_TABLE_BYTES) -> int:
    """The power of two that holds them, or else the largest that fits."""
    most_bits = max(most_bytes // _SLOT.itemsize, 2).bit_length() - 1
    return 1 << min(max(entries - 1, 1).bit_length(), most_bits)


def new_table(entries: int, most_bytes: int = USUAL_TABLE_BYTES) -> Array:
    return new_array(_SLOT, table_size(entries, most_bytes))


@entry_point
def clear(table: Array) -> None:
    for index in range(len(table)):
        table[index].facts = 0


@kernel
def probe(table: Array, board: Record, side: int) -> Entry:
    index = _first_index(table, board, side)
    values, facts = _read(table[index], board, side)
    if not facts:
        values, facts = _read(table[index + 1], board, side)
    if not facts:
        return ABSENT
    kind, depth, move = _fact(facts, _KIND), _fact(facts, _DEPTH), _fact(facts, _MOVE)
    return Entry(values >> 32, int64(np.int32(values)), depth, move, kind & EXACT, kind >> 2)


@kernel
def store(table: Array, board: Record, side: int, entry: Entry) -> None:
    """Of each pair of slots, the first keeps the deepest result and the second the latest."""
    index = _first_index(table, board, side)
    earlier = table[index].facts
    is_kept = entry.depth < _fact(earlier, _DEPTH) and _fact(earlier, _AGE) == board.root_marks
    slot = table[index + (is_kept and not _read(table[index], board, side)[1])]
    other, values = board.keys[1 - side], entry.value << 32 | entry.estimate & 0xFFFF_FFFF
    facts = entry.depth << _DEPTH | (entry.move & 0xFFFF) << _MOVE | board.root_marks << _AGE
    facts |= (entry.bound | entry.is_selective << 2) << _KIND
    slot.own = board.keys[side] ^ _hash(_hash(other, values), facts)
    slot.other, slot.values, slot.facts = other, values, facts


@kernel
def claim(table: Array, board: Record, side: int, move: int) -> None:
    """Tell other threads that this one is searching the move. That may cost a shallow entry."""
    index, token = _claim_of(table, board, side, move)
    table[index].own = token


@kernel
def release(table: Array, board: Record, side: int, move: int) -> None:
    index, token = _claim_of(table, board, side, move)
    if table[index].own == token:
        table[index].own = ~token


@kernel
def is_claimed(table: Array, board: Record, side: int, move: int) -> bool:
    index, token = _claim_of(table, board, side, move)
    return bool(table[index].own == token)


@kernel
def _claim_of(table: Array, board: Record, side: int, move: int) -> tuple[int, int]:
    """The second slot of a pair, and what stands for its key while the move is claimed."""
    token = _hash(_hash(board.keys[side], board.keys[1 - side]), move)
    return (token >> 40 | 1) & (len(table) - 1), token


@kernel
def _read(slot: Record, board: Record, side: int) -> tuple[int, int]:
    """Its values and facts, or zeros. Each word is read once, as another thread may be writing."""
    other, values, facts = slot.other, slot.values, slot.facts
    if (
        other != board.keys[1 - side]
        or slot.own ^ _hash(_hash(other, values), facts) != board.keys[side]
    ):
        return int64(0), int64(0)
    return values, facts


@kernel
def _fact(facts: int, place: int) -> int:
    return int64(np.int16(facts >> place))


@kernel
def _hash(one: int, other: int) -> int:
    mixed = np.uint64(one) * np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ mixed >> np.uint64(29) ^ np.uint64(other)) * np.uint64(0xBF58476D1CE4E5B9)
    return int64(mixed)


@kernel
def _first_index(table: Array, board: Record, side: int) -> int:
    """The highest bits of a product are the best mixed, so a small table takes just those."""
    bits = np.uint64(_hash(board.keys[side], board.keys[1 - side]))
    return int64(bits >> np.uint64(45) | bits >> np.uint64(32) << np.uint64(19)) & (len(table) - 2)

"""A position's cells in their wire form, which spares both ends a Python object for each.

A packed field is its tag, its length in bytes as a varint, and the numbers end to end.
"""

from functools import lru_cache

from tictactoe_api.v1 import move_service_pb2 as pb

__all__ = ["cells_in", "packed_cells", "prefix_of"]

_LENGTH_DELIMITED = 2

# A sint32 is in zigzag order: 0, -1, 1, -2 and so on. Up to 63, it takes one byte.
_ZIGZAGS = bytes(range(128))
_INT8S = bytes((number >> 1 ^ -(number & 1)) & 0xFF for number in _ZIGZAGS)
_FROM_ZIGZAG, _TO_ZIGZAG = bytes.maketrans(_ZIGZAGS, _INT8S), bytes.maketrans(_INT8S, _ZIGZAGS)

_CELLS = pb.Position.CELLS_FIELD_NUMBER


def cells_in(position: pb.Position) -> bytes | None:
    """As int8, unless one of them takes more than a byte on the wire."""
    wire, count = position.SerializeToString(), len(position.cells)
    if not wire.startswith(prefix := prefix_of(_CELLS, count)):
        return None
    return wire[len(prefix) : len(prefix) + count].translate(_FROM_ZIGZAG)


def packed_cells(cells: bytes) -> bytes:
    """A `Position` that has only these int8 cells."""
    return prefix_of(_CELLS, len(cells)) + cells.translate(_TO_ZIGZAG)


@lru_cache(maxsize=256)
def prefix_of(field: int, length: int) -> bytes:
    prefix = [field << 3 | _LENGTH_DELIMITED]
    while length > 0x7F:
        prefix.append(length & 0x7F | 0x80)
        length >>= 7
    return bytes([*prefix, length])

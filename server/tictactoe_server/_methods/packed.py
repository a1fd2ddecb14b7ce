"""Repeated fields in their wire form, which spares a Python object for each number.

A packed field is its tag, its length in bytes as a varint, and the numbers end to end.
"""

from array import array
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tictactoe_api.v1 import move_service_pb2 as pb
from tictactoe_game import BOARD_SIZES
from tictactoe_game.checks import check_cells

_LENGTH_DELIMITED = 2

# A sint32 is in zigzag order: 0, -1, 1, -2 and so on. Up to 63, it takes one byte.
_ZIGZAGS = bytes(range(128))
_INT8S = bytes((number >> 1 ^ -(number & 1)) & 0xFF for number in _ZIGZAGS)
_FROM_ZIGZAG, _TO_ZIGZAG = bytes.maketrans(_ZIGZAGS, _INT8S), bytes.maketrans(_INT8S, _ZIGZAGS)

# Each is padded to two bytes, which protobuf reads as well. The last signed one is -1.
_NUMBERS = np.arange(2 * BOARD_SIZES[-1] ** 2)
_VARINTS = (_NUMBERS & 0x7F | 0x80 | _NUMBERS >> 7 << 8).astype("<u2")
_SIGNED_VARINTS = np.append(_VARINTS[::2], _VARINTS[1])

_CELLS = pb.Position.CELLS_FIELD_NUMBER


def cells_in(position: pb.Position, count: int) -> bytes:
    """As int8. Only a value that would not fit is refused here."""
    wire, prefix = position.SerializeToString(), _prefix(_CELLS, count)
    if wire.startswith(prefix):
        return wire[len(prefix) : len(prefix) + count].translate(_FROM_ZIGZAG)
    check_cells(position.cells)
    return array("b", position.cells).tobytes()


def packed_cells(cells: bytes) -> bytes:
    return _prefix(_CELLS, len(cells)) + cells.translate(_TO_ZIGZAG)


def packed_floats(field: int, numbers: NDArray[Any]) -> bytes:
    return _prefix(field, 4 * len(numbers)) + numbers.astype("<f4", copy=False).tobytes()


def packed_int32s(field: int, cells: NDArray[Any]) -> bytes:
    return _prefix(field, 2 * len(cells)) + _VARINTS.take(cells).tobytes()


def packed_sint32s(field: int, cells: NDArray[Any]) -> bytes:
    """A cell may be -1 here."""
    return _prefix(field, 2 * len(cells)) + _SIGNED_VARINTS.take(cells).tobytes()


@lru_cache(maxsize=256)
def _prefix(field: int, length: int) -> bytes:
    prefix = [field << 3 | _LENGTH_DELIMITED]
    while length > 0x7F:
        prefix.append(length & 0x7F | 0x80)
        length >>= 7
    return bytes([*prefix, length])

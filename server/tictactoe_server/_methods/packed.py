"""Arrays as packed fields, which spares a Python object for each number."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tictactoe_api.packed import prefix_of
from tictactoe_game import BOARD_SIZES

# Each is padded to two bytes, which protobuf reads as well. The last signed one is -1.
_NUMBERS = np.arange(2 * BOARD_SIZES[-1] ** 2)
_VARINTS = (_NUMBERS & 0x7F | 0x80 | _NUMBERS >> 7 << 8).astype("<u2")
_SIGNED_VARINTS = np.append(_VARINTS[::2], _VARINTS[1])


def packed_floats(field: int, numbers: NDArray[Any]) -> bytes:
    return prefix_of(field, 4 * len(numbers)) + numbers.astype("<f4", copy=False).tobytes()


def packed_int32s(field: int, cells: NDArray[Any]) -> bytes:
    return prefix_of(field, 2 * len(cells)) + _VARINTS.take(cells).tobytes()


def packed_sint32s(field: int, cells: NDArray[Any]) -> bytes:
    """A cell may be -1 here."""
    return prefix_of(field, 2 * len(cells)) + _SIGNED_VARINTS.take(cells).tobytes()

"""How kernels are compiled, and the bit operations that they share.

A side's marks are one int64. Bit i is cell i, so the last cell of 8x8 is the sign bit:

     0  1  2
     3  4  5        X on 0, 4 and 8 is 0b100_010_001
     6  7  8

Kernels see every position from the side of the player to move: `own` and `other`.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.extending import intrinsic
from numpy.typing import NDArray

from tictactoe_game import Position

_Function = TypeVar("_Function", bound=Callable[..., Any])

Array = NDArray[Any]

Record = Any
"""One element of a structured array: a single pointer, so it is cheap to pass down a recursion."""


def kernel(function: _Function) -> _Function:
    """Compile on first use, to code that releases the GIL and cannot allocate.

    Without allocation numba counts no references to arrays, which would cost more than a node.
    """
    options: dict[str, Any] = {"nogil": True, "_nrt": False, "error_model": "numpy"}
    try:
        return cast("_Function", numba.njit(cache=True, **options)(function))
    except RuntimeError:  # no folder is writable
        return cast("_Function", numba.njit(**options)(function))


def _count_bits(_typing_context: Any, _marks: Any) -> Any:
    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return numba.int64(numba.int64), generate


count_bits: Callable[[int], int] = intrinsic(_count_bits)


@kernel
def lowest_cell(marks: int) -> int:
    return count_bits(~marks & (marks - 1))


def signed(marks: int) -> int:
    """Return the int64 that has the same bits as a Python mask."""
    return marks - (1 << 64) if marks >> 63 else marks


def sides(position: Position) -> tuple[int, int]:
    """Return the marks of the player to move, and the other's."""
    player = position.player
    return signed(position.marks_of(player)), signed(position.marks_of(-player))


def new_record(layout: np.dtype[Any]) -> Record:
    return np.zeros(1, layout).view(np.recarray)[0]

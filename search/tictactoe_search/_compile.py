"""How kernels are compiled, and the bit operations that they share.

For the solver and the census, a side's marks are one integer. Bit i is cell i:

     0  1  2
     3  4  5        X on 0, 4 and 8 is 0b100_010_001
     6  7  8

They see every position from the side of the player to move: `own` and `other`.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core.types.misc import unliteral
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
    options: dict[str, Any] = {
        "nogil": True,
        "_nrt": False,
        "error_model": "numpy",
        "no_cfunc_wrapper": True,
    }
    try:
        dispatcher = numba.njit(cache=True, **options)(function)
    except RuntimeError:  # no folder is writable
        dispatcher = numba.njit(**options)(function)

    # numba would compile a copy for each constant that another kernel passes. That doubles the
    # time, and its cache crashes on copies of a recursion.
    template_for = dispatcher.get_call_template
    dispatcher.get_call_template = lambda args, kws: template_for(tuple(map(unliteral, args)), kws)
    return cast("_Function", dispatcher)


def _count_bits(_typing_context: Any, _marks: Any) -> Any:
    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return numba.int64(numba.int64), generate


count_bits: Callable[[int], int] = intrinsic(_count_bits)

int64: Callable[[Any], int] = cast("Any", np.int64)
"""In a kernel `int` keeps a narrow type, and each type compiles its own copy of a callee."""


def sides(position: Position) -> tuple[int, int]:
    """Return the marks of the player to move, and the other's."""
    player = position.player
    return position.marks_of(player), position.marks_of(-player)


def new_record(layout: np.dtype[Any]) -> Record:
    return np.zeros(1, layout).view(np.recarray)[0]

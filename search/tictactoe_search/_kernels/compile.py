"""The `kernel` decorator, and the types and records that kernels share."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core.types.misc import unliteral
from numba.extending import intrinsic
from numpy.typing import NDArray

from tictactoe_search._kernels.cache import KernelCache
from tictactoe_search._kernels.linking import EntryPointCompiler, KernelCompiler

_Function = TypeVar("_Function", bound=Callable[..., Any])

Array = NDArray[Any]

Record = Any
"""One element of a structured array: a single pointer, so it is cheap to pass down a recursion."""

int64: Callable[[Any], int] = cast("Any", np.int64)
"""In a kernel `int` keeps a narrow type, and each type compiles its own copy of a callee."""

unsigned: Callable[[Any], int] = cast("Any", np.uint32)
"""As an index in a hot loop, it spares numba's check for a negative one."""

_CACHE_LINE = 64


def kernel(function: _Function) -> _Function:
    """Compile on first use, to code that only other kernels can call, and that cannot allocate.

    Without allocation numba counts no references to arrays, which would cost more than a node.
    """
    dispatcher = _compiled(function, no_cpython_wrapper=True, pipeline_class=KernelCompiler)
    return cast("_Function", dispatcher)


def entry_point(function: _Function) -> _Function:
    """A kernel that Python calls. It releases the GIL, and is cached with all that it calls."""
    dispatcher = _compiled(function, nogil=True, pipeline_class=EntryPointCompiler)
    with suppress(RuntimeError):
        dispatcher._cache = KernelCache(function)
    return cast("_Function", dispatcher)


def _compiled(function: Callable[..., Any], **options: Any) -> Any:
    options |= {"_nrt": False, "no_cfunc_wrapper": True}
    dispatcher = numba.njit(error_model="numpy", **options)(function)

    # numba would compile a copy for each constant that another kernel passes. That doubles the
    # time, and its cache crashes on copies of a recursion.
    template_for = dispatcher.get_call_template
    dispatcher.get_call_template = lambda args, kws: template_for(tuple(map(unliteral, args)), kws)
    return dispatcher


def layout(*fields: tuple[Any, ...], integers: str = "") -> np.dtype[Any]:
    """A record's fields, and after them an int64 for each word of `integers`."""
    return np.dtype([*fields, *((name, np.int64) for name in integers.split())], align=True)


def new_array(kind: np.dtype[Any], count: int) -> Array:
    """Its records are zeroed, and start on a cache line."""
    memory = np.zeros(count * kind.itemsize + _CACHE_LINE, np.uint8)
    return np.frombuffer(memory, kind, count, offset=-memory.ctypes.data % _CACHE_LINE)


def new_record(kind: np.dtype[Any]) -> Record:
    return new_array(kind, 1)[0]


def address_of(record: Record) -> int:
    return int(np.frombuffer(record, np.uint8).ctypes.data)


def record_at(kind: np.dtype[Any]) -> Callable[[int], Record]:
    """For kernels: a function from an address to the record there. No field holds a pointer."""
    record = numba.from_dtype(kind)

    def emit(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        return builder.inttoptr(values[0], context.get_value_type(record))

    return cast(
        "Callable[[int], Record]", intrinsic(lambda _context, address: (record(address), emit))
    )

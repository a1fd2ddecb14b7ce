"""A vector of 32 floats that a kernel keeps in the processor's registers.

numba will not vectorise loops this short, as it cannot tell that their arrays do not overlap.
The order of every sum is fixed here, so the result is the same on any processor.
"""

import operator
from collections.abc import Callable
from typing import Any

import numba
from llvmlite import ir
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from tictactoe_search._compile import Array

WIDTH = 32

Lanes = Any
"""It has `+` and `-`, and `*` by a float32."""

_VECTOR = ir.VectorType(ir.FloatType(), WIDTH)
_ZERO = _VECTOR(None)


class _LanesType(numba.types.Type):  # type: ignore[misc]
    pass


_LANES = _LanesType("Lanes")
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _address(context: Any, builder: Any, kind: Any, row: Any) -> Any:
    data = context.make_array(kind)(context, builder, row).data
    return builder.bitcast(data, _VECTOR.as_pointer())


def _pick(builder: Any, lanes: Any, indices: list[int]) -> Any:
    mask = ir.VectorType(ir.IntType(32), len(indices))(indices)
    return builder.shuffle_vector(lanes, lanes, mask)


def _read(_typing_context: Any, row: Any) -> Any:
    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, row, arguments[0]), align=4)

    return _LANES(row), generate


def _write(_typing_context: Any, row: Any, _lanes: Any) -> Any:
    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> None:
        builder.store(arguments[1], _address(context, builder, row, arguments[0]), align=4)

    return numba.void(row, _LANES), generate


def _relu(_typing_context: Any, _lanes: Any) -> Any:
    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", arguments[0], _ZERO), arguments[0], _ZERO)

    return _LANES(_LANES), generate


def _dot(_typing_context: Any, _one: Any, _other: Any) -> Any:
    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        terms = builder.fmul(*arguments)
        while half := terms.type.count // 2:
            lower, upper = list(range(half)), list(range(half, 2 * half))
            terms = builder.fadd(_pick(builder, terms, lower), _pick(builder, terms, upper))
        return builder.extract_element(terms, ir.IntType(32)(0))

    return numba.float32(_LANES, _LANES), generate


def _multiply(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
    factor = builder.insert_element(_ZERO, arguments[1], ir.IntType(32)(0))
    return builder.fmul(arguments[0], _pick(builder, factor, [0] * WIDTH))


def _define(function: Callable[..., Any], right: Any, generate: Callable[..., Any]) -> None:
    type_callable(function)(lambda _: lambda a, b: _LANES if (a, b) == (_LANES, right) else None)
    lower_builtin(function, _LANES, right)(generate)


_define(operator.add, _LANES, lambda _c, builder, _s, arguments: builder.fadd(*arguments))
_define(operator.sub, _LANES, lambda _c, builder, _s, arguments: builder.fsub(*arguments))
_define(operator.mul, numba.float32, _multiply)

read: Callable[[Array], Lanes] = intrinsic(_read)
write: Callable[[Array, Lanes], None] = intrinsic(_write)
relu: Callable[[Lanes], Lanes] = intrinsic(_relu)
dot: Callable[[Lanes, Lanes], float] = intrinsic(_dot)

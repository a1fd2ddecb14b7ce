"""A vector of 32 numbers that a kernel keeps in the processor's registers.

numba will not vectorise loops this short, as it cannot tell that their arrays do not overlap.
The order of every sum is fixed here, so the result is the same on any processor.
"""

import operator
from collections.abc import Callable
from typing import Any

import numba
from llvmlite import ir
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from tictactoe_search._kernels.compile import Array

WIDTH = 32

Lanes = Any
"""It has `+` and `-`; and if it holds floats, `*` by a float32."""


class _LanesType(numba.types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any) -> None:
        super().__init__(f"Lanes[{dtype}]")
        self.dtype, self.is_float = dtype, dtype == numba.float32
        element = ir.FloatType() if self.is_float else ir.IntType(dtype.bitwidth)
        self.vector = ir.VectorType(element, WIDTH)


register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, kind.vector))
_FLOATS, _INTEGERS = _LanesType(numba.float32), _LanesType(numba.int32)


def _emit(signature: Any, generate: Callable[..., Any]) -> Any:
    return signature, lambda _context, builder, _signature, values: generate(builder, *values)


def _address(builder: Any, kind: Any, row: Any) -> Any:
    data = models.ArrayModel(numba.core.datamodel.default_manager, kind).get(builder, row, "data")
    return builder.bitcast(data, _LanesType(kind.dtype).vector.as_pointer())


def _pick(builder: Any, lanes: Any, indices: list[int]) -> Any:
    mask = ir.VectorType(ir.IntType(32), len(indices))(indices)
    return builder.shuffle_vector(lanes, lanes, mask)


def _repeat(builder: Any, kind: _LanesType, number: Any) -> Any:
    first = builder.insert_element(kind.vector(None), number, ir.IntType(32)(0))
    return _pick(builder, first, [0] * WIDTH)


def _read(_context: Any, row: Any) -> Any:
    signature = _LanesType(row.dtype)(row)
    return _emit(signature, lambda b, cells: b.load(_address(b, row, cells), align=1))


def _write(_context: Any, row: Any, _lanes: Any) -> Any:
    def generate(builder: Any, cells: Any, lanes: Any) -> None:
        builder.store(lanes, _address(builder, row, cells), align=1)

    return _emit(numba.void(row, _LanesType(row.dtype)), generate)


def _relu(_context: Any, kind: Any) -> Any:
    def generate(builder: Any, lanes: Any) -> Any:
        compare = builder.fcmp_ordered if kind.is_float else builder.icmp_signed
        return builder.select(compare(">", lanes, kind.vector(None)), lanes, kind.vector(None))

    return _emit(kind(kind), generate)


def _widened(_context: Any, kind: Any) -> Any:
    return _emit(_INTEGERS(kind), lambda builder, lanes: builder.sext(lanes, _INTEGERS.vector))


def _floats(_context: Any, kind: Any) -> Any:
    return _emit(_FLOATS(kind), lambda builder, lanes: builder.sitofp(lanes, _FLOATS.vector))


def _dot(_context: Any, _one: Any, _other: Any) -> Any:
    def generate(builder: Any, one: Any, other: Any) -> Any:
        terms = builder.fmul(one, other)
        while half := terms.type.count // 2:
            lower, upper = list(range(half)), list(range(half, 2 * half))
            terms = builder.fadd(_pick(builder, terms, lower), _pick(builder, terms, upper))
        return builder.extract_element(terms, ir.IntType(32)(0))

    return _emit(numba.float32(_FLOATS, _FLOATS), generate)


def _having(_context: Any, kind: Any, _mask: Any) -> Any:
    def generate(builder: Any, lanes: Any, mask: Any) -> Any:
        kept = builder.and_(lanes, _repeat(builder, kind, mask))
        flags = builder.icmp_unsigned("!=", kept, kind.vector(None))
        return builder.zext(builder.bitcast(flags, ir.IntType(WIDTH)), ir.IntType(64))

    return _emit(numba.int64(kind, kind.dtype), generate)


def _define(operation: Callable[..., Any], instruction: str, operand: Any) -> None:
    def generate(_context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind, (left, right) = signature.return_type, values
        right = right if operand is _LanesType else _repeat(builder, kind, right)
        return getattr(builder, "f" * kind.is_float + instruction)(left, right)

    type_callable(operation)(lambda _: lambda a, b: a if isinstance(a, _LanesType) else None)
    lower_builtin(operation, _LanesType, operand)(generate)


_define(operator.add, "add", _LanesType)
_define(operator.sub, "sub", _LanesType)
_define(operator.mul, "mul", numba.float32)

read: Callable[[Array], Lanes] = intrinsic(_read)
write: Callable[[Array, Lanes], None] = intrinsic(_write)
relu: Callable[[Lanes], Lanes] = intrinsic(_relu)
widened: Callable[[Lanes], Lanes] = intrinsic(_widened)
floats: Callable[[Lanes], Lanes] = intrinsic(_floats)
dot: Callable[[Lanes, Lanes], float] = intrinsic(_dot)
having: Callable[[Lanes, int], int] = intrinsic(_having)
"""A bit for each lane that has any bit of the mask."""

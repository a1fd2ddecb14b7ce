"""Vectors of numbers that a kernel keeps in registers, and other machine instructions.

numba will not vectorise loops this short, as it cannot tell that their arrays do not overlap.
The order of every sum is fixed here, so the result is the same on any processor.
"""

import operator
from collections.abc import Callable
from typing import Any

import numba
from llvmlite import ir
from numba.extending import lower_builtin, models, register_model, type_callable

WIDTH, BLOCK = 32, 16

Vector = Any
"""It has `+` and `-`; and if it holds floats, `*` by a float32 or by another."""


class _VectorType(numba.types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any, count: int = WIDTH) -> None:
        super().__init__(f"Vector[{dtype}, {count}]")
        self.dtype, self.count, self.is_float = dtype, count, dtype == numba.float32
        element = ir.FloatType() if self.is_float else ir.IntType(dtype.bitwidth)
        self.vector = ir.VectorType(element, count)


register_model(_VectorType)(lambda manager, kind: models.PrimitiveModel(manager, kind, kind.vector))
_FLOATS, _INTS = _VectorType(numba.float32), _VectorType(numba.int32)
_FLOAT_BLOCK = _VectorType(numba.float32, BLOCK)


def _address(builder: Any, kind: Any, row: Any, vector: Any) -> Any:
    data = models.ArrayModel(numba.core.datamodel.default_manager, kind).get(builder, row, "data")
    return builder.bitcast(data, vector.as_pointer())


def _reader(count: int) -> Any:
    def emit(builder: Any, kind: Any, row: Any) -> Any:
        vector = _VectorType(kind.dtype, count).vector
        return builder.load(_address(builder, kind, row, vector), align=1)

    return _builtin(lambda row: _VectorType(row.dtype, count)(row), emit)


def _write(builder: Any, kind: Any, row: Any, lanes: Any) -> None:
    builder.store(lanes, _address(builder, kind, row, lanes.type), align=1)


def _product(builder: Any, kind: Any, row: Any, matrix: Any) -> Any:
    numbers, terms = _address(builder, kind, row, ir.FloatType()), []
    for index in range(BLOCK):
        number = builder.load(builder.gep(numbers, [ir.IntType(32)(index)]))
        weights = _pick(builder, matrix, list(range(index * BLOCK, (index + 1) * BLOCK)))
        terms.append(builder.fmul(weights, _repeat(builder, _FLOAT_BLOCK, number)))
    while len(terms) > 1:
        terms = [*terms[2:], builder.fadd(*terms[:2])]
    return terms[0]


def _pick(builder: Any, lanes: Any, indices: list[int]) -> Any:
    mask = ir.VectorType(ir.IntType(32), len(indices))(indices)
    return builder.shuffle_vector(lanes, lanes, mask)


def _repeat(builder: Any, kind: _VectorType, number: Any) -> Any:
    first = builder.insert_element(kind.vector(None), number, ir.IntType(32)(0))
    return _pick(builder, first, [0] * kind.count)


def _relu(builder: Any, kind: _VectorType, lanes: Any) -> Any:
    compare = builder.fcmp_ordered if kind.is_float else builder.icmp_signed
    return builder.select(compare(">", lanes, kind.vector(None)), lanes, kind.vector(None))


def _dot(builder: Any, _kind: _VectorType, one: Any, other: Any) -> Any:
    terms = builder.fmul(one, other)
    while half := terms.type.count // 2:
        lower, upper = list(range(half)), list(range(half, 2 * half))
        terms = builder.fadd(_pick(builder, terms, lower), _pick(builder, terms, upper))
    return builder.extract_element(terms, ir.IntType(32)(0))


def _having(builder: Any, kind: _VectorType, lanes: Any, mask: Any) -> Any:
    kept = builder.and_(lanes, _repeat(builder, kind, mask))
    flags = builder.icmp_unsigned("!=", kept, kind.vector(None))
    return builder.zext(builder.bitcast(flags, ir.IntType(WIDTH)), ir.IntType(64))


def _builtin(signature_for: Callable[..., Any], emit: Callable[..., Any]) -> Any:
    """A function for kernels. `signature_for` takes the types of its arguments. `emit` takes
    LLVM's builder, the type of the first argument, and their values."""
    type_callable(emit)(lambda _context: signature_for)
    lower = lower_builtin(emit, numba.types.VarArg(numba.types.Any))
    lower(lambda _context, builder, signature, values: emit(builder, signature.args[0], *values))
    return emit


def _operator(operation: Callable[..., Any], instruction: str, operand: Any) -> None:
    def generate(_context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind, (left, right) = signature.return_type, values
        right = right if operand is _VectorType else _repeat(builder, kind, right)
        return getattr(builder, "f" * kind.is_float + instruction)(left, right)

    type_callable(operation)(lambda _: lambda a, b: a if isinstance(a, _VectorType) else None)
    lower_builtin(operation, _VectorType, operand)(generate)


_operator(operator.add, "add", _VectorType)
_operator(operator.sub, "sub", _VectorType)
_operator(operator.mul, "mul", _VectorType)
_operator(operator.mul, "mul", numba.float32)

read, read_block, read_tile = _reader(WIDTH), _reader(BLOCK), _reader(BLOCK * BLOCK)
write = _builtin(lambda row, lanes: numba.void(row, lanes), _write)
product = _builtin(lambda row, tile: _FLOAT_BLOCK(row, tile), _product)
"""The first `BLOCK` numbers of an array, times a square matrix that `read_tile` has read."""

relu = _builtin(lambda kind: kind(kind), _relu)
widened = _builtin(lambda kind: _INTS(kind), lambda b, _, lanes: b.sext(lanes, _INTS.vector))
floats = _builtin(lambda kind: _FLOATS(kind), lambda b, _, lanes: b.sitofp(lanes, _FLOATS.vector))
dot: Callable[[Vector, Vector], float] = _builtin(lambda a, b: numba.float32(a, b), _dot)
having: Callable[[Vector, int], int] = _builtin(lambda a, _: numba.int64(a, a.dtype), _having)
"""A bit for each lane that has any bit of the mask."""

_ON_BITS, _NONZERO = numba.int64(numba.int64), ir.IntType(1)(1)
count_bits: Callable[[int], int] = _builtin(lambda _: _ON_BITS, lambda b, _, x: b.ctpop(x))
lowest_bit: Callable[[int], int] = _builtin(lambda _: _ON_BITS, lambda b, _, x: b.cttz(x, _NONZERO))

"""What a graph's tensors can hold, whatever its weights have learnt: interval arithmetic.

A sample of outputs cannot tell a sigmoid from a tanh that happens to stay above zero. The graph
can. Any operator that is not listed here, such as a linear layer, may give anything.
"""

import math
from collections.abc import Callable
from itertools import product
from typing import NamedTuple

import onnx
from onnx import numpy_helper


class Bounds(NamedTuple):
    low: float
    high: float

    def is_within(self, other: "Bounds") -> bool:
        return other.low <= self.low and self.high <= other.high


ANYTHING, UNIT, SIGNED = Bounds(-math.inf, math.inf), Bounds(0, 1), Bounds(-1, 1)

_UNIT_OPERATORS = {
    *("Sigmoid", "HardSigmoid", "Softmax", "Hardmax"),
    *("Equal", "Less", "LessOrEqual", "Greater", "GreaterOrEqual", "Not", "And", "Or"),
}
# These only move, pick or average the numbers of their first input.
_KEEPING_OPERATORS = {
    *("Identity", "Cast", "CastLike", "Dropout", "Reshape", "Flatten", "Squeeze", "Unsqueeze"),
    *("Transpose", "Expand", "Tile", "Slice", "Split", "Gather", "GatherElements", "GatherND"),
    *("ReduceMean", "ReduceMax", "ReduceMin", "GlobalAveragePool", "GlobalMaxPool"),
}


def bounds_in(graph: onnx.GraphProto, inputs: dict[str, Bounds]) -> dict[str, Bounds]:
    """Return the bounds of each tensor, given those of the inputs."""
    known = {tensor.name: _of_tensor(tensor) for tensor in graph.initializer} | inputs
    for node in graph.node:
        found = _of_node(node, [known.get(name, ANYTHING) for name in node.input])
        known |= dict.fromkeys(node.output, found)
    return known


def _of_node(node: onnx.NodeProto, inputs: list[Bounds]) -> Bounds:
    attributes = {each.name: onnx.helper.get_attribute_value(each) for each in node.attribute}
    if node.op_type == "Constant":
        (value,) = attributes.values()
        if isinstance(value, onnx.TensorProto):
            return _of_tensor(value)
        return _spanning(value) if isinstance(value, int | float) else ANYTHING
    if node.op_type == "Clip":  # its limits are attributes before opset 11, and then inputs
        source, least, most, *_ = *inputs, ANYTHING, ANYTHING
        low, high = attributes.get("min", least.low), attributes.get("max", most.high)
        return _spanning(*(min(max(end, low), high) for end in source))
    if node.op_type in _UNIT_OPERATORS:
        return UNIT
    if node.op_type in _KEEPING_OPERATORS:
        return inputs[0]
    return _RULES[node.op_type](*inputs) if node.op_type in _RULES else ANYTHING


def _of_tensor(tensor: onnx.TensorProto) -> Bounds:
    """One number is part of a formula. Several different ones were learnt, and promise nothing."""
    values = numpy_helper.to_array(tensor)
    if not values.size or values.dtype.kind not in "biuf" or values.min() != values.max():
        return ANYTHING
    return _spanning(float(values.min()))


def _spanning(*numbers: float) -> Bounds:
    return ANYTHING if any(map(math.isnan, numbers)) else Bounds(min(numbers), max(numbers))


def _any_of(*inputs: Bounds) -> Bounds:
    return _spanning(*(end for bounds in inputs for end in bounds))


def _quotient(a: Bounds, b: Bounds) -> Bounds:
    return ANYTHING if b.low <= 0 <= b.high else _spanning(*(x / y for x, y in product(a, b)))


_RULES: dict[str, Callable[..., Bounds]] = {
    "Tanh": lambda _: SIGNED,
    "Softsign": lambda _: SIGNED,
    "LogSoftmax": lambda _: Bounds(-math.inf, 0),
    "Exp": lambda a: UNIT if a.high <= 0 else Bounds(0, math.inf),
    "Relu": lambda a: _spanning(*(max(end, 0) for end in a)),
    "Abs": lambda a: Bounds(max(0, a.low, -a.high), max(map(abs, a))),
    "Neg": lambda a: Bounds(-a.high, -a.low),
    "Add": lambda a, b: _spanning(a.low + b.low, a.high + b.high),
    "Sub": lambda a, b: _spanning(a.low - b.high, a.high - b.low),
    "Mul": lambda a, b: _spanning(*(x * y for x, y in product(a, b))),
    "Div": _quotient,
    "Min": lambda *each: Bounds(*map(min, zip(*each, strict=True))),
    "Max": lambda *each: Bounds(*map(max, zip(*each, strict=True))),
    "Concat": _any_of,
    "Where": lambda _condition, a, b: _any_of(a, b),
}

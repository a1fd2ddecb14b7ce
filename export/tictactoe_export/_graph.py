"""Fitting a model's graph to the model contract."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from tictactoe_export._bounds import SIGNED
from tictactoe_export._errors import UnfitModelError, gist
from tictactoe_export._heads import Heads
from tictactoe_export._meaning import LEAST_LOGIT, LEAST_PROBABILITY, Meaning
from tictactoe_export._planes import Array, Encoding
from tictactoe_runtime.contract import (
    COLOUR_NAME,
    HISTORY_NAME,
    INPUT_NAME,
    OUTPUT_NAME,
    VALUE_NAME,
    ModelMetadata,
)
from tictactoe_runtime.patterns import initializers_of

OLDEST_OPSET = 9
"""From this one on, the operators that are added here mean the same."""

_PREFIX = "model/"
_OLDEST_IR_VERSION = 4  # before it, weights had to be inputs too


class _Nodes(list[onnx.NodeProto]):
    def __init__(self, stage: str) -> None:
        self._stage = stage

    def add(self, operator: str, *inputs: str, name: str = "", **attributes: Any) -> str:
        name = name or f"{self._stage}/{len(self)}"
        self.append(helper.make_node(operator, inputs, [name], **attributes))
        return name

    def constant(self, value: Any, kind: type = np.float32) -> str:
        return self.add("Constant", value=numpy_helper.from_array(np.array(value, kind)))

    def reshape(self, source: str, *shape: int) -> str:
        return self.add("Reshape", source, self.constant([-1, *shape], np.int64))

    def as_floats(self, source: str, *shape: int) -> str:
        return self.add("Cast", self.reshape(source, *shape), to=TensorProto.FLOAT)

    def columns(self, source: str, wanted: Array, width: int) -> str:
        if np.array_equal(wanted, np.arange(width)):
            return source
        return self.add("Gather", source, self.constant(wanted, np.int64), axis=1)

    def one_less(self, source: str) -> str:
        return self.add("Sub", self.constant(1), source)


def wrapped(
    model: onnx.ModelProto,
    encoding: Encoding,
    heads: Heads,
    meaning: Meaning,
    fixed_batch: int | None,
) -> onnx.ModelProto:
    """Put the planes before the model, and give its outputs our names, shapes and meanings."""
    model = onnx.compose.add_prefix(model, _PREFIX)
    model.ir_version = max(model.ir_version, _OLDEST_IR_VERSION)
    if fixed_batch:
        model.graph.CopyFrom(_board_by_board(model.graph, fixed_batch, encoding.shape))
    graph, cells = model.graph, encoding.config.cell_count
    (board,) = fed_inputs(model)
    before, after = _Nodes("planes"), _Nodes("outputs")
    seen = _planes(before, encoding)
    before.add("Cast", seen, name=board.name, to=board.type.tensor_type.elem_type)
    for tensor in [each for each in graph.initializer if each.name == _PREFIX + COLOUR_NAME]:
        before.add("Identity", COLOUR_NAME, name=tensor.name)  # it was exported before
        graph.initializer.remove(tensor)
    del graph.input[:]
    graph.input.append(_batch_of(INPUT_NAME, cells))
    if encoding.history:
        graph.input.append(_batch_of(HISTORY_NAME, encoding.history, kind=TensorProto.INT64))

    scores, *value = (output.name for output in graph.output)
    del graph.output[:]
    scores = after.add("Identity", _logits(after, scores, heads, meaning), name=OUTPUT_NAME)
    graph.output.append(_batch_of(scores, cells))
    if value:
        served = after.add("Identity", _value(after, value[0], meaning), name=VALUE_NAME)
        graph.output.append(_batch_of(served))
    for node in reversed(before):
        graph.node.insert(0, node)
    graph.node.extend(after)
    return model


def finished(model: onnx.ModelProto, metadata: ModelMetadata) -> bytes:
    onnx.helper.set_model_props(model, metadata.to_properties())
    takes_colour = any(COLOUR_NAME in node.input for node in model.graph.node)
    if takes_colour and all(each.name != COLOUR_NAME for each in model.graph.input):
        # An input that has a value in the file is optional.
        model.graph.initializer.append(numpy_helper.from_array(np.zeros(1, "f"), COLOUR_NAME))
        model.graph.input.append(helper.make_tensor_value_info(COLOUR_NAME, TensorProto.FLOAT, [1]))
    if metadata.patterns:  # the engine reads them by name, whether or not the graph uses them
        present = {tensor.name for tensor in model.graph.initializer}
        model.graph.initializer.extend(
            numpy_helper.from_array(weights, name)
            for name, weights in initializers_of(metadata.patterns).items()
            if name not in present
        )
    content: bytes = model.SerializeToString(deterministic=True)
    try:
        onnx.checker.check_model(content)
    except onnx.checker.ValidationError as error:
        raise UnfitModelError(f"The graph is not valid ONNX ({gist(error)}); mend that.") from error
    return content


def fed_inputs(model: onnx.ModelProto) -> list[onnx.ValueInfoProto]:
    """Older files list their weights as inputs too."""
    return _fed_inputs(model.graph)


def stated_shape(tensor: onnx.ValueInfoProto) -> list[int | None]:
    sizes = tensor.type.tensor_type.shape.dim
    return [size.dim_value if size.dim_value > 0 else None for size in sizes]


def _fed_inputs(graph: onnx.GraphProto) -> list[onnx.ValueInfoProto]:
    weights = {tensor.name for tensor in graph.initializer}
    return [each for each in graph.input if each.name not in weights]


def _batch_of(name: str, *shape: int, kind: int = TensorProto.FLOAT) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(name, kind, ["batch", *shape])


def _board_by_board(graph: onnx.GraphProto, batch: int, shape: tuple[int, ...]) -> onnx.GraphProto:
    """A fixed batch size may be written into any of a graph's constants, so it is left as it is."""
    (board,) = _fed_inputs(graph)
    before, after = _Nodes("each/input"), _Nodes("each/outputs")
    copies = before.add("Concat", *[before.reshape("each/board", *shape)] * batch, axis=0)
    before.add("Cast", copies, name=board.name, to=board.type.tensor_type.elem_type)
    rows = []
    for output in graph.output:
        floats = after.add("Cast", output.name, to=TensorProto.FLOAT)
        table = after.add("Reshape", floats, after.constant([batch, -1], np.int64))
        rows.append(after.add("Gather", table, after.constant(0, np.int64), axis=0))
    body = helper.make_graph(
        [*before, *graph.node, *after],
        graph.name,
        [helper.make_tensor_value_info("each/board", TensorProto.FLOAT, shape)],
        [helper.make_tensor_value_info(row, TensorProto.FLOAT, [None]) for row in rows],
        graph.initializer,
    )
    outputs = [f"all/{place}" for place in range(len(rows))]
    return helper.make_graph(
        [helper.make_node("Scan", ["all/boards"], outputs, body=body, num_scan_inputs=1)],
        graph.name,
        [_batch_of("all/boards", *shape)],
        [_batch_of(output) for output in outputs],
    )


def _logits(nodes: _Nodes, output: str, heads: Heads, meaning: Meaning) -> str:
    scores = nodes.columns(nodes.as_floats(output, heads.width), heads.columns, heads.width)
    if meaning.is_masked:
        is_taken = nodes.add("Cast", INPUT_NAME, to=TensorProto.BOOL)
        scores = nodes.add("Where", is_taken, nodes.constant(0), scores)
        scores = nodes.add("Max", scores, nodes.constant(LEAST_LOGIT))
    if meaning.scores == "probabilities":
        positive = nodes.add("Add", nodes.add("Relu", scores), nodes.constant(LEAST_PROBABILITY))
        scores = nodes.add("Log", positive)
    return scores


def _value(nodes: _Nodes, output: str, meaning: Meaning) -> str:
    if meaning.value_order:
        chances = nodes.as_floats(output, len(meaning.value_order))
        if meaning.has_value_logits:
            chances = nodes.add("Softmax", chances, axis=1)
        return nodes.reshape(nodes.add("MatMul", chances, nodes.constant(meaning.results[:, None])))
    value = nodes.as_floats(output)
    if meaning.value_range == SIGNED:
        return value
    scale, shift = map(nodes.constant, meaning.value_scale_and_shift)
    return nodes.add("Add", nodes.add("Mul", value, scale), shift)


def _planes(nodes: _Nodes, encoding: Encoding) -> str:
    side, cells = encoding.config.board_size, encoding.config.cell_count
    ages = np.arange(encoding.history)[::-1]

    @cache
    def moves() -> str:
        """`[batch, move, cell]`: 1 on each move's cell."""
        column = nodes.as_floats(HISTORY_NAME, encoding.history, 1)
        distance = nodes.add("Abs", nodes.add("Sub", column, nodes.constant(np.arange(cells))))
        return nodes.add("Relu", nodes.one_less(distance))

    def cells_of(is_wanted: Array) -> str:
        return nodes.reshape(nodes.add("MatMul", nodes.constant([is_wanted]), moves()), cells)

    @cache
    def view(age: int) -> str:
        if not age:
            return INPUT_NAME
        return nodes.add("Mul", INPUT_NAME, nodes.one_less(cells_of(ages < age)))

    @cache
    def second() -> str:
        """Unless it is told: the other side is a mark ahead only if it began the game."""
        lead = nodes.add("MatMul", INPUT_NAME, nodes.constant([[1]] * cells))
        counted = nodes.add("Mul", lead, nodes.one_less(nodes.add("Abs", COLOUR_NAME)))
        told = nodes.add("Relu", nodes.add("Neg", COLOUR_NAME))
        return nodes.add("Sub", zeros(), nodes.add("Sub", counted, told))

    def zeros() -> str:
        return nodes.add("Sub", INPUT_NAME, INPUT_NAME)

    def turn() -> str:
        return nodes.one_less(nodes.add("Add", second(), second()))

    def marks(source: str, sign: str) -> str:
        return nodes.add("Relu", nodes.add("Mul", source, sign))

    makers: dict[str, Callable[[int], str]] = {
        "own": lambda age: nodes.add("Relu", view(age)),
        "other": lambda age: nodes.add("Relu", nodes.add("Neg", view(age))),
        "empty": lambda age: nodes.one_less(nodes.add("Abs", view(age))),
        "signed": view,
        "numbered": lambda age: nodes.add("Add", makers["other"](age), nodes.add("Abs", view(age))),
        "black": lambda age: marks(view(age), turn()),
        "white": lambda age: marks(view(age), nodes.add("Neg", turn())),
        "last": lambda age: cells_of(ages == age),
        "ones": lambda _: nodes.one_less(zeros()),
        "zeros": lambda _: zeros(),
        "first": lambda _: nodes.one_less(second()),
        "second": lambda _: second(),
        "turn": lambda _: turn(),
    }
    planes = [makers[kind](age) for kind, age in encoding.planes]
    order = np.arange(len(planes) * cells).reshape(-1, side, side)
    order = order[:, ::-1] if encoding.is_bottom_up else order
    order = order.transpose(1, 2, 0) if encoding.is_channels_last else order
    row = nodes.add("Concat", *planes, axis=1)
    return nodes.reshape(nodes.columns(row, order.ravel(), order.size), *encoding.shape)

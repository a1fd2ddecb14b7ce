"""Fitting a model's graph to the model contract."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from tictactoe_export._bounds import SIGNED
from tictactoe_export._errors import UnfitModelError, gist
from tictactoe_export._meaning import LEAST_PROBABILITY, Meaning
from tictactoe_export._planes import Encoding
from tictactoe_runtime.contract import INPUT_NAME, OUTPUT_NAME, VALUE_NAME, ModelMetadata

_PREFIX = "model/"


class _Nodes(list[onnx.NodeProto]):
    """Only operators that mean the same in every opset, as the model's own must stay as it is."""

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


def wrapped(
    model: onnx.ModelProto, encoding: Encoding, outputs: Sequence[str], meaning: Meaning
) -> onnx.ModelProto:
    """Put the planes before the model, and give its outputs our names, shapes and meanings."""
    model = onnx.compose.add_prefix(model, _PREFIX)
    graph, cells = model.graph, encoding.config.cell_count
    (board,) = fed_inputs(model)
    before, after = _Nodes("planes"), _Nodes("outputs")
    seen = _planes(before, encoding) if encoding.planes else INPUT_NAME
    before.add("Cast", seen, name=board.name, to=board.type.tensor_type.elem_type)
    graph.input.remove(board)
    graph.input.insert(0, _batch_of(INPUT_NAME, cells))

    del graph.output[:]
    scores = after.as_floats(_PREFIX + outputs[0], cells)
    if meaning.scores == "probabilities":
        positive = after.add("Add", after.add("Relu", scores), after.constant(LEAST_PROBABILITY))
        scores = after.add("Log", positive)
    graph.output.append(_batch_of(after.add("Identity", scores, name=OUTPUT_NAME), cells))
    if meaning.value_range:
        value = after.as_floats(_PREFIX + outputs[1])
        if meaning.value_range != SIGNED:
            scale, shift = map(after.constant, meaning.value_scale_and_shift)
            value = after.add("Add", after.add("Mul", value, scale), shift)
        graph.output.append(_batch_of(after.add("Identity", value, name=VALUE_NAME)))
    for node in reversed(before):
        graph.node.insert(0, node)
    graph.node.extend(after)
    return model


def finished(model: onnx.ModelProto, metadata: ModelMetadata) -> bytes:
    onnx.helper.set_model_props(model, metadata.to_properties())
    content: bytes = model.SerializeToString(deterministic=True)
    try:
        onnx.checker.check_model(content)
    except onnx.checker.ValidationError as error:
        raise UnfitModelError(f"The graph is not valid ONNX ({gist(error)}); mend that.") from error
    return content


def fed_inputs(model: onnx.ModelProto) -> list[onnx.ValueInfoProto]:
    """Older files list their weights as inputs too."""
    weights = {tensor.name for tensor in model.graph.initializer}
    return [each for each in model.graph.input if each.name not in weights]


def _batch_of(name: str, *shape: int) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(name, TensorProto.FLOAT, ["batch", *shape])


def _planes(nodes: _Nodes, encoding: Encoding) -> str:
    def ones() -> str:
        return nodes.add("Add", zeros(), nodes.constant(1))

    def zeros() -> str:
        return nodes.add("Sub", INPUT_NAME, INPUT_NAME)

    def lead() -> str:
        """0 if the mover began the game, and -1 if not."""
        return nodes.add("MatMul", INPUT_NAME, nodes.constant([[1]] * encoding.config.cell_count))

    makers: dict[str, Callable[[], str]] = {
        "own": lambda: nodes.add("Relu", INPUT_NAME),
        "other": lambda: nodes.add("Relu", nodes.add("Neg", INPUT_NAME)),
        "empty": lambda: nodes.add("Sub", nodes.constant(1), nodes.add("Abs", INPUT_NAME)),
        "signed": lambda: INPUT_NAME,
        "ones": ones,
        "zeros": zeros,
        "first": lambda: nodes.add("Add", ones(), lead()),
    }
    planes = [makers[name]() for name in encoding.planes]
    return nodes.reshape(nodes.add("Concat", *planes, axis=1), *encoding.shape)

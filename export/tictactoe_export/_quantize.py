"""A graph in 8 bits, by onnxruntime's own quantizer."""

import copy
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import onnx
from onnxruntime import quantization, set_default_logger_severity

from tictactoe_export._convert import quiet_torch
from tictactoe_export._errors import UnfitModelError, gist
from tictactoe_export._graph import fed_inputs, finished
from tictactoe_export._planes import Array
from tictactoe_runtime.contract import COLOUR_NAME, HISTORY_NAME, INPUT_NAME, ModelMetadata
from tictactoe_runtime.history import Positions, latest

_OPSET = 13  # the first with a scale for each channel
_BOARDS_PER_FEED = 16
_WARNINGS, _FATAL_ONLY = 2, 4  # onnxruntime's levels of logging

_CONVOLUTIONS, _PRODUCTS = {"Conv"}, {"Gemm", "MatMul"}
_BETWEEN_LAYERS = {"Add", "Relu"}


class FloatGraph(NamedTuple):
    """The part of a model file that may be quantized.

    `feeds` gives its inputs for positions, and `finish` makes the file from it, or from its like.
    """

    model: onnx.ModelProto
    feeds: Callable[[Positions], list[dict[str, Array]]]
    finish: Callable[[onnx.ModelProto], bytes]


def whole_file(content: bytes) -> FloatGraph:
    model = onnx.load_from_string(content)
    metadata = ModelMetadata.from_properties(
        {p.key: p.value for p in model.metadata_props}, content
    )

    def feeds(positions: Positions) -> list[dict[str, Array]]:
        parts = [
            positions[start : start + _BOARDS_PER_FEED]
            for start in range(0, len(positions), _BOARDS_PER_FEED)
        ]
        return [
            {INPUT_NAME: part.views.astype("f")}
            | ({HISTORY_NAME: latest(part.last_moves, history)} if history else {})
            for part in parts
        ]

    history = metadata.history
    return FloatGraph(model, feeds, partial(finished, metadata=metadata))


def quantized_files(graph: FloatGraph, calibration: Positions) -> Iterator[bytes]:
    """With its convolutions in 8 bits, and then with its dense layers too."""
    with TemporaryDirectory() as folder:
        source, target = Path(folder, "float.onnx"), Path(folder, "int8.onnx")
        model = _prepared(graph.model, source)
        kinds = _CONVOLUTIONS, _CONVOLUTIONS | _PRODUCTS
        choices = [names for names in dict.fromkeys(_layers(model, k) for k in kinds) if names]
        if not choices:
            raise UnfitModelError(f"{_why_nothing_to_quantize(model)}.")
        for names in choices:
            _try(
                quantization.quantize_static,
                source,
                target,
                _Feeds(graph.feeds(calibration)),
                nodes_to_quantize=list(names),
                op_types_to_quantize=[*_CONVOLUTIONS, *_PRODUCTS, *_BETWEEN_LAYERS],
                per_channel=True,
                # Clipping the rarest values leaves more levels for the rest.
                calibrate_method=quantization.CalibrationMethod.Percentile,
                extra_options={"CalibStridedMinMax": 1},  # or it holds all boards' layers at once
                activation_type=quantization.QuantType.QUInt8,
                # Without VNNI, products of full bytes overflow. The file must play alike anywhere.
                reduce_range=True,
            )
            yield graph.finish(onnx.load(target))


class _Feeds(quantization.CalibrationDataReader):  # type: ignore[misc]
    def __init__(self, feeds: list[dict[str, Array]]) -> None:
        self._feeds, self._due = feeds, iter(feeds)

    def __len__(self) -> int:
        return len(self._feeds)

    def set_range(self, start_index: int, end_index: int) -> None:
        self._due = iter(self._feeds[start_index:end_index])

    def get_next(self) -> dict[str, Array] | None:
        return next(self._due, None)


def _prepared(model: onnx.ModelProto, path: Path) -> onnx.ModelProto:
    """Fold batch normalisation into the weights, name each node, and save the result."""
    if any(node.op_type.endswith("QuantizeLinear") for node in model.graph.node):
        raise UnfitModelError("The model is quantized already; leave out --quantize.")
    model = copy.deepcopy(model)
    if any(not each.domain and each.version < _OPSET for each in model.opset_import):
        model = onnx.version_converter.convert_version(model, _OPSET)
    weights = {each.name for each in model.graph.input} - {each.name for each in fed_inputs(model)}
    for each in [each for each in model.graph.input if each.name in weights - {COLOUR_NAME}]:
        model.graph.input.remove(each)  # an older file lists them, and they then count as variable
    model.ir_version = max(model.ir_version, 7)
    onnx.save(model, path)
    _try(quantization.quant_pre_process, path, path, skip_symbolic_shape=True)
    model = onnx.load(path)
    for number, node in enumerate(model.graph.node):
        node.name = f"{node.op_type}_{number}"
    onnx.save(model, path)
    return model


def _layers(model: onnx.ModelProto, kinds: set[str]) -> tuple[str, ...]:
    """Those of these kinds that have weights, and the sums and ReLUs that join them.

    Each head's last layer stays as it is: with 256 levels of score, many moves would tie.
    """
    weights = {tensor.name for tensor in model.graph.initializer}
    layers = {
        node.name
        for node in model.graph.node
        if node.op_type in _CONVOLUTIONS | _PRODUCTS and node.input[1] in weights
    }
    leads_to_a_layer: set[str] = set()
    for node in reversed(model.graph.node):
        if node.name in layers or leads_to_a_layer.intersection(node.output):
            leads_to_a_layer.update(node.input)
    names, in_bytes = [], set[str]()
    for node in model.graph.node:
        is_layer = node.name in layers and node.op_type in kinds
        joins = node.op_type in _BETWEEN_LAYERS and in_bytes.issuperset(node.input)
        if (is_layer or joins) and node.output[0] in leads_to_a_layer:
            names.append(node.name)
            in_bytes.update(node.output)
    return tuple(names)


def _why_nothing_to_quantize(model: onnx.ModelProto) -> str:
    if any(node.op_type in ("Scan", "Loop") for node in model.graph.node):
        return "The quantizer cannot reach layers that are inside a loop; start from its source"
    return "The model has no hidden convolution or dense layer to quantize; leave out --quantize"


def _try(step: Callable[..., object], *arguments: object, **options: object) -> None:
    set_default_logger_severity(_FATAL_ONLY)
    try:
        with quiet_torch():
            step(*arguments, **options)
    except Exception as error:  # the quantizer's errors share no narrower base
        raise UnfitModelError(
            f"onnxruntime cannot quantize the model ({gist(error)}); leave out --quantize."
        ) from error
    finally:
        set_default_logger_severity(_WARNINGS)

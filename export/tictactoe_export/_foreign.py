"""An ONNX file from elsewhere, as a model file."""

import logging
import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import onnx
from google.protobuf.message import DecodeError
from onnx.external_data_helper import ExternalDataInfo, uses_external_data

from tictactoe_export._errors import UnfitModelError
from tictactoe_export._fitting import fitted
from tictactoe_export._graph import fed_inputs
from tictactoe_export._heads import Run, is_logits, is_value, try_out
from tictactoe_export._meaning import Meaning
from tictactoe_export._planes import Array, Encoding
from tictactoe_export._verify import Conversion
from tictactoe_game import InputError
from tictactoe_runtime.contract import OUTPUT_NAME, VALUE_NAME, ModelMetadata, open_session

_log = logging.getLogger("tictactoe_export")


def convert_foreign(path: Path, encoding: Encoding, told: Meaning) -> Conversion:
    model = _load(path)
    try:
        onnx.load_external_data_for_model(model, str(path.parent))
    except (onnx.checker.ValidationError, OSError, ValueError) as error:
        files = ", ".join(side_file.name for side_file in side_files(path))
        raise UnfitModelError(
            f"{path} keeps its weights in {files}, which cannot be read; put that beside it, whole."
        ) from error
    try:
        session = open_session(path, side_files=True)
    except InputError as error:
        raise UnfitModelError(f"Cannot adopt {path}: {error}") from error
    board = _the_input(model, encoding)
    kind = onnx.helper.tensor_dtype_to_np_dtype(board.type.tensor_type.elem_type)
    if encoding.is_signed and kind.kind in "bu":
        raise UnfitModelError(
            f"The model's input is {kind}, which cannot hold the -1 of the other's marks; "
            "name its planes, such as own,other."
        )
    names = [output.name for output in model.graph.output]

    def run(inputs: Array) -> Sequence[Array]:
        outputs: list[Array] = session.run(names, {board.name: inputs.astype(kind)})
        return outputs

    if len(names) > 1:
        names = _logits_and_value(names, run, encoding)
    has_value = try_out(run, encoding)
    weights = sum(math.prod(tensor.dims) for tensor in model.graph.initializer)
    metadata = ModelMetadata(encoding.config, "", weights, has_value)
    return fitted(model, names, run, encoding, told, _with_what_it_states(metadata, model))


def side_files(path: Path) -> set[Path]:
    outside = filter(uses_external_data, _load(path).graph.initializer)
    return {path.parent / ExternalDataInfo(tensor).location for tensor in outside}


def _load(path: Path) -> onnx.ModelProto:
    try:
        return onnx.load(path, format="protobuf", load_external_data=False)
    except DecodeError:
        raise UnfitModelError(
            f"{path} is not a whole ONNX file; copy it again, or for torch weights use --module."
        ) from None


def _with_what_it_states(metadata: ModelMetadata, model: onnx.ModelProto) -> ModelMetadata:
    """A file that was exported before keeps its game and its pattern network."""
    try:
        stated = ModelMetadata.from_properties({p.key: p.value for p in model.metadata_props})
    except InputError:  # it is from elsewhere
        return metadata
    if stated.config.board_size != metadata.config.board_size:
        return metadata  # the graph, which has just run, knows better
    if stated.config != metadata.config:
        raise UnfitModelError(
            f"The model says that it plays {stated.config.name}, not {metadata.config.name}; "
            f"give --win-length {stated.config.win_length}."
        )
    return replace(stated, has_value=metadata.has_value)


def _the_input(model: onnx.ModelProto, encoding: Encoding) -> onnx.ValueInfoProto:
    inputs = fed_inputs(model)
    if len(inputs) != 1 or not inputs[0].type.HasField("tensor_type"):
        names = ", ".join(each.name for each in inputs)
        raise UnfitModelError(f"The model's inputs are ({names}); give it one tensor, the board.")
    dimensions = inputs[0].type.tensor_type.shape.dim
    sizes = [size.dim_value if size.dim_value > 0 else None for size in dimensions]
    if sizes and sizes[0]:
        raise UnfitModelError(
            f"The model has a fixed batch size of {sizes[0]}; export it with a dynamic first axis."
        )
    pairs = zip(sizes[1:], encoding.shape, strict=False)
    if sizes and (
        len(sizes) != 1 + len(encoding.shape) or any(a not in (None, b) for a, b in pairs)
    ):
        found = ", ".join(str(size or "any") for size in sizes[1:])
        raise UnfitModelError(
            f"The model takes [batch, {found}], but this board size and these planes make "
            f"{encoding}; name the ones that it was trained with."
        )
    return inputs[0]


def _logits_and_value(names: list[str], run: Run, encoding: Encoding) -> list[str]:
    """Tell the outputs apart by their shapes, or where those do not tell, by our names."""
    try:
        outputs = run(encoding.encode(np.zeros((2, encoding.config.cell_count))))
    except Exception:  # trying the model out will say why
        return names
    shapes = {name: np.asarray(output) for name, output in zip(names, outputs, strict=True)}
    logits = [name for name, output in shapes.items() if is_logits(output, 2, encoding)]
    values = [name for name, output in shapes.items() if is_value(output, 2)]
    logits = [OUTPUT_NAME] if OUTPUT_NAME in logits else logits
    values = [VALUE_NAME] if VALUE_NAME in values else values
    if len(logits) == len(values) == 1 or (logits == [OUTPUT_NAME] and not values):
        if others := [name for name in names if name not in logits + values]:
            _log.info("These outputs are left out: %s.", ", ".join(others))
        return logits + values
    found = ", ".join(f"{name} {list(output.shape)}" for name, output in shapes.items())
    raise UnfitModelError(
        f"For 2 boards the outputs are {found}; keep one logit for each cell and at most one "
        f"value, or name those two {OUTPUT_NAME} and {VALUE_NAME}."
    )

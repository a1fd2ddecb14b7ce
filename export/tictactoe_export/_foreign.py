"""An ONNX file from elsewhere, as a model file."""

import copy
import math
from contextlib import suppress
from pathlib import Path

import onnx
from google.protobuf.message import DecodeError
from onnx.external_data_helper import ExternalDataInfo, uses_external_data
from onnxscript.optimizer import remove_unused_nodes

from tictactoe_export._errors import UnfitModelError
from tictactoe_export._fitting import fitted
from tictactoe_export._graph import OLDEST_OPSET, fed_inputs, stated_shape
from tictactoe_export._io_spec import IoSpec
from tictactoe_export._original import Original, Trial
from tictactoe_export._planes import Array
from tictactoe_export._verify import Conversion
from tictactoe_game import GameConfig, InputError
from tictactoe_runtime import OnnxPolicy
from tictactoe_runtime.contract import HISTORY_NAME, INPUT_NAME, ModelMetadata, open_session


def convert_foreign(path: Path, config: GameConfig, io_spec: IoSpec) -> Conversion:
    model = read_graph(path)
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
    board = _the_input(model)
    kind = onnx.helper.tensor_dtype_to_np_dtype(board.type.tensor_type.elem_type)
    names = [output.name for output in model.graph.output if output.type.HasField("tensor_type")]

    def run(inputs: Array) -> dict[str, Array]:
        return dict(zip(names, session.run(names, {board.name: inputs.astype(kind)}), strict=True))

    def to_graph(trial: Trial) -> onnx.ModelProto:
        if trial.encoding.is_signed and kind.kind in "bu":
            raise UnfitModelError(
                f"The model's input is {kind}, which cannot hold the -1 of the other's marks; "
                "name its planes, such as own,other."
            )
        return _with_only(model, trial.heads.names)

    weights = sum(math.prod(tensor.dims) for tensor in model.graph.initializer)
    new = ModelMetadata(config, "", weights, plays_set_ups=True)
    metadata = _what_it_states(model, path, config) or new
    return fitted(Original(run, to_graph, stated_shape(board)), metadata, io_spec)


def game_served_by(path: Path) -> GameConfig | None:
    with suppress(InputError):
        return OnnxPolicy.load(path).config
    return None


def as_served(path: Path, config: GameConfig) -> Conversion | None:
    """The file itself, if it can be served for that game as it is."""
    if game_served_by(path) != config:
        return None
    policy = OnnxPolicy(content := path.read_bytes(), path.stem)
    return Conversion(content, lambda positions: policy.predict(*positions.arrays))


def side_files(path: Path) -> set[Path]:
    outside = filter(uses_external_data, read_graph(path).graph.initializer)
    return {path.parent / ExternalDataInfo(tensor).location for tensor in outside}


def read_graph(path: Path) -> onnx.ModelProto:
    """Without the weights that it keeps in other files."""
    try:
        model = onnx.load(path, format="protobuf", load_external_data=False)
    except DecodeError:
        model = onnx.ModelProto()
    if not model.HasField("graph"):
        raise UnfitModelError(
            f"{path} is not a whole ONNX file; copy it again, or for torch weights use --module."
        )
    return model


def metadata_of(model: onnx.ModelProto, path: Path) -> ModelMetadata:
    return ModelMetadata.from_properties({p.key: p.value for p in model.metadata_props}, path)


def _with_only(original: onnx.ModelProto, names: list[str]) -> onnx.ModelProto:
    """Further heads would cost time at each move."""
    model, outputs = copy.deepcopy(original), {each.name: each for each in original.graph.output}
    del model.graph.output[:]
    model.graph.output.extend(outputs[name] for name in names)
    if len(names) < len(outputs):
        remove_unused_nodes(model)
    if any(not each.domain and each.version < OLDEST_OPSET for each in model.opset_import):
        model = onnx.version_converter.convert_version(model, OLDEST_OPSET)
    return model


def _what_it_states(model: onnx.ModelProto, path: Path, config: GameConfig) -> ModelMetadata | None:
    """A file that was exported before keeps its game and its pattern network."""
    try:
        stated = metadata_of(model, path)
    except InputError:  # it is from elsewhere
        return None
    if stated.config.board_size != config.board_size:
        return None  # trying the graph out will tell which is right
    if stated.config != config:
        rule = "" if stated.config.rule is config.rule else f" --rule {stated.config.rule}"
        raise UnfitModelError(
            f"The model says that it plays {stated.config.name}, not {config.name}; "
            f"give --win-length {stated.config.win_length}{rule}."
        )
    return stated


def _the_input(model: onnx.ModelProto) -> onnx.ValueInfoProto:
    inputs = fed_inputs(model)
    if [each.name for each in inputs] == [INPUT_NAME, HISTORY_NAME]:
        raise UnfitModelError(
            "The model has been exported already; serve it as it is, give only --quantize, "
            "or start from its source."
        )
    if len(inputs) != 1 or not inputs[0].type.HasField("tensor_type"):
        names = ", ".join(each.name for each in inputs)
        raise UnfitModelError(f"The model's inputs are ({names}); give it one tensor, the board.")
    return inputs[0]

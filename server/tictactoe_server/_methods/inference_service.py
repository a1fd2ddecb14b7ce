"""The methods of the Open Inference Protocol (KServe v2)."""

from functools import partial
from importlib.metadata import version
from importlib.resources import files
from typing import Any

import numpy as np
from google.protobuf.descriptor_pb2 import FileDescriptorSet
from google.protobuf.descriptor_pool import DescriptorPool
from google.protobuf.message_factory import GetMessageClass

from tictactoe_game import MAX_LAST_MOVES, CellValueError, InputError, O, Rule, X
from tictactoe_game.checks import check_cells, quote
from tictactoe_runtime import OnnxPolicy
from tictactoe_server._methods.batches import check_batch_size
from tictactoe_server._methods.messages import read_game
from tictactoe_server._methods.table import Deadline, Handler, Method, Plan, methods_of
from tictactoe_server._methods.tensors import Array, add_tensor, read_tensor
from tictactoe_server._models.store import ModelStore
from tictactoe_server._refusals import RefusalError
from tictactoe_server._vitals import Vitals
from tictactoe_server._work.jobs import Batch

INFERENCE_SERVICE = "inference.GRPCInferenceService"

_POOL = DescriptorPool()
_POOL.Add(
    FileDescriptorSet.FromString(
        (files("tictactoe_api.v1") / "open_inference.binpb").read_bytes()
    ).file[0]
)

_OUTPUTS = {"move": "INT32", "scores": "FP32", "x_expected_score": "FP32"}
_LONGEST_ID = 1024


def inference_service(store: ModelStore, vitals: Vitals) -> list[Method]:
    models = _Models(store)
    handlers: dict[str, Handler] = {
        "ServerLive": lambda *_: _message("ServerLiveResponse", live=vitals.is_alive()),
        "ServerReady": lambda *_: _message("ServerReadyResponse", ready=vitals.is_ready()),
        "ServerMetadata": partial(_server_metadata, version("tictactoe-service")),
        "ModelReady": models.ready,
        "ModelMetadata": models.metadata,
        "ModelInfer": models.infer,
    }
    service = _POOL.FindServiceByName(INFERENCE_SERVICE)
    return methods_of(service, handlers, {"ModelInfer"}, probes={"ServerLive", "ServerReady"})


def _message(kind: str, /, **fields: Any) -> Any:
    return GetMessageClass(_POOL.FindMessageTypeByName(f"inference.{kind}"))(**fields)


def _server_metadata(release: str, _request: Any, _deadline: Deadline) -> Any:
    facts = {"name": "tictactoe-server", "version": release, "extensions": ["binary_tensor_data"]}
    return _message("ServerMetadataResponse", **facts)


class _Models:
    def __init__(self, store: ModelStore) -> None:
        self._store = store

    def ready(self, request: Any, _deadline: Deadline) -> Any:
        try:
            self._store.catalog.named(_reference(request.name, request.version))
        except RefusalError:
            return _message("ModelReadyResponse", ready=False)
        return _message("ModelReadyResponse", ready=True)

    def metadata(self, request: Any, _deadline: Deadline) -> Any:
        """An alias has the versions of all its models, and the outputs that they share."""
        catalog = self._store.catalog
        model = catalog.named(_reference(request.name, request.version))
        alias = None if request.version else catalog.aliases.get(request.name)
        members = list(alias.weights) if alias else [model]
        cells, history = model.config.cell_count, max(member.history for member in members)
        inputs = [{"name": "board", "datatype": "INT32", "shape": [-1, cells]}]
        inputs += [{"name": "last_moves", "datatype": "INT32", "shape": [-1, -1]}] * bool(history)
        return _message(
            "ModelMetadataResponse",
            name=request.name,
            versions=list(dict.fromkeys(member.version for member in members)),
            platform="onnx_onnxv1",
            inputs=inputs,
            outputs=[
                {"name": name, "datatype": kind, "shape": [-1, cells] if name == "scores" else [-1]}
                for name, kind in _OUTPUTS.items()
                if all(name in _outputs_of(member) for member in members)
            ],
            properties={
                "board_size": str(model.board_size),
                "win_length": str(model.win_length),
                "rule": model.config.rule.value,
            }
            | ({"history": str(history)} if history else {}),
        )

    def infer(self, request: Any, _deadline: Deadline) -> Plan[Any]:
        model = self._store.catalog.named(_reference(request.model_name, request.model_version))
        if len(request.id) > _LONGEST_ID:
            raise InputError(f"id may have {_LONGEST_ID:,} characters at most.")
        boards, wanted = _read_boards(request, model), _wanted_outputs(request, model)
        first_player, last_moves = _read_first_player(request), _read_last_moves(request, boards)
        work = partial(model.batch_evaluate, boards, first_player, last_moves=last_moves)
        result = yield Batch(model, len(boards), lambda checkpoint: work(checkpoint=checkpoint))
        arrays = dict(zip(_OUTPUTS, result, strict=True))
        credit = {"model_name": model.name, "model_version": model.version}
        response = _message("ModelInferResponse", id=request.id, **credit)
        for name in wanted:
            add_tensor(
                response, name, _OUTPUTS[name], arrays[name], bool(request.raw_input_contents)
            )
        return response


def _reference(name: str, model_version: str) -> str:
    return f"{name}@{model_version}" if model_version else name


def _outputs_of(model: OnnxPolicy) -> list[str]:
    return [name for name in _OUTPUTS if model.has_value or name != "x_expected_score"]


def _wanted_outputs(request: Any, model: OnnxPolicy) -> list[str]:
    offered = _outputs_of(model)
    if len(request.outputs) > len(_OUTPUTS):
        raise InputError(f"Ask for each output once: {', '.join(offered)}.")
    for output in request.outputs:
        if output.name not in offered:
            raise InputError(
                f"{model.name} has no output {quote(output.name)}; it has {', '.join(offered)}."
            )
        if "classification" in output.parameters or "shared_memory_region" in output.parameters:
            raise InputError("The classification and shared memory extensions are not supported.")
    return list(dict.fromkeys(output.name for output in request.outputs)) or offered


def _parameters(request: Any, name: str) -> list[Any]:
    """It is the request's parameter, but is taken from the input too, and never passed over."""
    places = (request.parameters, *(tensor.parameters for tensor in request.inputs))
    return [each[name] for each in places if name in each]


def _read_win_length(request: Any) -> int | None:
    """The model fixes the game, so this can only catch a caller who means another."""
    lengths = {each.int64_param or each.uint64_param for each in _parameters(request, "win_length")}
    if 0 in lengths or len(lengths) > 1:
        raise InputError("The parameter win_length must be one whole number, of 1 or more.")
    return lengths.pop() if lengths else None


def _read_rule(request: Any) -> Rule | None:
    """As with the win length, the model fixes it."""
    names = {each.string_param.lower() for each in _parameters(request, "rule")}
    if names - set(Rule) or len(names) > 1:
        raise InputError('The parameter rule must be the string "freestyle", "exact" or "renju".')
    return Rule(names.pop()) if names else None


def _read_first_player(request: Any) -> int:
    names = {each.string_param.upper() for each in _parameters(request, "first_player")}
    if names - {"X", "O"} or len(names) > 1:
        raise InputError('The parameter first_player must be the string "X" or "O".')
    return O if "O" in names else X


def _read_boards(request: Any, model: OnnxPolicy) -> Array:
    names = [tensor.name for tensor in request.inputs[:3]]
    if sorted(names) not in (["board"], ["board", "last_moves"]):
        raise InputError("The request needs one input named board, and may have last_moves.")
    tensor = request.inputs[names.index("board")]
    if len(tensor.shape) != 2 or min(tensor.shape) < 0:
        wanted = f"[batch, {model.config.cell_count}]"
        raise InputError(f"board needs the shape {wanted}, not {quote(tensor.shape[:9])}.")
    config = read_game(tensor.shape[1], _read_win_length(request), _read_rule(request), model)
    check_batch_size(tensor.shape[0], config)
    boards = read_tensor(request, names.index("board"))
    is_cell = (boards == 0) | (np.abs(boards) == 1)
    for row in np.flatnonzero(~is_cell.all(axis=1))[:1]:
        try:
            check_cells(boards[row].tolist())
        except CellValueError as error:
            raise CellValueError(f"Board {row}: {error}") from None
    return boards.astype(np.int8, copy=False)


def _read_last_moves(request: Any, boards: Array) -> Array | None:
    if len(request.inputs) == 1:
        return None
    place = int(request.inputs[1].name == "last_moves")
    shape = request.inputs[place].shape
    if len(shape) != 2 or shape[0] != len(boards) or not 0 <= shape[1] <= MAX_LAST_MOVES:
        raise InputError(
            f"last_moves needs the shape [{len(boards)}, up to {MAX_LAST_MOVES}], with -1 where a "
            f"board has fewer; not {quote(shape[:9])}."
        )
    moves = read_tensor(request, place)
    if not np.isin(moves, range(-1, boards.shape[1])).all():
        raise InputError(f"last_moves must hold cells, from 0 to {boards.shape[1] - 1}, or -1.")
    return moves.astype(np.int16)

"""The methods of the Open Inference Protocol (KServe v2)."""

from functools import partial
from typing import Any

import numpy as np

from tictactoe_game import MAX_LAST_MOVES, CellValueError, GameConfig, InputError, O, Rule, X
from tictactoe_game.checks import check_cells, quote
from tictactoe_runtime import OnnxPolicy
from tictactoe_server._counters import ServerCounters
from tictactoe_server._health import Health
from tictactoe_server._methods.batches import check_batch_size
from tictactoe_server._methods.inference_models import (
    OUTPUTS,
    POOL,
    Descriptions,
    find_models,
    message,
    outputs_of,
)
from tictactoe_server._methods.inference_statistics import Inference, Statistics
from tictactoe_server._methods.messages import read_game
from tictactoe_server._methods.table import Deadline, Handler, Method, Plan, methods_of
from tictactoe_server._methods.tensors import Array, add_tensor, read_tensor
from tictactoe_server._models.split import Split, has_history_for_all
from tictactoe_server._models.store import ModelStore
from tictactoe_server._work.jobs import Batch
from tictactoe_support.release import version

INFERENCE_SERVICE = "inference.GRPCInferenceService"

_EXTENSIONS = "binary_tensor_data", "model_configuration", "statistics"
_LONGEST_ID = 1024


def inference_service(store: ModelStore, health: Health, counters: ServerCounters) -> list[Method]:
    statistics = Statistics(counters)
    descriptions = Descriptions(store, statistics)
    handlers: dict[str, Handler] = {
        "ServerLive": lambda *_: message("ServerLiveResponse", live=health.is_alive()),
        "ServerReady": lambda *_: message("ServerReadyResponse", ready=health.is_ready()),
        "ServerMetadata": _server_metadata,
        "ModelReady": descriptions.ready,
        "ModelMetadata": descriptions.metadata,
        "ModelInfer": partial(_timed_inference, store, statistics),
        "ModelConfig": descriptions.config,
        "ModelStatistics": descriptions.statistics,
        "RepositoryIndex": descriptions.index,
    }
    service = POOL.FindServiceByName(INFERENCE_SERVICE)
    return methods_of(service, handlers, {"ModelInfer"}, probes={"ServerLive", "ServerReady"})


def _server_metadata(_request: Any, _deadline: Deadline) -> Any:
    facts = {"name": "tictactoe-server", "version": version(), "extensions": _EXTENSIONS}
    return message("ServerMetadataResponse", **facts)


def _timed_inference(
    store: ModelStore, statistics: Statistics, request: Any, _deadline: Deadline
) -> Plan[Any]:
    split = find_models(store.catalog, request.model_name, request.model_version)
    with statistics.timing(request.model_name.partition("@")[0], split.heaviest) as inference:
        return (yield from _infer(request, split, inference))


def _infer(request: Any, split: Split, inference: Inference) -> Plan[Any]:
    if len(request.id) > _LONGEST_ID:
        raise InputError(f"id may have {_LONGEST_ID:,} characters at most.")
    boards = _read_boards(request, split.config)
    first_player, last_moves = _read_first_player(request), _read_last_moves(request, boards)

    def can_take(model: OnnxPolicy) -> bool:
        has_outputs = all(output.name in outputs_of(model) for output in request.outputs)
        return has_outputs and has_history_for_all(boards, last_moves, model)

    model = inference.model = split.draw(None, can_take)
    wanted = _wanted_outputs(request, model)
    inference.boards = len(boards)
    inference.end_stage()

    outputs = (name in wanted for name in OUTPUTS)
    found = yield (job := Batch(model, boards, first_player, last_moves, *outputs))
    found.require_good_boards()
    inference.end_stage(job.started_at)
    inference.end_stage()
    arrays = dict(zip(OUTPUTS, (found.moves, found.scores, found.x_expected_scores), strict=True))
    credit = {"model_name": model.name, "model_version": model.version}
    response = message("ModelInferResponse", id=request.id, **credit)
    for name in wanted:
        add_tensor(response, name, OUTPUTS[name], arrays[name], bool(request.raw_input_contents))
    return response


def _wanted_outputs(request: Any, model: OnnxPolicy) -> list[str]:
    offered = outputs_of(model)
    if len(request.outputs) > len(OUTPUTS):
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


def _read_boards(request: Any, game: GameConfig) -> Array:
    names = [tensor.name for tensor in request.inputs[:3]]
    if sorted(names) not in (["board"], ["board", "last_moves"]):
        raise InputError("The request needs one input named board, and may have last_moves.")
    tensor = request.inputs[names.index("board")]
    if len(tensor.shape) != 2 or min(tensor.shape) < 0:
        wanted = f"[batch, {game.cell_count}]"
        raise InputError(f"board needs the shape {wanted}, not {quote(tensor.shape[:9])}.")
    config = read_game(tensor.shape[1], _read_win_length(request), _read_rule(request), game)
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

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
from tictactoe_server._models.split import Split, can_play_all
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
    boards, first_player, next_player = _read_boards(request, split.config)
    last_moves = _read_last_moves(request, boards)

    def can_take(model: OnnxPolicy) -> bool:
        has_outputs = all(output.name in outputs_of(model) for output in request.outputs)
        return has_outputs and can_play_all(boards, last_moves, bool(next_player), model)

    model = inference.model = split.draw(None, can_take)
    wanted = _wanted_outputs(request, model)
    inference.boards = len(boards)
    inference.end_stage()

    moves, scores, values = (name in wanted for name in OUTPUTS)
    job = Batch(model, boards, first_player, last_moves, moves, scores, values, next_player)
    found = yield job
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


def _read_parameters(request: Any) -> tuple[int | None, Rule | None, int, int | None]:
    """The win length, the rule, and the first and next players. The model fixes the game, so the
    first two can only catch a caller who means another. Any that is on an input counts too."""
    given = [each.parameters for each in (request, *request.inputs[:3]) if each.parameters]
    if not given:
        return None, None, X, None
    lengths, rules, first, following = (
        [each[name] for each in given if name in each]
        for name in ("win_length", "rule", "first_player", "next_player")
    )
    length = {each.int64_param or each.uint64_param for each in lengths}
    if 0 in length or len(length) > 1:
        raise InputError("The parameter win_length must be one whole number, of 1 or more.")
    rule = {each.string_param.lower() for each in rules}
    if rule - set(Rule) or len(rule) > 1:
        raise InputError('The parameter rule must be the string "freestyle", "exact" or "renju".')
    players = _player("first_player", first) or X, _player("next_player", following)
    return max(length, default=None), Rule(*rule) if rule else None, *players


def _player(name: str, parameters: list[Any]) -> int | None:
    player = {each.string_param.upper() for each in parameters}
    if player - {"X", "O"} or len(player) > 1:
        raise InputError(f'The parameter {name} must be the string "X" or "O".')
    return (O if "O" in player else X) if player else None


def _read_boards(request: Any, game: GameConfig) -> tuple[Array, int, int | None]:
    names = [tensor.name for tensor in request.inputs[:3]]
    if sorted(names) not in (["board"], ["board", "last_moves"]):
        raise InputError("The request needs one input named board, and may have last_moves.")
    tensor = request.inputs[names.index("board")]
    if len(shape := tensor.shape[:9]) != 2 or min(shape) < 0:
        wanted = f"[batch, {game.cell_count}]"
        raise InputError(f"board needs the shape {wanted}, not {quote(shape)}.")
    win_length, rule, first_player, next_player = _read_parameters(request)
    check_batch_size(shape[0], read_game(shape[1], win_length, rule, game))
    boards = read_tensor(request, names.index("board"))
    if np.count_nonzero(is_wrong := np.sign(boards) != boards):  # as int8 it might pass for a cell
        row = is_wrong.any(axis=1).argmax()
        try:
            check_cells(boards[row].tolist())
        except CellValueError as error:
            raise CellValueError(f"Board {row}: {error}") from None
    return boards.astype(np.int8, copy=False), first_player, next_player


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

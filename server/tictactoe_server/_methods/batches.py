"""The methods about many boards."""

from functools import partial
from typing import Any, TypeVar

import numpy as np

from tictactoe_api import MAX_BATCH_BOARDS, MAX_BATCH_CELLS
from tictactoe_api.v1 import move_service_pb2 as pb
from tictactoe_game import BOARD_SIZES, MAX_LAST_MOVES, GameConfig, InputError, LimitExceededError
from tictactoe_runtime import Evaluation, OnnxPolicy
from tictactoe_server._methods.messages import (
    read_first_player,
    read_game,
    read_next_player,
    read_rule,
)
from tictactoe_server._methods.packed import packed_sint32s
from tictactoe_server._methods.table import Deadline, Plan
from tictactoe_server._methods.tensors import Array
from tictactoe_server._models.split import Split, can_play_all
from tictactoe_server._models.store import ModelStore
from tictactoe_server._work.jobs import Batch

_Request = pb.BatchChooseMoveRequest | pb.BatchMoveScoresRequest
_Response = TypeVar("_Response", pb.BatchChooseMoveResponse, pb.BatchMoveScoresResponse)


class Batches:
    def __init__(self, store: ModelStore) -> None:
        self._store = store

    def batch_choose_move(
        self, request: pb.BatchChooseMoveRequest, _deadline: Deadline
    ) -> Plan[pb.BatchChooseMoveResponse]:
        found = yield (job := self._job_for(request, with_moves=True))
        moves = packed_sint32s(pb.BatchChooseMoveResponse.MOVES_FIELD_NUMBER, found.moves)
        return _completed(pb.BatchChooseMoveResponse.FromString(moves), job.model, found)

    def batch_move_scores(
        self, request: pb.BatchMoveScoresRequest, _deadline: Deadline
    ) -> Plan[pb.BatchMoveScoresResponse]:
        found = yield (job := self._job_for(request, with_scores=True))
        scores = found.scores.astype("<f4", copy=False).tobytes()
        return _completed(pb.BatchMoveScoresResponse(scores=scores), job.model, found)

    def _job_for(self, request: _Request, **outputs: Any) -> Batch:
        split = self._models_for(request)
        boards = _read_boards(request.boards, split.config)
        first_player = read_first_player(request.first_player)
        next_player = read_next_player(request.next_player)
        last_moves = _read_last_moves(request.last_moves, len(boards))
        model = split.draw(None, partial(can_play_all, boards, last_moves, bool(next_player)))
        return Batch(model, boards, first_player, last_moves, **outputs, next_player=next_player)

    def _models_for(self, request: _Request) -> Split:
        catalog = self._store.catalog
        named = catalog.named(request.model) if request.model else None
        game = named.config if named else None
        size = request.board_size or (game.board_size if game else 0)
        win_length = request.win_length if request.HasField("win_length") else None
        if size not in BOARD_SIZES:
            GameConfig(size)  # which says what is wrong with it
        config = read_game(size * size, win_length, read_rule(request.rule), game)
        return named or catalog.default_for(config)


def check_batch_size(count: int, config: GameConfig) -> None:
    if count > MAX_BATCH_BOARDS:
        raise LimitExceededError(
            f"A batch may have at most {MAX_BATCH_BOARDS:,} boards, not {count:,}."
        )
    if count * config.cell_count > MAX_BATCH_CELLS:
        raise LimitExceededError(
            f"A batch may have at most {MAX_BATCH_CELLS:,} cells, which is "
            f"{MAX_BATCH_CELLS // config.cell_count:,} of these boards, not {count:,}."
        )


def _read_boards(content: bytes, config: GameConfig) -> Array:
    count, left_over = divmod(len(content), config.cell_count)
    check_batch_size(count, config)
    if left_over:
        raise InputError(
            f"boards has {len(content):,} bytes, which is not a whole number "
            f"of boards of {config.cell_count} cells."
        )
    return np.frombuffer(content, np.int8).reshape(count, config.cell_count)


def _read_last_moves(content: bytes, count: int) -> Array | None:
    if not content:
        return None
    if not count or len(content) % (2 * count) or len(content) > 2 * count * MAX_LAST_MOVES:
        raise InputError(
            f"last_moves has {len(content):,} bytes; it needs equally many int16 for each of the "
            f"{count:,} boards, up to {MAX_LAST_MOVES}, with -1 where a board has fewer."
        )
    return np.frombuffer(content, "<i2").reshape(count, -1)


def _completed(response: _Response, model: OnnxPolicy, found: Evaluation) -> _Response:
    response.model, response.model_version = model.name, model.version
    for index, error in found.errors.items():
        response.errors.add(index=index, reason=error.reason, message=str(error))
    return response

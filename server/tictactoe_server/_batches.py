"""The methods about many boards."""

import math
from collections.abc import Callable
from concurrent.futures import Future
from time import thread_time
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from tictactoe_api import MAX_BATCH_BOARDS
from tictactoe_api.v1 import move_service_pb2 as pb
from tictactoe_game import GameConfig, InputError, LimitExceededError
from tictactoe_runtime import BatchResult, OnnxPolicy
from tictactoe_server._call import Call
from tictactoe_server._lane import Lane
from tictactoe_server._messages import read_first_player, read_game
from tictactoe_server._model_store import ModelStore

Array = NDArray[Any]
_Request = pb.BatchChooseMoveRequest | pb.BatchMoveScoresRequest
_Response = TypeVar("_Response", pb.BatchChooseMoveResponse, pb.BatchMoveScoresResponse)

_MOVES_TAG = b"\x0a"  # field 1, packed

# For a batch this quick, the trip to the lane and back would cost as much as the work.
_QUICK_SECONDS = 0.0005


class Batches:
    def __init__(self, store: ModelStore, lane: Lane) -> None:
        self._store, self._lane = store, lane
        self._last_seconds_a_board: WeakKeyDictionary[OnnxPolicy, float] = WeakKeyDictionary()

    def batch_choose_move(
        self, request: pb.BatchChooseMoveRequest, call: Call
    ) -> pb.BatchChooseMoveResponse | Future[pb.BatchChooseMoveResponse]:
        return self._answer(request, call, OnnxPolicy.batch_choose_move, _moves_response)

    def batch_move_scores(
        self, request: pb.BatchMoveScoresRequest, call: Call
    ) -> pb.BatchMoveScoresResponse | Future[pb.BatchMoveScoresResponse]:
        return self._answer(request, call, OnnxPolicy.batch_move_scores, _scores_response)

    def _answer(
        self,
        request: _Request,
        call: Call,
        run: Callable[[OnnxPolicy, Array, int], BatchResult],
        respond: Callable[[Array], _Response],
    ) -> _Response | Future[_Response]:
        model = self._model_for(request)
        boards = _read_boards(request.boards, model.config)
        first_player = read_first_player(request.first_player)

        def work() -> _Response:
            started = thread_time()
            result = run(model, boards, first_player)
            response = respond(result.values)
            response.model, response.model_version = model.name, model.version
            for index, error in result.errors.items():
                response.errors.add(index=index, reason=error.reason, message=str(error))
            self._last_seconds_a_board[model] = (thread_time() - started) / max(len(boards), 1)
            return response

        is_quick = len(boards) * self._last_seconds_a_board.get(model, math.inf) < _QUICK_SECONDS
        return work() if is_quick and self._lane.is_idle else self._lane.submit(call, work)

    def _model_for(self, request: _Request) -> OnnxPolicy:
        catalog = self._store.catalog
        model = catalog.named(request.model) if request.model else None
        size = request.board_size or (model.board_size if model else 0)
        win_length = request.win_length if request.HasField("win_length") else None
        config = read_game(GameConfig(size).cell_count, win_length, model)
        return model or catalog.default_for(config)


def _read_boards(content: bytes, config: GameConfig) -> Array:
    count, left_over = divmod(len(content), config.cell_count)
    if count > MAX_BATCH_BOARDS:
        raise LimitExceededError(
            f"A batch may have at most {MAX_BATCH_BOARDS:,} boards, not {count:,}."
        )
    if left_over:
        raise InputError(
            f"boards has {len(content):,} bytes, which is not a whole number "
            f"of boards of {config.cell_count} cells."
        )
    return np.frombuffer(content, np.int8).reshape(count, config.cell_count)


def _moves_response(moves: Array) -> pb.BatchChooseMoveResponse:
    """Build the field from its wire form, which spares a Python integer for each board.

    A sint32 from -1 to 63 is one zigzag byte. The length is a varint, padded to two bytes.
    """
    moves = moves.astype(np.int8)
    zigzag = (moves << 1 ^ moves >> 7).tobytes()
    length = bytes([len(zigzag) & 0x7F | 0x80, len(zigzag) >> 7])
    return pb.BatchChooseMoveResponse.FromString(_MOVES_TAG + length + zigzag)


def _scores_response(scores: Array) -> pb.BatchMoveScoresResponse:
    return pb.BatchMoveScoresResponse(scores=scores.astype("<f4", copy=False).tobytes())

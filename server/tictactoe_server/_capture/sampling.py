"""Drawing positions from the calls that were answered. Nothing of the caller's is in reach here."""

import logging
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from random import random
from typing import Any

import numpy as np

from tictactoe_records import position_as_json
from tictactoe_runtime import Evaluation
from tictactoe_runtime.history import NO_MOVE
from tictactoe_server._capture.writer import CaptureWriter
from tictactoe_server._logs import log
from tictactoe_server._methods.messages import read_board
from tictactoe_server._methods.table import Handler, Method, Plan
from tictactoe_server._models.store import ModelStore
from tictactoe_server._work.boards import Board
from tictactoe_server._work.jobs import Batch, Search

_BATCH_METHODS = "BatchChooseMove", "BatchMoveScores", "ModelInfer"
_MOVE_IN: dict[str, Callable[[Any], int]] = {
    "ChooseMove": lambda response: response.move,
    "QuantumBranch": lambda response: response.move,
    "MoveScores": lambda response: response.ranked_moves[0],
    "Analyze": lambda response: response.moves[0].move,
    "StreamAnalysis": lambda response: response.moves[0].move,
}


class Sampler:
    def __init__(self, rate: float, store: ModelStore, writer: CaptureWriter) -> None:
        self._rate, self._store, self._writer = rate, store, writer
        self._random = np.random.default_rng()

    def watching(self, method: Method) -> Method:
        if method.name not in (*_MOVE_IN, *_BATCH_METHODS):
            return method
        return replace(method, handler=partial(self._handle, method.name, method.handler))

    def _handle(self, name: str, handler: Handler, request: Any, deadline: Any) -> Any:
        plan: Any = handler(request, deadline)
        is_drawn = name in _BATCH_METHODS or random() < self._rate
        return self._watch(name, request, plan) if is_drawn and self._writer.room else plan

    def _watch(self, name: str, request: Any, plan: Plan[Any]) -> Plan[Any]:
        job = result = None
        try:
            result = yield (job := next(plan))
            plan.send(result)
        except StopIteration as end:
            response = end.value
        try:
            if isinstance(job, Batch) and result:
                self._keep_some(name, job, result)
            elif job:
                self._keep(name, request, response, isinstance(job, Search))
        except Exception as error:  # as when its model has just been removed
            log("position not captured", logging.DEBUG, error)
        return response

    def _keep(self, name: str, request: Any, response: Any, is_searched: bool) -> None:
        board, _ = read_board(request.position, request.model, self._store.catalog)
        answer: dict[str, Any] = {"method": name, "engine": "search" if is_searched else "policy"}
        if level := getattr(request, "level", 0):
            answer["level"] = level
        answer |= {"model": response.model, "model_version": response.model_version}
        self._writer.add(partial(_fields, board, answer, _MOVE_IN[name](response)))

    def _keep_some(self, name: str, job: Batch, found: Evaluation) -> None:
        is_drawn = self._random.random(job.boards) < self._rate
        rows = np.flatnonzero(is_drawn & (found.players != 0))[: self._writer.room]
        moves = found.scores[rows].argmax(axis=1) if found.moves is None else found.moves[rows]
        last_moves = np.empty((len(rows), 0)) if job.last_moves is None else job.last_moves[rows]
        answer = {"method": name, "engine": "policy", "model": job.model.name}
        answer["model_version"] = job.model.version
        cells, config = job.cells[rows].astype(np.int8), job.model.config
        players = job.first_player, job.next_player

        def fields_of(row: int) -> dict[str, Any]:
            known = [move for move in last_moves[row].tolist() if move != NO_MOVE]
            board = Board(config, cells[row].tobytes(), *players, known, needs_last_moves=False)
            return _fields(board, answer, int(moves[row]))

        for row in range(len(rows)):
            self._writer.add(partial(fields_of, row))


def _fields(board: Board, answer: dict[str, Any], move: int) -> dict[str, Any]:
    return position_as_json(board.checked()) | answer | {"move": move}

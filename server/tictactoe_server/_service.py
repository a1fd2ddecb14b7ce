"""The path that every call takes, from either port: token, parsing, handler, metrics, refusal."""

import logging
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from time import perf_counter
from typing import Any, NoReturn

from google.protobuf.message import DecodeError, Message

from tictactoe_api.v1 import move_service_pb2 as pb
from tictactoe_game import InputError
from tictactoe_server._batches import Batches
from tictactoe_server._budget import Budget
from tictactoe_server._call import Call
from tictactoe_server._errors import RefusalError, caller_gone, refusal_for
from tictactoe_server._lane import Lane
from tictactoe_server._logs import log
from tictactoe_server._metrics import MethodMetrics, Metrics
from tictactoe_server._model_store import ModelStore
from tictactoe_server._moves import Moves, search_disabled
from tictactoe_server._security import Tokens
from tictactoe_server._settings import Settings

Parser = Callable[[type[Message], bytes], Message]
Answer = Message | RefusalError
_Handler = Callable[[Any, Call], Message | Future[Any]]


def parse_binary(message_type: type[Message], body: bytes) -> Message:
    try:
        return message_type.FromString(body)
    except (DecodeError, UnicodeDecodeError):
        raise InputError(f"The request's bytes are not a {message_type.__name__}.") from None


@dataclass(frozen=True, slots=True)
class Method:
    name: str
    request_type: type[Message]
    handler: _Handler
    metrics: MethodMetrics
    tokens: Tokens | None

    def answer(
        self, body: bytes, call: Call, authorization: str, parse: Parser = parse_binary
    ) -> Answer | Future[Answer]:
        """Answer now, or with a future if the work went to the lane. It never raises."""
        started = perf_counter()
        self.metrics.start()
        try:
            if call.time_remaining() <= 0:
                raise caller_gone()
            if self.tokens:
                self.tokens.check(authorization)
            result = self.handler(parse(self.request_type, body), call)
        except Exception as error:
            return self._conclude(error, started)
        if not isinstance(result, Future):
            return self._conclude(result, started)
        answer: Future[Answer] = Future()
        answer.set_running_or_notify_cancel()  # the work ends by its call, never by this future
        result.add_done_callback(
            lambda done: answer.set_result(
                self._conclude(done.exception() or done.result(), started)
            )
        )
        return answer

    def _conclude(self, result: Message | BaseException, started: float) -> Answer:
        if isinstance(result, Message):
            self.metrics.finish(getattr(result, "model", ""), "OK", perf_counter() - started)
            return result
        refusal = refusal_for(result, self.name)
        log("call refused", logging.DEBUG, method=self.name, reason=refusal.reason)
        self.metrics.finish("", refusal.code.name, perf_counter() - started)
        return refusal

    def count_refusal(self, refusal: RefusalError) -> None:
        """Record a call that a port turned away before it could be answered."""
        self.metrics.start()
        self.metrics.finish("", refusal.code.name, 0)


class Service:
    def __init__(
        self, settings: Settings, store: ModelStore, metrics: Metrics, tokens: Tokens | None
    ) -> None:
        budget = Budget(settings.default_search_ms, settings.max_search_ms)
        self.lane = lane = Lane(settings.search_threads)
        self.searches = searches = None
        if settings.search:
            from tictactoe_server._searches import Searches  # --no-search never imports numba

            self.searches = searches = Searches(store, budget, lane)
        moves, batches = Moves(store, budget, searches), Batches(store, lane)
        handlers: dict[str, _Handler] = {
            "ChooseMove": moves.choose_move,
            "MoveScores": moves.move_scores,
            "QuantumBranch": moves.quantum_branch,
            "PlayMove": moves.play_move,
            "ListModels": moves.list_models,
            "BatchChooseMove": batches.batch_choose_move,
            "BatchMoveScores": batches.batch_move_scores,
            "Analyze": searches.analyze if searches else _refuse_search,
            "CountGames": searches.count_games if searches else _refuse_search,
            "ReviewGame": searches.review_game if searches else _refuse_search,
        }
        self.methods = {
            name: Method(
                name, getattr(pb, f"{name}Request"), handler, metrics.for_method(name), tokens
            )
            for name, handler in handlers.items()
        }


def _refuse_search(_request: Message, _call: Call) -> NoReturn:
    raise search_disabled()

"""One call, from bytes to bytes: id, token, parsing, handler, metrics, status and record."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from time import perf_counter, time
from typing import Any, Protocol

from google.protobuf.message import Message
from grpc import StatusCode

from tictactoe_api import REQUEST_ID_KEY
from tictactoe_runtime import OnnxPolicy
from tictactoe_server._calls.codecs import Codec
from tictactoe_server._calls.counts import MethodCounts
from tictactoe_server._calls.records import CallRecord, Observer
from tictactoe_server._calls.request_ids import request_id_for
from tictactoe_server._calls.status import Status, status_of
from tictactoe_server._calls.tokens import Tokens
from tictactoe_server._logs import log
from tictactoe_server._methods.table import Method, Plan
from tictactoe_server._refusals import deadline_passed
from tictactoe_server._work.jobs import Job, Search, Waiter
from tictactoe_server._work.memory import SMALL_BYTES, MemoryBudget, Reply

Submit = Callable[[Job, Waiter], None]


class Caller(Protocol):
    """What a port tells of a caller, and does for it. Any thread may answer or cancel."""

    protocol: str  # as OpenTelemetry names it
    deadline: float
    request_id: str  # which goes back with the answer

    @property
    def connection(self) -> str: ...
    @property
    def peer(self) -> str:
        """Its address, or the one that a trusted proxy gives for it."""

    @property
    def client(self) -> str: ...

    @property
    def most_streams(self) -> int: ...

    @property
    def shares_streams(self) -> bool: ...

    def header(self, name: str) -> str: ...

    def on_leaving(self, callback: Callable[[], None]) -> None: ...

    def reply(self, body: bytes, on_sent: Callable[[], None] | None = None) -> None:
        """`on_sent` runs once the port no longer holds the body, whether or not it was read."""

    def refuse(self, status: Status) -> None: ...

    def cancel(self) -> None: ...


class StreamCaller(Caller, Protocol):
    def update(self, body: bytes) -> None:
        """Send a message ahead of the answer, without waiting.

        A later message, or the answer, takes the place of one that is still unsent.
        """


@dataclass(frozen=True, slots=True)
class Route:
    """A method, with what the path needs for each call to it."""

    method: Method
    counts: MethodCounts
    tokens: Tokens | None
    memory: MemoryBudget
    observers: Sequence[Observer]


class Call:
    """A port makes one for each caller, checks `is_admitted`, reads the request, and `start`s it.

    No method raises: the caller gets a status instead.
    """

    __slots__ = (
        "_caller",
        "_codec",
        "_held",
        "_model",
        "_plan",
        "_queued",
        "_ran_from",
        "_route",
        "_started",
        "was_shed",
    )

    def __init__(self, route: Route, caller: Caller, codec: Codec) -> None:
        self._route, self._caller, self._codec = route, caller, codec
        self._plan: Plan[Message] | None = None
        self._started = self._queued = self._ran_from = 0.0
        self._held = 0
        self._model: OnnxPolicy | None = None
        caller.request_id = request_id_for(caller.header(REQUEST_ID_KEY))
        self.was_shed = False

    @property
    def connection(self) -> str:
        return self._caller.connection

    @property
    def client(self) -> str:
        return self._caller.client

    @property
    def most_streams(self) -> int:
        return self._caller.most_streams

    @property
    def shares_streams(self) -> bool:
        return self._caller.shares_streams

    def time_remaining(self) -> float:
        return self._caller.deadline - time()

    def on_leaving(self, callback: Callable[[], None]) -> None:
        self._caller.on_leaving(callback)

    def is_admitted(self) -> bool:
        """Ask before reading the request, so that a caller with no token holds no memory."""
        try:
            if self._route.tokens:
                self._route.tokens.check(self._caller.header("authorization"))
        except Exception as error:
            self.fail(error)
            return False
        return True

    def start(self, body: bytes, submit: Submit) -> None:
        self._begin()
        try:
            if self._caller.deadline <= time():
                raise deadline_passed()
            outcome = self._route.method.handler(self._parse(body), self)
            if not isinstance(outcome, Message):
                self._plan, job = outcome, next(outcome)
                self._model = None if isinstance(job, Search) else job.model
                if self._route.observers:
                    self._queued = perf_counter()
        except StopIteration as end:
            self._answer(end.value)
        except Exception as error:
            self.fail(error)
        else:
            self._answer(outcome) if isinstance(outcome, Message) else submit(job, self)

    def note_start(self) -> None:
        if self._queued:
            self._ran_from = perf_counter()

    def succeed(self, result: Any) -> None:
        assert self._plan
        try:
            self._plan.send(result)
            raise RuntimeError("a handler may yield only one job")
        except StopIteration as end:
            self._answer(end.value)
        except Exception as error:
            self.fail(error)

    def fail(self, error: Exception) -> None:
        if not self._started:
            self._begin()
        about = {"method": self._route.method.name, "request_id": self._caller.request_id}
        status = status_of(error, **about, model=self._model.name if self._model else "")
        self.was_shed = status.reason == "OVERLOADED"
        log("call refused", logging.DEBUG, None, **about, reason=status.reason)
        self._end("", status.code.name)
        self._caller.refuse(status)
        if self._route.observers:
            self._record(status, None)

    def _begin(self) -> None:
        self._started = perf_counter()
        self._route.counts.start()

    def _parse(self, body: bytes) -> Any:
        method = self._route.method
        if len(body) <= SMALL_BYTES:
            return self._codec.parse(method.request_type, body)
        if method.is_bulky:
            self._route.memory.requests.admit(len(body))
            self._held = len(body)
            return self._codec.parse(method.request_type, body)
        # If it is good, its bulk is in fields that we do not know. A copy lets go of those.
        request = self._codec.parse(method.request_type, body)
        request.DiscardUnknownFields()
        return method.request_type.FromString(request.SerializeToString())

    def _answer(self, response: Message) -> None:
        try:
            body = self._codec.write(response)
            on_sent = self._hold_reply(len(body)) if len(body) > SMALL_BYTES else None
        except Exception as error:
            self.fail(error)
        else:
            self._end(self._model.name if self._model else getattr(response, "model", ""), "OK")
            if self._model is None and hasattr(response, "effort") and response.HasField("effort"):
                self._route.counts.note_search(response.effort.is_cut_short)
            self._caller.reply(body, on_sent)
            if self._route.observers:
                self._record(None, response)

    def _hold_reply(self, length: int) -> Callable[[], None]:
        replies = self._route.memory.replies
        reply = Reply(self.connection, length, self._caller.cancel)
        replies.admit(reply)
        return lambda: replies.release(reply)

    def _end(self, model: str, code: str) -> None:
        self._plan = None
        if self._held:
            self._route.memory.requests.release(self._held)
        self._route.counts.finish(model, code, perf_counter() - self._started)

    def _record(self, status: Status | None, response: Message | None) -> None:
        now, method, caller = perf_counter(), self._route.method, self._caller
        record = CallRecord(
            caller.protocol,
            method.service,
            method.name,
            caller.request_id,
            caller.peer,
            caller.header,
            code=status.code if status else StatusCode.OK,
            reason=status.reason if status else "",
            model=self._model.name if self._model else getattr(response, "model", ""),
            model_version=self._model.version
            if self._model
            else getattr(response, "model_version", ""),
            took=now - self._started,
            waited=(self._ran_from or now) - self._queued if self._queued else 0.0,
            ran=now - self._ran_from if self._ran_from else 0.0,
        )
        try:
            for observer in self._route.observers:
                observer(record)
        except Exception as error:
            log("call not recorded", logging.ERROR, error, request_id=caller.request_id)


class StreamCall(Call):
    """A call whose handler reports its progress. The response is the stream's last message."""

    __slots__ = ()

    _caller: StreamCaller

    def report(self, progress: Message) -> None:
        self._caller.update(self._codec.write(progress))

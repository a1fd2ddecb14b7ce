"""One call, from bytes to bytes: id, token, parsing, handler, metrics, status and record."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from time import perf_counter, time
from types import GeneratorType
from typing import Any, Protocol, cast

from google.protobuf.message import Message
from grpc import StatusCode

from tictactoe_api import REQUEST_ID_KEY
from tictactoe_game import InputError
from tictactoe_server._calls.codecs import Codec
from tictactoe_server._calls.counts import MethodCounts
from tictactoe_server._calls.records import CallRecord, Observer
from tictactoe_server._calls.request_ids import request_id_for
from tictactoe_server._calls.status import Status, status_of
from tictactoe_server._calls.tokens import Tokens
from tictactoe_server._logs import log
from tictactoe_server._methods.table import Method, Plan
from tictactoe_server._refusals import deadline_passed
from tictactoe_server._work import jobs
from tictactoe_server._work.jobs import Job, Waiter
from tictactoe_server._work.memory import SMALL_BYTES, MemoryBudget, Reply

Submit = Callable[[Job, Waiter], None]


class Caller(jobs.Caller, Protocol):
    """What a port tells of a caller, and does for it. Any thread may answer or cancel."""

    protocol: str  # as OpenTelemetry names it
    request_id: str  # which goes back with the answer

    @property
    def peer(self) -> str:
        """Its address, or the one that a trusted proxy gives for it."""

    def header(self, name: str) -> str: ...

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

    _plan: Plan[Message] | None = None
    _job: Job | None = None
    _started = _queued = 0.0
    _held = 0
    was_shed = False

    def __init__(self, route: Route, caller: Caller, codec: Codec) -> None:
        self._route, self.caller, self._codec = route, caller, codec
        caller.request_id = request_id_for(caller.header(REQUEST_ID_KEY))

    def time_remaining(self) -> float:
        return self.caller.deadline - time()

    def is_admitted(self) -> bool:
        """Ask before reading the request, so that a caller with no token holds no memory."""
        try:
            if self._route.tokens:
                self._route.tokens.check(self.caller.header("authorization"))
        except Exception as error:
            self.fail(error)
            return False
        return True

    def start(self, body: bytes, submit: Submit) -> None:
        self._begin()
        try:
            if self.caller.deadline <= time():
                raise deadline_passed()
            outcome = self._route.method.handler(self._parse(body), self)
            if isinstance(outcome, GeneratorType):
                self._plan, self._job = outcome, next(outcome)
                self._queued = perf_counter()
        except StopIteration as end:
            self._answer(end.value)
        except Exception as error:
            self.fail(error)
        else:
            if self._job:
                submit(self._job, self)
            else:
                self._answer(cast("Message", outcome))

    def finish(self, outcome: Any) -> None:
        assert self._plan
        if isinstance(outcome, Exception):
            self.fail(outcome)
            return
        try:
            self._plan.send(outcome)
            raise RuntimeError("a handler may yield only one job")
        except StopIteration as end:
            self._answer(end.value)
        except Exception as error:
            self.fail(error)

    def fail(self, error: Exception) -> None:
        if not self._started:
            self._begin()
        model = None if isinstance(error, InputError) else getattr(self._job, "model", None)
        about = {"method": self._route.method.name, "request_id": self.caller.request_id}
        status = status_of(error, **about, model=(name := model.name if model else ""))
        self.was_shed = status.reason == "OVERLOADED"
        log("call refused", logging.DEBUG, None, **about, reason=status.reason)
        self._end("", status.code.name)
        self.caller.refuse(status)
        self._record(status, name, model.version if model else "")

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
            return
        if model := getattr(self._job, "model", None):
            name, version = model.name, model.version
        else:
            name, version = getattr(response, "model", ""), getattr(response, "model_version", "")
            if hasattr(response, "effort") and response.HasField("effort"):
                self._route.counts.note_search(response.effort.is_cut_short)
        self._end(name, "OK")
        self.caller.reply(body, on_sent)
        self._record(None, name, version)

    def _hold_reply(self, length: int) -> Callable[[], None]:
        replies = self._route.memory.replies
        reply = Reply(self.caller.connection, length, self.caller.cancel)
        replies.admit(reply)
        return lambda: replies.release(reply)

    def _end(self, model: str, code: str) -> None:
        self._plan = None
        if self._held:
            self._route.memory.requests.release(self._held)
        self._route.counts.finish(model, code, perf_counter() - self._started)

    def _record(self, status: Status | None, model: str, model_version: str) -> None:
        job, self._job = self._job, None
        if not self._route.observers:
            return
        now, method, caller = perf_counter(), self._route.method, self.caller
        ran_from = job.started_at if job else 0.0
        record = CallRecord(
            caller.protocol,
            method.service,
            method.name,
            caller.request_id,
            caller.peer,
            caller.header,
            code=status.code if status else StatusCode.OK,
            reason=status.reason if status else "",
            model=model,
            model_version=model_version,
            took=now - self._started,
            waited=(ran_from or now) - self._queued if job else 0.0,
            ran=now - ran_from if ran_from else 0.0,
        )
        try:
            for observer in self._route.observers:
                observer(record)
        except Exception as error:
            log("call not recorded", logging.ERROR, error, request_id=caller.request_id)


class StreamCall(Call):
    """A call whose handler reports its progress. The response is the stream's last message."""

    caller: StreamCaller

    def report(self, progress: Message) -> None:
        self.caller.update(self._codec.write(progress))

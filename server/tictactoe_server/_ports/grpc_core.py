"""gRPC's core, driven by callbacks on one thread.

`grpc.server` hands each call between threads several times, which costs more than the move and
lets a caller that stalls hold a thread. This is the layer that it is built on. grpcio does not
promise to keep that layer, so only this module touches it, and the extra bounds grpcio's release.
"""

import logging
import threading
import time
from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache, partial
from typing import Any
from urllib.parse import unquote

import grpc
from google.rpc import status_pb2
from grpc._cython import cygrpc

from tictactoe_api import (
    DEDICATED_KEY,
    REASON_KEY,
    REQUEST_ID_KEY,
    RETRY_PUSHBACK_KEY,
    STREAMS_FOR_SLOW_CALLS,
)
from tictactoe_server._calls.status import Status
from tictactoe_server._logs import log
from tictactoe_server._ports.proxies import FORWARDED_KEY, Proxies

_NO_FLAGS = 0
_LONGEST_CLIENT_ID = 64
_REQUEST_ID = REQUEST_ID_KEY.encode()  # the core is quicker with bytes
_TIMED_OUT = cygrpc.CompletionType.queue_timeout

# Calls that wait for their caller to send or to read: how many, and for how long.
_MOST_WAITING = 512
_PATIENCE_SECONDS = 20.0

Metadata = tuple[tuple[str | bytes, str | bytes], ...]
Callback = Callable[[], None]

_unquoted = lru_cache(maxsize=1024)(unquote)


class CoreCall:
    """One call. Any thread may act on it; its callbacks run on the polling thread."""

    protocol, most_streams, request_id = "grpc", STREAMS_FOR_SLOW_CALLS, ""
    _has_sent_headers = _is_watched = False

    def __init__(self, event: Any, server: "CoreServer") -> None:
        self.deadline: float = event.call_details.deadline
        self._event, self._call, self._server = event, event.call, server

    @property
    def path(self) -> str:
        return str(self._event.call_details.method, errors="replace")

    @property
    def connection(self) -> str:
        """Such as `ipv4:127.0.0.1:50000`."""
        return _unquoted(self._call.peer())

    @property
    def peer(self) -> str:
        return self._forwarded_host() or self.connection

    @property
    def client(self) -> str:
        host, client_id = self._forwarded_host(), self.header(DEDICATED_KEY)[:_LONGEST_CLIENT_ID]
        if client_id in ("", "1"):
            return f"{host} {self.connection}" if host else self.connection
        return f"{host or self.connection.rpartition(':')[0]} {client_id}"

    @property
    def shares_streams(self) -> bool:
        return not self.header(DEDICATED_KEY)

    def header(self, name: str) -> str:
        for key, value in self._event.invocation_metadata:
            if key == name:
                return str(value)
        return ""

    def read(self, on_message: Callable[[bytes | None], None]) -> None:
        """The message is `None` if the caller has sent its last, or has gone."""
        operation, waiting = cygrpc.ReceiveMessageOperation(_NO_FLAGS), self._server.waiting

        def on_event(_event: Any) -> None:
            waiting.pop(self, None)
            on_message(operation.message())

        waiting[self] = time.monotonic()
        self._call.start_server_batch((operation,), on_event)

    def send(self, message: bytes, on_sent: Callback) -> None:
        """Only one message may be on its way at a time."""
        self._send([cygrpc.SendMessageOperation(message, _NO_FLAGS)], on_sent)

    def reply(self, body: bytes, on_sent: Callback | None = None) -> None:
        self._end([cygrpc.SendMessageOperation(body, _NO_FLAGS)], (), 0, b"", on_sent)

    def refuse(self, status: Status) -> None:
        details = status_pb2.Status(code=status.code.value[0], message=status.message)
        for detail in status.details():
            details.details.add().Pack(detail)
        rich = "grpc-status-details-bin", details.SerializeToString()
        pushback = ((RETRY_PUSHBACK_KEY, str(status.retry_ms)),) if status.retry_ms else ()
        self.finish(status.code, status.message, ((REASON_KEY, status.reason), rich, *pushback))

    def finish(
        self,
        code: grpc.StatusCode = grpc.StatusCode.OK,
        details: str = "",
        trailers: Metadata = (),
    ) -> None:
        self._end([], trailers, code.value[0], details.encode(errors="replace"), None)

    def on_leaving(self, callback: Callback) -> None:
        """The callback runs when the call is over, for whatever cause."""
        self._is_watched = True
        closing = cygrpc.ReceiveCloseOnServerOperation(_NO_FLAGS)
        self._call.start_server_batch([closing], lambda _event: callback())

    def cancel(self) -> None:
        self._server.waiting.pop(self, None)
        self._call.cancel()

    def as_stream(self) -> "CoreStream":
        """For a call that nothing has acted on yet."""
        return CoreStream(self._event, self._server)

    def _forwarded_host(self) -> str | None:
        headers = (value for key, value in self._event.invocation_metadata if key == FORWARDED_KEY)
        return self._server.proxies.forwarded_host(self.connection.partition(":")[2], headers)

    def _end(
        self,
        operations: list[Any],
        trailers: Metadata,
        code: int,
        details: bytes,
        then: Callback | None,
    ) -> None:
        # Not in the headers: once a client has had those, it will not retry a refused call.
        trailers += ((_REQUEST_ID, self.request_id.encode()),) if self.request_id else ()
        operations.append(cygrpc.SendStatusFromServerOperation(trailers, code, details, _NO_FLAGS))
        if not self._is_watched:
            operations.append(cygrpc.ReceiveCloseOnServerOperation(_NO_FLAGS))
        self._send(operations, then)

    def _send(self, operations: list[Any], then: Callback | None) -> None:
        if not self._has_sent_headers:
            self._has_sent_headers = True
            operations.append(cygrpc.SendInitialMetadataOperation(None, _NO_FLAGS))
        waiting = self._server.waiting
        waiting[self] = time.monotonic()
        forget = partial(waiting.pop, self)  # the event stands in as the default
        self._server.begin(
            self._call, operations, (lambda e: (forget(e), then())) if then else forget
        )


class CoreStream(CoreCall):
    """One message is on its way at a time. Only the latest thing to send waits behind it."""

    def __init__(self, event: Any, server: "CoreServer") -> None:
        super().__init__(event, server)
        self._lock = threading.Lock()
        self._is_sending = self._has_ended = False
        self._next: Callback | None = None

    def update(self, body: bytes) -> None:
        self._in_turn(partial(self.send, body, self._send_next), is_last=False)

    def reply(self, body: bytes, on_sent: Callback | None = None) -> None:
        self._in_turn(partial(super().reply, body, on_sent), is_last=True)

    def refuse(self, status: Status) -> None:
        self._in_turn(partial(super().refuse, status), is_last=True)

    def _in_turn(self, send: Callback, is_last: bool) -> None:
        with self._lock:
            if self._has_ended:  # a search takes a moment to notice
                return
            self._has_ended = is_last
            if self._is_sending:
                self._next = send
                return
            self._is_sending = True
        send()

    def _send_next(self) -> None:
        with self._lock:
            send, self._next = self._next, None
            self._is_sending = send is not None
        if send:
            send()


class CoreServer:
    """Calls wait in the core until they are accepted: in one queue, but for `own_queues`."""

    def __init__(
        self, options: Mapping[str, int], own_queues: Iterable[str], proxies: Proxies
    ) -> None:
        self.proxies = proxies
        self._server = cygrpc.Server(tuple(options.items()), False)
        self._queue = cygrpc.CompletionQueue()
        self._server.register_completion_queue(self._queue)
        for path in own_queues:
            self._server.register_method(path)
        self.waiting: dict[CoreCall, float] = {}
        self._corked_by: int | None = None
        self._corked: list[tuple[Any, list[Any], Any]] = []
        self._is_accepting = False

    def bind(self, address: str, credentials: Any | None) -> int:
        """Return the port, or 0 if the address cannot be had."""
        secret = [credentials._credentials] if credentials else []
        return int(self._server.add_http2_port(address.encode(), *secret))

    def start(self) -> None:
        self._server.start()
        self._is_accepting = True

    def accept(self, path: str | None, on_call: Callable[[CoreCall], None]) -> None:
        """Take one call from the queue of `path`, or with `None` from the common one."""

        def on_event(event: Any) -> None:
            if event.success:
                on_call(CoreCall(event, self))
                if len(self.waiting) > _MOST_WAITING:
                    next(iter(self.waiting.copy())).cancel()  # the longest wait makes room

        if self._is_accepting and path:
            self._server.request_registered_call(self._queue, self._queue, path, on_event)
        elif self._is_accepting:
            self._server.request_call(self._queue, self._queue, on_event)

    def poll(self, seconds: float, most_events: int) -> bool:
        """Wait that long for an event. Then run its callback, and those of any behind it.

        Return whether that emptied the queue.
        """
        deadline = time.time() + seconds if seconds else 0.0
        for _ in range(most_events):
            event = self._queue.poll(deadline)
            if event.completion_type == _TIMED_OUT:
                return True
            deadline = 0.0
            try:
                event.tag(event)
            except Exception as error:  # one call's fault must not end the loop that serves all
                log("call failed", logging.ERROR, error=error)
        return False

    def begin(self, call: Any, operations: list[Any], on_done: Callable[[Any], object]) -> None:
        if self._corked_by == threading.get_ident():
            self._corked.append((call, operations, on_done))
        else:
            call.start_server_batch(operations, on_done)

    def run_corked(self, work: Callback) -> None:
        """Send this thread's replies only after `work`.

        Each send wakes another thread, which on one core would empty the caches between answers.
        """
        self._corked_by = threading.get_ident()
        try:
            work()
        finally:
            corked, self._corked, self._corked_by = self._corked, [], None
            for call, operations, on_done in corked:
                call.start_server_batch(operations, on_done)

    def cancel_stalled(self) -> None:
        for call, since in self.waiting.copy().items():
            if time.monotonic() - since > _PATIENCE_SECONDS:
                call.cancel()

    @property
    def awaits_a_caller(self) -> bool:
        return bool(self.waiting)

    def shut_down(self, on_stopped: Callback) -> None:
        """Take no more calls. `on_stopped` runs once every call and connection has ended."""
        self._is_accepting = False
        self._server.shutdown(self._queue, lambda _event: on_stopped())

    def cancel_all(self) -> None:
        self._server.cancel_all_calls()

"""gRPC's core, driven by callbacks on one thread.

`grpc.server` hands each call between threads several times, which costs more than the move and
lets a caller that stalls hold a thread. This is the layer that it is built on. grpcio does not
promise to keep that layer, so only this module touches it, and the extra pins grpcio's release.
"""

import logging
import time
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import grpc
from grpc._cython import cygrpc

from tictactoe_server._call import Call
from tictactoe_server._logs import log

_NO_FLAGS = 0
_TIMED_OUT = cygrpc.CompletionType.queue_timeout

# Calls that wait for their caller to send or to read: how many, and for how long.
_MOST_WAITING = 512
_PATIENCE_SECONDS = 20.0

Metadata = Iterable[tuple[str, str | bytes]]


class CoreCall(Call):
    """One call. Its callbacks run on the polling thread; any thread may `finish` it."""

    def __init__(self, event: Any, waiting: dict["CoreCall", float]) -> None:
        super().__init__(deadline=event.call_details.deadline)
        self._event, self._call, self._waiting = event, event.call, waiting
        self._has_sent_headers = self._is_watched = False

    def header(self, name: str) -> str:
        return next(
            (str(value) for key, value in self._event.invocation_metadata if key == name), ""
        )

    def read(self, on_message: Callable[[bytes | None], None]) -> None:
        """The message is `None` if the caller has sent its last, or has gone."""
        operation = cygrpc.ReceiveMessageOperation(_NO_FLAGS)
        self._await_caller([operation], lambda: on_message(operation.message()))

    def send(self, message: bytes, on_sent: Callable[[], None]) -> None:
        """Only one message may be on its way at a time."""
        operations = [*self._headers(), cygrpc.SendMessageOperation(message, _NO_FLAGS)]
        self._await_caller(operations, on_sent)

    def finish(
        self,
        message: bytes | None = None,
        code: grpc.StatusCode = grpc.StatusCode.OK,
        details: str = "",
        trailers: Metadata | None = None,
    ) -> None:
        status = code.value[0], details.encode(errors="replace")
        operations = self._headers()
        operations.append(cygrpc.SendStatusFromServerOperation(trailers, *status, _NO_FLAGS))
        if message is not None:
            operations.append(cygrpc.SendMessageOperation(message, _NO_FLAGS))
        if not self._is_watched:
            operations.append(cygrpc.ReceiveCloseOnServerOperation(_NO_FLAGS))
        self._await_caller(operations, None)

    def watch_for_end(self) -> None:
        """Have `end` called when the call is over, for whatever cause."""
        self._is_watched = True
        closing = cygrpc.ReceiveCloseOnServerOperation(_NO_FLAGS)
        self._call.start_server_batch([closing], lambda _event: self.end())

    def cancel(self) -> None:
        self._waiting.pop(self, None)
        self._call.cancel()

    def _headers(self) -> list[Any]:
        if self._has_sent_headers:
            return []
        self._has_sent_headers = True
        return [cygrpc.SendInitialMetadataOperation(None, _NO_FLAGS)]

    def _await_caller(self, operations: list[Any], then: Callable[[], None] | None) -> None:
        def on_done(_event: Any) -> None:
            self._waiting.pop(self, None)
            if then:
                then()

        self._waiting[self] = time.monotonic()
        self._call.start_server_batch(operations, on_done)


class CoreServer:
    """Each path has its own queue in the core, so a flood on one cannot starve another."""

    def __init__(self, options: Mapping[str, int], paths: Iterable[str]) -> None:
        self._server = cygrpc.Server(tuple(options.items()), False)
        self._queue = cygrpc.CompletionQueue()
        self._server.register_completion_queue(self._queue)
        for path in paths:
            self._server.register_method(path)
        self._waiting: dict[CoreCall, float] = {}
        self._is_accepting = False

    def bind(self, address: str, credentials: Any | None) -> int:
        """Return the port, or 0 if the address cannot be had."""
        secret = [credentials._credentials] if credentials else []
        return int(self._server.add_http2_port(address.encode(), *secret))

    def start(self) -> None:
        self._server.start()
        self._is_accepting = True

    def accept(self, path: str | None, on_call: Callable[[CoreCall], None]) -> None:
        """Take one call to `path`, or with `None` to any unknown one. Others wait in the core."""

        def on_event(event: Any) -> None:
            if event.success:
                on_call(CoreCall(event, self._waiting))
                if len(self._waiting) > _MOST_WAITING:
                    next(iter(self._waiting.copy())).cancel()  # the longest wait makes room

        if self._is_accepting and path:
            self._server.request_registered_call(self._queue, self._queue, path, on_event)
        elif self._is_accepting:
            self._server.request_call(self._queue, self._queue, on_event)

    def poll(self, seconds: float) -> bool:
        """Run the callback of one event, and return whether there was one in time."""
        event = self._queue.poll(time.time() + seconds if seconds else 0.0)
        if event.completion_type == _TIMED_OUT:
            return False
        try:
            event.tag(event)
        except Exception as error:  # one call's fault must not end the loop that serves them all
            log("call failed", logging.ERROR, error=error)
        return True

    def cancel_stalled(self) -> None:
        for call, since in self._waiting.copy().items():
            if time.monotonic() - since > _PATIENCE_SECONDS:
                call.cancel()

    @property
    def awaits_a_caller(self) -> bool:
        return bool(self._waiting)

    def shut_down(self, on_stopped: Callable[[], None]) -> None:
        """Take no more calls. `on_stopped` runs once every call and connection has ended."""
        self._is_accepting = False
        self._server.shutdown(self._queue, lambda _event: on_stopped())

    def cancel_all(self) -> None:
        self._server.cancel_all_calls()

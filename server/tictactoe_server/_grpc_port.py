"""The gRPC port: one thread that gathers requests, answers them and sends the replies."""

import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial

import grpc

from tictactoe_api import MAX_MESSAGE_BYTES, SERVICE_NAME
from tictactoe_server._errors import RefusalError
from tictactoe_server._grpc_core import CoreCall, CoreServer
from tictactoe_server._grpc_standard import Health, reflection_routes, refuse
from tictactoe_server._security import Tls
from tictactoe_server._service import Answer, Method, Service
from tictactoe_server._settings import Settings

_OPTIONS = {
    "grpc.so_reuseport": 0,  # or a second server would silently share the port
    "grpc.max_receive_message_length": MAX_MESSAGE_BYTES,
    # The core sheds a backlog beyond this. Even there a refusal costs a quarter of a move, while
    # holding a caller back costs nothing, so there is room for every stream of 128 connections.
    "grpc.server.max_pending_requests": 4096,
    "grpc.server.max_pending_requests_hard_limit": 4608,
    # Together, these make one client's burst wait at the client, and not fail.
    "grpc.max_concurrent_streams": 32,
    "grpc.http.overload_protection": 0,
    "grpc.http2.min_ping_interval_without_data_ms": 10_000,
    "grpc.keepalive_permit_without_calls": 1,
    "grpc.enable_channelz": 0,
}

# Requests that are already here are answered in a row, and only then are the replies sent. Each
# still runs the model alone, but in warm processor caches, where it takes a third of the time.
_LONGEST_ROW = 32
_ROW_SECONDS = 0.02
_EVENTS_PER_TURN = 256

_TICK_SECONDS = 0.05

# With nothing to do for this long after a stop, only idle connections are left.
_QUIET_SECONDS = 0.3


class GrpcPort:
    """Binds on construction. Health reports `ready`."""

    def __init__(
        self, settings: Settings, service: Service, tls: Tls | None, ready: threading.Event
    ) -> None:
        self._health = Health(ready)
        self._routes: dict[str, Callable[[CoreCall], None]] = {
            f"/{SERVICE_NAME}/{name}": partial(self._read_request, method)
            for name, method in service.methods.items()
        }
        self._standard_routes = self._health.routes() | reflection_routes()
        options = dict(_OPTIONS)
        if settings.max_connection_age_seconds:
            options["grpc.max_connection_age_ms"] = int(1000 * settings.max_connection_age_seconds)
        self._core = CoreServer(options, self._routes | self._standard_routes)

        address = settings.address(settings.port)
        self.port = self._core.bind(address, tls.for_grpc if tls else None)
        if not self.port:
            raise OSError(f"Cannot listen on {address}; choose another --port.")

        self._requests: deque[tuple[Method, CoreCall, bytes]] = deque()
        self._paused_paths: list[str] = []
        self._lane_calls: set[CoreCall] = set()
        self._stop_by: float | None = None
        self._thread = threading.Thread(target=self._serve, name="grpc", daemon=True)

    def start(self) -> None:
        self._core.start()
        self._thread.start()

    def stop(self, grace_seconds: float) -> None:
        """Take no more calls, and wait for the accepted ones to finish."""
        self._stop_by = time.monotonic() + grace_seconds
        self._thread.join(grace_seconds + 1)

    def _serve(self) -> None:
        for path in (*self._routes, *self._standard_routes, None):
            self._accept(path)
        while self._stop_by is None:
            self._run_for_a_tick()

        stopped = threading.Event()
        self._core.shut_down(stopped.set)
        self._health.end_watches()
        last_busy = time.monotonic()
        while not stopped.is_set():
            self._run_for_a_tick()
            if self._requests or self._lane_calls or self._core.awaits_a_caller:
                last_busy = time.monotonic()
            if time.monotonic() > min(last_busy + _QUIET_SECONDS, self._stop_by):
                self._core.cancel_all()

    def _run_for_a_tick(self) -> None:
        end = time.monotonic() + _TICK_SECONDS
        while time.monotonic() < end:
            has_event = self._core.poll(0 if self._requests else _TICK_SECONDS)
            for _ in range(_EVENTS_PER_TURN):
                if not has_event or not self._core.poll(0):
                    break
            self._answer_a_row()
        self._core.cancel_stalled()
        self._health.tell_watchers()

    def _accept(self, path: str | None) -> None:
        if path in self._routes and len(self._requests) >= _LONGEST_ROW:
            self._paused_paths.append(path)  # the backlog stays in the core
        else:
            self._core.accept(path, partial(self._on_call, path))

    def _on_call(self, path: str | None, call: CoreCall) -> None:
        self._accept(path)
        if path is None:
            call.finish(None, grpc.StatusCode.UNIMPLEMENTED, "There is no such method.")
        else:
            (self._routes.get(path) or self._standard_routes[path])(call)

    def _read_request(self, method: Method, call: CoreCall) -> None:
        def on_message(body: bytes | None) -> None:
            if body is None:
                refuse(call, RefusalError("FIELD_INVALID", "The call needs one request message."))
            else:
                self._requests.append((method, call, body))

        call.read(on_message)

    def _answer_a_row(self) -> None:
        answers, end = [], time.monotonic() + _ROW_SECONDS
        while self._requests and time.monotonic() < end:
            method, call, body = self._requests.popleft()
            authorization = call.header("authorization") if method.tokens else ""
            answers.append((call, method.answer(body, call, authorization)))
        for call, answer in answers:
            if isinstance(answer, Future):
                self._reply_later(call, answer)
            else:
                _reply(call, answer)
        paused, self._paused_paths = self._paused_paths, []
        for path in paused:
            self._accept(path)

    def _reply_later(self, call: CoreCall, answer: Future[Answer]) -> None:
        self._lane_calls.add(call)
        call.on_end(lambda: self._lane_calls.discard(call))
        call.watch_for_end()
        answer.add_done_callback(lambda done: _reply(call, done.result()))


def _reply(call: CoreCall, answer: Answer) -> None:
    if isinstance(answer, RefusalError):
        refuse(call, answer)
    else:
        call.finish(answer.SerializeToString())

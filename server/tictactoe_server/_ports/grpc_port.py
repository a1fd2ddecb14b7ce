"""The gRPC port: one thread that takes up calls, and does the quick work between them."""

import threading
import time
from collections.abc import Callable, Sequence
from functools import partial

import grpc

from tictactoe_api import MAX_MESSAGE_BYTES, REQUEST_ID_KEY, STREAMS_FOR_SLOW_CALLS
from tictactoe_game import InputError
from tictactoe_server._calls.call import Call, Route, StreamCall
from tictactoe_server._calls.codecs import BINARY
from tictactoe_server._calls.request_ids import request_id_for
from tictactoe_server._health import Health
from tictactoe_server._ports.grpc_core import CoreCall, CoreServer
from tictactoe_server._ports.grpc_standard import HealthService, Reflection
from tictactoe_server._ports.grpc_threads import CoreThreads
from tictactoe_server._ports.proxies import Proxies
from tictactoe_server._ports.tls import Tls
from tictactoe_server._settings import Settings
from tictactoe_server._work.memory import MemoryBudget
from tictactoe_server._work.quick import QuickWork
from tictactoe_server._work.uploads import Upload

_OPTIONS = {
    "grpc.max_receive_message_length": MAX_MESSAGE_BYTES,
    # Together, these make one client's burst wait at the client, and not fail.
    "grpc.max_concurrent_streams": STREAMS_FOR_SLOW_CALLS + 4,
    "grpc.http.overload_protection": 0,
    # All that a caller may send before its call is taken up. The probe would raise it to megabytes.
    "grpc.http2.lookahead_bytes": 4 << 10,
    "grpc.http2.bdp_probe": 0,
    # Or a connection's buffer grows to its largest upload, in 64 kB blocks that waiting calls pin.
    # grpcio before 1.84 ignores this.
    "grpc.experimental.tcp_max_read_buffer_size": 8 << 10,
    # A caller that has frozen holds its replies until its connection is closed.
    "grpc.keepalive_time_ms": 60_000,
    "grpc.keepalive_timeout_ms": 20_000,
    "grpc.server_handshake_timeout_ms": 20_000,
    "grpc.http2.min_ping_interval_without_data_ms": 5_000,
    "grpc.keepalive_permit_without_calls": 1,
    "grpc.enable_channelz": 0,
}

_EVENTS_PER_TURN = 192
_TICK_SECONDS = 0.02

# With nothing to do for this long after a stop, only idle connections are left.
_QUIET_SECONDS = 0.3

_OnMessage = Callable[[bytes | None], None]


class GrpcPort:
    """Binds on construction."""

    def __init__(
        self,
        settings: Settings,
        routes: Sequence[Route],
        work: QuickWork,
        memory: MemoryBudget,
        health: Health,
        tls: Tls | None,
        most_connections: int,
    ) -> None:
        self._routes = {f"/{r.method.service}/{r.method.name}": r for r in routes}
        self._work, self._memory, self._health = work, memory, health
        services = list(dict.fromkeys(route.method.service for route in routes))
        self._health_service = HealthService(services, health, self._read_small)
        files = [route.method.request_type.DESCRIPTOR.file for route in routes]
        self._standard = (
            self._health_service.routes() | Reflection(files, self._read_small).routes()
        )
        # Each has its own queue in the core, so that a flood on one cannot starve another. The
        # bulky methods share the common queue, which bounds their memory together.
        small = [path for path, route in self._routes.items() if not route.method.is_bulky]
        options = _options(settings, memory, most_connections)
        self._core = CoreServer(
            options, [*small, *self._standard], Proxies(settings.trusted_proxies)
        )

        address = settings.address(settings.port)
        self.port = self._core.bind(address, tls.for_grpc() if tls else None)
        if not self.port:
            raise OSError(f"Cannot listen on {address}; choose another --port.")

        self._small_reads: dict[CoreCall, float] = {}
        self._caught_up_to = 0.0  # all that had arrived by then has been read
        # Twice, so that a second call can be taken up before we have asked again.
        self._paused: list[str | None] = [None, *self._standard, *small, *small]
        self._core_threads = CoreThreads()
        self._stop_by: float | None = None
        self._thread = threading.Thread(target=self._serve, name="grpc", daemon=True)

    def start(self) -> None:
        self._health.beat("grpc")  # its loop could stall before its first tick
        self._core.start()
        self._thread.start()

    def stop(self, grace_seconds: float) -> None:
        """Take no more calls, and wait for the accepted ones to finish."""
        self._stop_by = time.monotonic() + grace_seconds
        self._thread.join(grace_seconds + 0.5)

    def _serve(self) -> None:
        while self._stop_by is None:
            self._run_for_a_tick()

        stopped = threading.Event()
        self._core.shut_down(stopped.set)
        self._health_service.end_watches()
        last_busy = time.monotonic()
        while not stopped.is_set():
            self._run_for_a_tick()
            has_calls = any(route.counts.in_flight for route in self._routes.values())
            if has_calls or self._core.awaits_a_caller or self._memory.uploads.is_busy:
                last_busy = time.monotonic()
            if time.monotonic() > min(last_busy + _QUIET_SECONDS, self._stop_by):
                self._core.cancel_all()
        self._health.retire("grpc")

    def _run_for_a_tick(self) -> None:
        end, shared_calls = time.monotonic() + _TICK_SECONDS, 0
        while time.monotonic() < end:
            if self._paused:
                self._resume()
            is_dry = self._core.poll(0 if self._work.waiting else _TICK_SECONDS, _EVENTS_PER_TURN)
            if is_dry and self._small_reads:
                self._caught_up_to = time.monotonic()
            if waiting := self._work.waiting:
                self._core.run_corked(self._work.take_turns)
                shared_calls += (waiting - self._work.waiting) * (waiting > 1)
        self._core_threads.note_calls(shared_calls)
        self._health.beat("grpc")
        self._core.cancel_stalled()
        self._health_service.tell_watchers()

    def _accept(self, queue: str | None) -> None:
        """Or leave the backlog in the core, where flow control is backpressure on its callers."""
        if queue is None:
            is_full = self._memory.uploads.is_full or self._work.is_full
        else:
            is_full = len(self._small_reads) >= self._memory.upload_places
            is_full = is_full or (self._work.is_full and queue in self._routes)
        if is_full:
            self._paused.append(queue)
        else:
            self._core.accept(queue, partial(self._on_call, queue))

    def _resume(self) -> None:
        """A small request follows its headers at once, so one that has not is a stall."""
        if len(self._small_reads) >= self._memory.upload_places:
            for caller, since in list(self._small_reads.items()):
                if self._caught_up_to - since > _TICK_SECONDS:
                    caller.cancel()
        paused, self._paused = self._paused, []
        for queue in paused:
            self._accept(queue)

    def _on_call(self, queue: str | None, caller: CoreCall) -> None:
        if self._small_reads or self._work.waiting or queue is None:
            self._accept(queue)
        else:
            self._paused.append(queue)  # a lone caller need not wait while we ask for the next
        path = queue or caller.path
        if path in self._standard:
            self._standard[path](caller)
        elif (route := self._routes.get(path)) is None:
            caller.request_id = request_id_for(caller.header(REQUEST_ID_KEY))
            caller.finish(grpc.StatusCode.UNIMPLEMENTED, "There is no such method.")
        elif route.method.is_streaming:
            stream = caller.as_stream()
            self._read_request(route, stream, StreamCall(route, stream, BINARY))
        else:
            self._read_request(route, caller, Call(route, caller, BINARY))

    def _read_request(self, route: Route, caller: CoreCall, call: Call) -> None:
        if not call.is_admitted():
            return
        if route.method.is_bulky:
            self._upload(caller, call)
        else:
            self._read_small(caller, partial(self._start, call))

    def _read_small(self, caller: CoreCall, then: _OnMessage) -> None:
        """Nothing tells a message's size beforehand, so only a few may be on their way at once."""

        def on_message(body: bytes | None) -> None:
            del self._small_reads[caller]
            then(body)

        self._small_reads[caller] = time.monotonic()
        caller.read(on_message)

    def _upload(self, caller: CoreCall, call: Call) -> None:
        def on_message(body: bytes | None) -> None:
            try:
                self._start(call, body)
            finally:
                self._memory.uploads.leave(upload, was_refused=call.was_shed)

        upload = Upload(caller.connection, partial(caller.read, on_message), caller.cancel)
        self._memory.uploads.join(upload)

    def _start(self, call: Call, body: bytes | None) -> None:
        if body is None:
            call.fail(InputError("The call needs one request message."))
        else:
            call.start(body, self._work.submit)


def _options(settings: Settings, memory: MemoryBudget, most_connections: int) -> dict[str, int]:
    options = _OPTIONS | {
        "grpc.so_reuseport": int(settings.workers > 1),  # a second server must not share the port
        "grpc.max_allowed_incoming_connections": most_connections,
        # The core sheds a backlog beyond this. Even there a refusal costs half a move, while
        # backpressure costs nothing, so it is as long as the budget allows.
        "grpc.server.max_pending_requests": memory.most_waiting_calls,
        "grpc.server.max_pending_requests_hard_limit": memory.most_waiting_calls * 33 // 32,
    }
    if settings.max_connection_age_seconds:
        options["grpc.max_connection_age_ms"] = int(1000 * settings.max_connection_age_seconds)
    return options

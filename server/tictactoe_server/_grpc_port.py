"""The gRPC port: the service, health and reflection.

Every handler is registered as taking a stream, which on the wire is the same as taking one
message. It lets the handler, and so the pool's guard, do the waiting for that message.
"""

import time
from collections.abc import Callable, Iterator
from typing import Any, NoReturn

import grpc
from google.rpc import status_pb2
from grpc_health.v1 import health, health_pb2
from grpc_reflection.v1alpha import reflection, reflection_pb2

from tictactoe_api import MAX_MESSAGE_BYTES, REASON_KEY, SERVICE_NAME
from tictactoe_server._errors import RefusalError, overloaded
from tictactoe_server._grpc_pool import GuardedPool
from tictactoe_server._lane import MAX_WAITING
from tictactoe_server._security import Tls
from tictactoe_server._service import Method, Service
from tictactoe_server._settings import Settings

_MOVE_THREADS = 12
_SIDE_THREADS = 8

_OPTIONS = {
    "grpc.so_reuseport": 0,  # or a second server would silently share the port
    "grpc.max_receive_message_length": MAX_MESSAGE_BYTES,
    # The core sheds a backlog far more cheaply than Python can.
    "grpc.server.max_pending_requests": 64,
    "grpc.server.max_pending_requests_hard_limit": 128,
    # Together, these make one client's burst wait at the client, and not fail.
    "grpc.max_concurrent_streams": 32,
    "grpc.http.overload_protection": 0,
    "grpc.http2.min_ping_interval_without_data_ms": 10_000,
    "grpc.keepalive_permit_without_calls": 1,
    "grpc.enable_channelz": 0,
}

# The two versions of reflection differ in name only.
_REFLECTION_NAMES = (reflection.SERVICE_NAME, "grpc.reflection.v1.ServerReflection")

# With no call in flight for this long, only watches and idle connections are left.
_QUIET_SECONDS = 0.3


class GrpcPort:
    """Binds on construction, and reports NOT_SERVING until `set_ready`."""

    def __init__(self, settings: Settings, service: Service, tls: Tls | None) -> None:
        # A call in the lane holds its thread here too, so the lane gets threads on top.
        self._calls = GuardedPool("call", _MOVE_THREADS + settings.search_threads + MAX_WAITING)
        self._health_calls = GuardedPool("health", _SIDE_THREADS)
        self._reflection_calls = GuardedPool("reflection", _SIDE_THREADS)
        options = dict(_OPTIONS)
        if settings.max_connection_age_seconds:
            options["grpc.max_connection_age_ms"] = int(1000 * settings.max_connection_age_seconds)
        self._server = grpc.server(self._calls, options=list(options.items()))

        self._health = health.HealthServicer()
        self.set_ready(False)
        methods = {name: self._service_handler(method) for name, method in service.methods.items()}
        self._add(SERVICE_NAME, methods)
        self._add(health.SERVICE_NAME, self._health_handlers())
        for name in _REFLECTION_NAMES:
            self._add(name, {"ServerReflectionInfo": self._reflection_handler()})

        address = settings.address(settings.port)
        try:
            if tls:
                self.port = self._server.add_secure_port(address, tls.for_grpc)
            else:
                self.port = self._server.add_insecure_port(address)
        except RuntimeError as error:
            raise OSError(f"Cannot listen on {address}; choose another --port.") from error

    def start(self) -> None:
        self._server.start()

    def set_ready(self, is_ready: bool) -> None:
        statuses = health_pb2.HealthCheckResponse
        for name in (health.OVERALL_HEALTH, SERVICE_NAME):
            self._health.set(name, statuses.SERVING if is_ready else statuses.NOT_SERVING)

    def cancel_stalled(self) -> None:
        for pool in (self._calls, self._health_calls, self._reflection_calls):
            pool.cancel_stalled()

    def stop(self, grace_seconds: float, is_busy: Callable[[], bool]) -> None:
        """Take no more calls, and finish the accepted ones."""
        stopped = self._server.stop(grace_seconds)
        last_busy = time.monotonic()
        while not stopped.wait(0.02):
            if is_busy():
                last_busy = time.monotonic()
            elif time.monotonic() - last_busy > _QUIET_SECONDS:
                self._server.stop(None)

    def _add(self, service_name: str, handlers: dict[str, Any]) -> None:
        # A registered method has its own queue in the core, so a flood of another cannot starve it.
        self._server.add_registered_method_handlers(service_name, handlers)

    def _service_handler(self, method: Method) -> Any:
        pool = self._calls

        def handle(requests: Iterator[bytes], context: grpc.ServicerContext) -> bytes:
            if pool.is_shedding:
                method.count_refusal(overloaded())
            body = _only_request(pool, requests, context)
            authorization = _authorization(context) if method.tokens else ""
            try:
                return method.answer(body, context, authorization).SerializeToString()
            except RefusalError as refusal:
                _abort(context, refusal)

        return grpc.stream_unary_rpc_method_handler(handle)

    def _health_handlers(self) -> dict[str, Any]:
        pool = self._health_calls

        def check(requests: Iterator[Any], context: grpc.ServicerContext) -> Any:
            return self._health.Check(_only_request(pool, requests, context), context)

        def watch(requests: Iterator[Any], context: grpc.ServicerContext, send: Any) -> Any:
            return self._health.Watch(_only_request(pool, requests, context), context, send)

        vars(check).update(experimental_thread_pool=pool)
        vars(watch).update(experimental_thread_pool=pool, experimental_non_blocking=True)
        codec = (
            health_pb2.HealthCheckRequest.FromString,
            health_pb2.HealthCheckResponse.SerializeToString,
        )
        return {
            "Check": grpc.stream_unary_rpc_method_handler(check, *codec),
            "Watch": grpc.stream_stream_rpc_method_handler(watch, *codec),
        }

    def _reflection_handler(self) -> Any:
        pool = self._reflection_calls
        names = (SERVICE_NAME, health.SERVICE_NAME, reflection.SERVICE_NAME)
        servicer = reflection.ReflectionServicer(names)

        def describe(requests: Iterator[Any], context: grpc.ServicerContext) -> Any:
            if pool.is_shedding:
                _abort(context, overloaded())
            guarded = iter(lambda: pool.read(requests, context), None)
            return servicer.ServerReflectionInfo(guarded, context)

        vars(describe).update(experimental_thread_pool=pool)
        return grpc.stream_stream_rpc_method_handler(
            describe,
            reflection_pb2.ServerReflectionRequest.FromString,
            reflection_pb2.ServerReflectionResponse.SerializeToString,
        )


def _only_request(pool: GuardedPool, requests: Iterator[Any], context: grpc.ServicerContext) -> Any:
    if pool.is_shedding:
        _abort(context, overloaded())
    request = pool.read(requests, context)
    if request is None:
        _abort(context, RefusalError("FIELD_INVALID", "The call needs one request message."))
    return request


def _authorization(context: grpc.ServicerContext) -> str:
    metadata = context.invocation_metadata()
    return next((str(value) for key, value in metadata if key == "authorization"), "")


def _abort(context: grpc.ServicerContext, refusal: RefusalError) -> NoReturn:
    status = status_pb2.Status(code=refusal.code.value[0], message=refusal.message)
    status.details.add().Pack(refusal.error_info())
    context.set_trailing_metadata(
        ((REASON_KEY, refusal.reason), ("grpc-status-details-bin", status.SerializeToString()))
    )
    context.abort(refusal.code, refusal.message)

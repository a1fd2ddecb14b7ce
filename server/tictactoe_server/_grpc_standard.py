"""gRPC's standard protocols: rich errors, health and reflection."""

import threading
from collections.abc import Callable
from functools import partial
from typing import Any

import grpc
from google.rpc import status_pb2
from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse
from grpc_reflection.v1alpha import reflection
from grpc_reflection.v1alpha.reflection_pb2 import ServerReflectionRequest

from tictactoe_api import REASON_KEY, SERVICE_NAME
from tictactoe_game import InputError
from tictactoe_server._errors import RefusalError
from tictactoe_server._grpc_core import CoreCall
from tictactoe_server._service import parse_binary

Routes = dict[str, Callable[[CoreCall], None]]

_HEALTH = "grpc.health.v1.Health"
_MOST_WATCHES = 10_000

# The two versions of reflection differ in name only.
_REFLECTIONS = (reflection.SERVICE_NAME, "grpc.reflection.v1.ServerReflection")


def refuse(call: CoreCall, refusal: RefusalError) -> None:
    status = status_pb2.Status(code=refusal.code.value[0], message=refusal.message)
    status.details.add().Pack(refusal.error_info())
    trailers = (REASON_KEY, refusal.reason), ("grpc-status-details-bin", status.SerializeToString())
    call.finish(None, refusal.code, refusal.message, trailers)


def _read(call: CoreCall, request_type: Any, then: Callable[[CoreCall, Any], None]) -> None:
    def on_message(body: bytes | None) -> None:
        if body is None:
            call.finish()
            return
        try:
            request = parse_binary(request_type, body)
        except InputError as error:
            refuse(call, RefusalError(error.reason, str(error)))
        else:
            then(call, request)

    call.read(on_message)


class Health:
    """The server and its one service are healthy together. Only the port's thread uses this."""

    def __init__(self, ready: threading.Event) -> None:
        self._ready = ready
        self._watches: dict[CoreCall, str] = {}
        # The watches with no message on its way, by the readiness that they last heard.
        self._told: dict[bool, set[CoreCall]] = {True: set(), False: set()}

    def routes(self) -> Routes:
        return {
            f"/{_HEALTH}/{name}": partial(_read, request_type=HealthCheckRequest, then=handler)
            for name, handler in (("Check", self._check), ("Watch", self._watch))
        }

    def tell_watchers(self) -> None:
        outdated = not self._ready.is_set()
        calls, self._told[outdated] = self._told[outdated], set()
        for call in calls:
            self._tell(call, outdated)

    def end_watches(self) -> None:
        self.tell_watchers()
        while self._watches:
            self._watches.popitem()[0].finish()

    def _status(self, service: str, is_ready: bool) -> bytes:
        status = "SERVING" if is_ready else "NOT_SERVING"
        is_known = service in ("", SERVICE_NAME)
        return HealthCheckResponse(
            status=status if is_known else "SERVICE_UNKNOWN"
        ).SerializeToString()

    def _check(self, call: CoreCall, request: HealthCheckRequest) -> None:
        if request.service in ("", SERVICE_NAME):
            call.finish(self._status(request.service, self._ready.is_set()))
        else:
            call.finish(None, grpc.StatusCode.NOT_FOUND, "There is no such service.")

    def _watch(self, call: CoreCall, request: HealthCheckRequest) -> None:
        if len(self._watches) >= _MOST_WATCHES:
            refuse(call, RefusalError("OVERLOADED", "Too many callers are watching health."))
            return
        self._watches[call] = request.service[: len(SERVICE_NAME) + 1]
        call.on_end(lambda: self._forget(call))
        call.watch_for_end()
        self._tell(call, None)

    def _tell(self, call: CoreCall, knows: bool | None) -> None:
        if call not in self._watches:
            return
        is_ready = self._ready.is_set()
        if knows == is_ready:
            self._told[is_ready].add(call)
        else:
            call.send(
                self._status(self._watches[call], is_ready), lambda: self._tell(call, is_ready)
            )

    def _forget(self, call: CoreCall) -> None:
        self._watches.pop(call, None)
        for calls in self._told.values():
            calls.discard(call)


def reflection_routes() -> Routes:
    servicer: Any = reflection.ReflectionServicer((SERVICE_NAME, _HEALTH, reflection.SERVICE_NAME))

    def await_question(call: CoreCall) -> None:
        _read(call, ServerReflectionRequest, answer)

    def answer(call: CoreCall, request: ServerReflectionRequest) -> None:
        (response,) = servicer.ServerReflectionInfo([request], None)
        call.send(response.SerializeToString(), lambda: await_question(call))

    return {f"/{name}/ServerReflectionInfo": await_question for name in _REFLECTIONS}

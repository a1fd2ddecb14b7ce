"""gRPC's standard services: health and reflection."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import grpc
from google.protobuf.descriptor_pool import DescriptorPool
from google.protobuf.empty_pb2 import Empty
from grpc_health.v1 import health_pb2
from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse
from grpc_reflection.v1alpha import reflection, reflection_pb2
from grpc_reflection.v1alpha.reflection_pb2 import ServerReflectionRequest

from tictactoe_game import InputError
from tictactoe_server._calls.codecs import BINARY
from tictactoe_server._calls.status import Status, status_of
from tictactoe_server._health import Health
from tictactoe_server._ports.grpc_core import CoreCall
from tictactoe_server._refusals import overloaded

Routes = dict[str, Callable[[CoreCall], None]]
Reader = Callable[[CoreCall, Callable[[bytes | None], None]], None]

_HEALTH = "grpc.health.v1.Health"
_MOST_WATCHES = 10_000
_LONGEST_QUESTION = 4096

# The two versions of reflection differ in name only.
_REFLECTIONS = (reflection.SERVICE_NAME, "grpc.reflection.v1.ServerReflection")


def _receive(
    read: Reader, request_type: Any, then: Callable[[CoreCall, Any], None], call: CoreCall
) -> None:
    def on_message(body: bytes | None) -> None:
        if body is None:
            call.finish()
            return
        try:
            request = BINARY.parse(request_type, body)
        except InputError as error:
            call.refuse(Status(error.reason, str(error)))
        else:
            then(call, request)

    read(call, on_message)


class HealthService:
    """The server and its services are healthy together. Only the port's thread uses this."""

    def __init__(self, services: Sequence[str], health: Health, read: Reader) -> None:
        self._services, self._health, self._read = ("", *services), health, read
        self._watches: dict[CoreCall, bool] = {}  # whether each is of a service that exists
        # The watches with no message on its way, by the readiness that they last heard.
        self._told: dict[bool, set[CoreCall]] = {True: set(), False: set()}

    def routes(self) -> Routes:
        return {
            f"/{_HEALTH}/Check": partial(_receive, self._read, HealthCheckRequest, self._check),
            f"/{_HEALTH}/Watch": partial(_receive, self._read, HealthCheckRequest, self._watch),
            f"/{_HEALTH}/List": partial(_receive, self._read, Empty, self._list),
        }

    def tell_watchers(self) -> None:
        outdated = not self._health.is_ready()
        calls, self._told[outdated] = self._told[outdated], set()
        for call in calls:
            self._tell(call, outdated)

    def end_watches(self) -> None:
        self.tell_watchers()
        while self._watches:
            self._watches.popitem()[0].finish()

    def _check(self, call: CoreCall, request: HealthCheckRequest) -> None:
        if request.service in self._services:
            call.reply(_health_of(True, self._health.is_ready()))
        else:
            call.finish(grpc.StatusCode.NOT_FOUND, "There is no such service.")

    def _list(self, call: CoreCall, _request: Empty) -> None:
        health = HealthCheckResponse.FromString(_health_of(True, self._health.is_ready()))
        listing = health_pb2.HealthListResponse  # type: ignore[attr-defined]
        call.reply(listing(statuses=dict.fromkeys(self._services, health)).SerializeToString())

    def _watch(self, call: CoreCall, request: HealthCheckRequest) -> None:
        if len(self._watches) >= _MOST_WATCHES:
            call.refuse(status_of(overloaded("Too many callers are watching health")))
            return
        self._watches[call] = request.service in self._services
        call.on_leaving(lambda: self._forget(call))
        self._tell(call, None)

    def _tell(self, call: CoreCall, knows: bool | None) -> None:
        if call not in self._watches:
            return
        is_ready = self._health.is_ready()
        if knows == is_ready:
            self._told[is_ready].add(call)
        else:
            call.send(_health_of(self._watches[call], is_ready), lambda: self._tell(call, is_ready))

    def _forget(self, call: CoreCall) -> None:
        self._watches.pop(call, None)
        for calls in self._told.values():
            calls.discard(call)


def _health_of(is_known: bool, is_ready: bool) -> bytes:
    status = ("SERVING" if is_ready else "NOT_SERVING") if is_known else "SERVICE_UNKNOWN"
    return HealthCheckResponse(status=status).SerializeToString()


class Reflection:
    """It has a pool of its own, so that it tells of these files and of no others in the process."""

    def __init__(self, files: Sequence[Any], read: Reader) -> None:
        pool, names = DescriptorPool(), []
        for file in dict.fromkeys([*files, health_pb2.DESCRIPTOR, reflection_pb2.DESCRIPTOR]):
            pool.AddSerializedFile(file.serialized_pb)
            names += [service.full_name for service in file.services_by_name.values()]
        self._servicer: Any = reflection.ReflectionServicer(names, pool)
        self._await_question = partial(_receive, read, ServerReflectionRequest, self._answer)

    def routes(self) -> Routes:
        return {f"/{name}/ServerReflectionInfo": self._await_question for name in _REFLECTIONS}

    def _answer(self, call: CoreCall, request: ServerReflectionRequest) -> None:
        # The response repeats the request, and nothing else bounds what unread ones hold.
        if request.ByteSize() > _LONGEST_QUESTION:
            call.refuse(Status("LIMIT_EXCEEDED", "No name that reflection knows is that long."))
            return
        (response,) = self._servicer.ServerReflectionInfo([request], None)
        call.send(response.SerializeToString(), lambda: self._await_question(call))

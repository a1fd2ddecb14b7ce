"""What a method is. A service is a list of them."""

from collections.abc import Callable, Generator, Set
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

from google.protobuf.descriptor import ServiceDescriptor
from google.protobuf.message import Message
from google.protobuf.message_factory import GetMessageClass

from tictactoe_server._work.jobs import Job

_Response = TypeVar("_Response")

Plan = Generator[Job, Any, _Response]
"""A handler that needs work done yields one job, is sent its result, and returns the response."""


class Deadline(Protocol):
    def time_remaining(self) -> float:
        """In seconds: infinite if the caller set none, and negative once past."""


class Stream(Deadline, Protocol):
    def report(self, progress: Message) -> None:
        """Send a message ahead of the response, from any thread. It never waits for the caller."""


Handler = Callable[[Any, Any], Message | Plan[Any]]
"""It takes the request and its `Deadline`, which for a streaming method is a `Stream`."""


@dataclass(frozen=True)
class Method:
    """A method `is_bulky` if a good request to it may be large. A probe needs no token."""

    service: str
    name: str
    request_type: type[Message]
    handler: Handler
    is_bulky: bool
    is_probe: bool
    is_streaming: bool


def methods_of(
    service: ServiceDescriptor,
    handlers: dict[str, Handler],
    bulky: Set[str],
    probes: Set[str] = frozenset(),
) -> list[Method]:
    return [
        Method(
            service.full_name,
            name,
            GetMessageClass(service.methods_by_name[name].input_type),
            handler,
            name in bulky,
            name in probes,
            service.methods_by_name[name].server_streaming,
        )
        for name, handler in handlers.items()
    ]

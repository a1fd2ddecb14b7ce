"""A client's channels, and which of them a call takes."""

import os
import threading
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from operator import attrgetter
from typing import Any

from tictactoe_api import DEDICATED_KEY
from tictactoe_api.v1.move_service_pb2_grpc import MoveServiceStub
from tictactoe_client._connection import Connection
from tictactoe_client._errors import closed_error
from tictactoe_client._requests import HEALTH, Call

# A connection reaches one of a server's workers, and carries only so many calls at once.
_MOST_FOR_SLOW_CALLS = 16


@dataclass
class _Channel:
    channel: Any
    stub: MoveServiceStub
    calls: int = 0


class Channels:
    """Slow calls have channels of their own, so they never hold up a model's move.

    Each opens when a call finds the others busy. Those calls then spread over a server's workers.
    """

    def __init__(self, connection: Connection, api: Any) -> None:
        self._connection, self._api = connection, api
        self._id = os.urandom(8).hex()
        self._lock = threading.RLock()  # the collector may end an abandoned stream on any thread
        self._open: dict[tuple[bool, bool], list[_Channel]] = defaultdict(list)
        self._is_closed = False

    @contextmanager
    def call(
        self, call: Call[Any], headers: list[Any], timeout: float, only_ready: bool
    ) -> Iterator[Any]:
        """Start it. It counts against its channel for the block, and a stream ends with that."""
        taken, stream = self._take(call.is_slow, only_ready), None
        try:
            stub: Any = taken.stub
            if call.method == HEALTH:
                from grpc_health.v1.health_pb2_grpc import HealthStub

                stub = HealthStub(taken.channel)
            metadata = (*headers, (DEDICATED_KEY, self._id)) if call.is_slow else tuple(headers)
            answer = getattr(stub, call.method)(call.request, timeout=timeout, metadata=metadata)
            stream = answer if call.is_stream else None
            yield answer
        finally:
            if stream is not None:
                stream.cancel()
            with self._lock:
                taken.calls -= 1

    def retire(self) -> list[Any]:
        """Open no more, and return those that are open, to be closed."""
        with self._lock:
            self._is_closed = True
            return [each.channel for pool in self._open.values() for each in pool]

    def _take(self, is_slow: bool, only_ready: bool) -> _Channel:
        with self._lock:
            if self._is_closed:
                raise closed_error()
            pool = self._open[is_slow, only_ready]
            has_room = len(pool) < (_MOST_FOR_SLOW_CALLS if is_slow else 1)
            if has_room and all(each.calls for each in pool):
                channel = self._connection.open(self._api, only_ready=only_ready)
                pool.append(_Channel(channel, MoveServiceStub(channel)))
            taken = min(pool, key=attrgetter("calls")) if is_slow else pool[0]
            taken.calls += 1
            return taken

"""A client's channels, and the order in which a call tries them."""

import threading
from typing import Any

from tictactoe_api import DEDICATED_KEY
from tictactoe_api.v1.move_service_pb2_grpc import MoveServiceStub
from tictactoe_client._connection import Connection
from tictactoe_client._errors import closed_error
from tictactoe_client._plans import HEALTH, Rpc


class Channels:
    """Each opens on first use. Slow calls have their own, and so never hold up a move."""

    def __init__(self, connection: Connection, api: Any) -> None:
        self._connection, self._api = connection, api
        self._lock = threading.Lock()
        self._open: dict[tuple[bool, bool], tuple[Any, MoveServiceStub]] = {}
        self._is_closed = False

    def passes_for(self, rpc: Rpc) -> tuple[bool, ...]:
        """Whether each try is only for servers that are ready.

        With nowhere else to go, a server that is draining or starting is better than none. One
        address may also be a proxy's, whose health is that of just one of the servers behind it.
        """
        has_choice = self._connection.may_have_replicas and rpc.method != HEALTH
        return (True, False) if has_choice else (False,)

    def start(self, rpc: Rpc, headers: list[Any], timeout: float, only_ready: bool) -> Any:
        channel, stub = self._channel(rpc.is_slow, only_ready)
        if rpc.method == HEALTH:
            from grpc_health.v1.health_pb2_grpc import HealthStub

            stub = HealthStub(channel)
        metadata = (*headers, (DEDICATED_KEY, "1")) if rpc.is_slow else tuple(headers)
        return getattr(stub, rpc.method)(rpc.request, timeout=timeout, metadata=metadata)

    def retire(self) -> list[Any]:
        """Open no more, and return those that are open, to be closed."""
        with self._lock:
            self._is_closed = True
            return [channel for channel, _ in self._open.values()]

    def _channel(self, is_slow: bool, only_ready: bool) -> tuple[Any, Any]:
        with self._lock:
            if self._is_closed:
                raise closed_error()
            if (is_slow, only_ready) not in self._open:
                channel = self._connection.open(self._api, only_ready=only_ready)
                self._open[is_slow, only_ready] = channel, MoveServiceStub(channel)
            return self._open[is_slow, only_ready]

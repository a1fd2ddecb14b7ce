"""The tries of one call. gRPC itself repeats a call that reached no server."""

import asyncio
from collections.abc import Callable
from contextlib import AbstractContextManager
from time import monotonic
from typing import Any

from tictactoe_api import REQUEST_ID_KEY
from tictactoe_client._channels import Channels
from tictactoe_client._connection import MOST_ATTEMPTS, Connection
from tictactoe_client._errors import (
    OverloadedError,
    UnavailableError,
    closed_error,
    translated,
)
from tictactoe_client._plans import HEALTH, Rpc


class Attempts:
    """A refused call waits for as long as the server says, unless its deadline would pass first.

    gRPC would wait regardless, and the caller would hear of a timeout and not of the overload.
    """

    def __init__(
        self,
        rpc: Rpc,
        deadline: float,
        connection: Connection,
        channels: Channels,
        is_closed: Callable[[], bool],
    ) -> None:
        self._rpc, self._deadline, self._channels = rpc, deadline, channels
        self._address, self._is_closed = connection.address, is_closed
        self._headers = connection.headers_for(rpc.options.metadata)
        # With nowhere else to go, a server that is draining or starting is better than none. One
        # address may also be a proxy's, whose health is that of just one of the servers behind it.
        self._only_ready = connection.may_have_replicas and rpc.method != HEALTH
        self._refusals = 0

    def call(self) -> AbstractContextManager[Any]:
        timeout = self._deadline - monotonic()
        return self._channels.call(self._rpc, self._headers, timeout, self._only_ready)

    def pause_after(self, cause: BaseException) -> float:
        """Return the seconds to wait before another try, or raise what the caller is to see."""
        error = self.error_for(cause)
        if isinstance(error, UnavailableError) and self._only_ready:
            self._only_ready = False
            return 0.0
        if isinstance(error, OverloadedError):
            self._refusals, pause = self._refusals + 1, error.retry_after or 0.0
            if self._refusals < MOST_ATTEMPTS and 0 < pause < self._deadline - monotonic():
                return pause
        raise error

    def error_for(self, cause: BaseException) -> BaseException:
        """gRPC has several ways to say that we closed it, and one looks like overload."""
        if isinstance(cause, asyncio.CancelledError):  # which is that of `grpc.aio`
            task = asyncio.current_task()
            return closed_error() if self._is_closed() and task and not task.cancelling() else cause
        if self._is_closed():
            return closed_error()
        return translated(cause, self._address, str(dict(self._headers)[REQUEST_ID_KEY]))

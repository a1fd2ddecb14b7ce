"""The tries of one call. gRPC itself repeats a call that reached no server."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from time import monotonic
from typing import Any

from tictactoe_api import REQUEST_ID_KEY
from tictactoe_client._channels import Channels
from tictactoe_client._connection import MOST_ATTEMPTS, Connection
from tictactoe_client._errors import (
    OverloadedError,
    UnavailableError,
    closed_error,
    translated_errors,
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
        self.pause = 0.0
        """Seconds to wait before the next."""

    def call(self) -> AbstractContextManager[Any]:
        timeout = self._deadline - monotonic()
        return self._channels.call(self._rpc, self._headers, timeout, self._only_ready)

    @contextmanager
    def retried(self) -> Iterator[None]:
        """Swallow an error that is worth another try."""
        try:
            with self.translated():
                yield
        except UnavailableError:
            if not self._only_ready:
                raise
            self._only_ready, self.pause = False, 0.0
        except OverloadedError as error:
            self._refusals, self.pause = self._refusals + 1, error.retry_after or 0.0
            has_time = 0 < self.pause < self._deadline - monotonic()
            if not has_time or self._refusals == MOST_ATTEMPTS:
                raise

    @contextmanager
    def translated(self) -> Iterator[None]:
        try:
            with translated_errors(self._address, str(dict(self._headers)[REQUEST_ID_KEY])):
                yield
        except Exception:
            if self._is_closed():  # gRPC has several ways to say so, and one looks like overload
                raise closed_error() from None
            raise
        except asyncio.CancelledError:  # which is how `grpc.aio` says so
            task = asyncio.current_task()
            if self._is_closed() and task and not task.cancelling():
                raise closed_error() from None
            raise

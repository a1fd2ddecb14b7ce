"""The tries of one call: which failures get another, and after how long."""

import asyncio
import math
import random
from collections.abc import Callable
from contextlib import AbstractContextManager
from time import monotonic
from typing import Any

from tictactoe_api import REQUEST_ID_KEY
from tictactoe_client._channels import Channels
from tictactoe_client._connection import Connection
from tictactoe_client._errors import OverloadedError, UnavailableError, closed_error, translated
from tictactoe_client._fields import Metadata
from tictactoe_client._requests import HEALTH, Call

# No method changes anything, so all are safe to repeat. These waits add up to more than the longest
# reconnect backoff, so that a restarted server is found.
_BACKOFF_SECONDS = (0.05, 0.15, 0.45, 1.0)
_JITTER = 0.2


class Attempts:
    """A call is tried again if no server was reached, or one was overloaded.

    It waits as long as the server says. With no time for that, the caller hears of the failure
    itself, and not of a timeout. A stream that `has_begun` is not tried again: it would start over.
    """

    def __init__(
        self,
        call: Call[Any],
        seconds: float,
        metadata: Metadata,
        connection: Connection,
        channels: Channels,
        is_closed: Callable[[], bool],
    ) -> None:
        self._call, self._deadline, self._channels = call, monotonic() + seconds, channels
        self._address, self._is_closed = connection.address, is_closed
        self._headers = connection.headers_for(metadata)
        # With nowhere else to go, a server that is draining or starting is better than none. One
        # address may also be a proxy's, whose health is that of just one of the servers behind it.
        self._only_ready = connection.may_have_replicas and call.method != HEALTH
        self._backoffs = iter(() if call.method == HEALTH else _BACKOFF_SECONDS)
        self._started, self.has_begun = self._deadline - seconds, False

    def start(self) -> AbstractContextManager[Any]:
        timeout = self._deadline - monotonic()
        return self._channels.call(self._call, self._headers, timeout, self._only_ready)

    def pause_after(self, cause: BaseException) -> float:
        """Return the seconds to wait before another try, or raise what the caller is to see."""
        error = self._error_for(cause)
        if self.has_begun or not isinstance(error, UnavailableError | OverloadedError):
            raise error
        if isinstance(error, UnavailableError) and self._only_ready:
            self._only_ready, pause = False, 0.0
        elif backoff := next(self._backoffs, None):
            asked = error.retry_after if isinstance(error, OverloadedError) else None
            if not asked and error.reason not in ("UNAVAILABLE", "CANCELLED"):
                raise error  # as for a message that is too large
            pause = asked or backoff * random.uniform(1 - _JITTER, 1 + _JITTER)
        else:
            raise error
        if pause >= min(self._deadline - monotonic(), self._charge_the_clock(pause)):
            raise error
        return pause

    def _charge_the_clock(self, pause: float) -> float:
        """The next try gives the mover's clock as it will be then. Return the seconds on it now."""
        limits = getattr(self._call.request, "limits", None)
        if limits is None or not limits.HasField("time_left_ms"):
            return math.inf
        now = monotonic()
        left: float = limits.time_left_ms / 1000 - (now - self._started)
        limits.time_left_ms, self._started = max(int(1000 * (left - pause)), 0), now + pause
        return left

    def _error_for(self, cause: BaseException) -> BaseException:
        """gRPC has several ways to say that we closed it, and one looks like overload."""
        if isinstance(cause, asyncio.CancelledError):  # which is that of `grpc.aio`
            task = asyncio.current_task()
            return closed_error() if self._is_closed() and task and not task.cancelling() else cause
        if self._is_closed():
            return closed_error()
        return translated(cause, self._address, str(dict(self._headers)[REQUEST_ID_KEY]))

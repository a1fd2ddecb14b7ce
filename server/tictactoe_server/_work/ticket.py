"""A job that runs off the port's thread, from its admission to its one answer."""

import threading
import time
from collections.abc import Callable
from typing import Any

from tictactoe_server._refusals import caller_gone
from tictactoe_server._work.jobs import Job, Search, Waiter

_LONGEST_WAIT_SECONDS = 60.0


class Ticket:
    def __init__(self, job: Job, waiter: Waiter, on_close: Callable[["Ticket"], None]) -> None:
        self.job, self.connection = job, waiter.connection
        self.shares_streams = waiter.shares_streams
        self.admitted_at = time.monotonic()
        # In time for the caller to try another replica.
        self.overdue_at = self.admitted_at + min(waiter.time_remaining() / 2, _LONGEST_WAIT_SECONDS)
        self.started_at: float | None = None
        self._waiter, self._on_close = waiter, on_close
        self._closed = threading.Lock()  # whoever takes it first gives the answer

    def start(self) -> None:
        self.started_at = time.monotonic()
        self._waiter.note_start()

    def checkpoint(self) -> None:
        if self._closed.locked():
            raise caller_gone()

    def close(self, outcome: Any) -> None:
        """Answer with a result or an exception, unless that is done. Work on it then stops."""
        if not self._closed.acquire(blocking=False):
            return
        if isinstance(self.job, Search):
            self.job.stop()
        self._on_close(self)
        if isinstance(outcome, Exception):
            self._waiter.fail(outcome)
        else:
            self._waiter.succeed(outcome)

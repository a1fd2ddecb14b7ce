"""A job that runs off the port's thread, from its admission to its one answer."""

import math
import threading
import time
from collections.abc import Callable
from typing import Any

from tictactoe_server._refusals import caller_gone, deadline_passed, drop_frames
from tictactoe_server._work.jobs import Job, Search, SearchKind, Waiter

_LONGEST_WAIT_SECONDS = 60.0  # of a call with no deadline, or one that can be shortened

# What cannot be shortened is refused this long before its deadline, in time to try another replica.
_NOTICE_SECONDS = 5.0
_NO_DEADLINE_SECONDS = 1e8  # gRPC gives a call without one a far date

# The least that a shortened search needs: to be noticed, to run, and for its reply to travel.
_LAST_CHANCE_SECONDS = 0.1

# A port's timer may ring this much before our clock shows the deadline.
_CLOCK_SECONDS = 0.005


class Ticket:
    """Its times are those of `time.monotonic`."""

    def __init__(self, job: Job, waiter: Waiter, on_close: Callable[["Ticket"], None]) -> None:
        caller = waiter.caller
        self.job, self.connection, self.client = job, caller.connection, caller.client
        self.most_streams, self.shares_streams = caller.most_streams, caller.shares_streams
        self.admitted_at, remaining = time.monotonic(), caller.deadline - time.time()
        self.deadline = self.admitted_at + remaining
        self.halfway_at = self.admitted_at + remaining / 2
        self.seconds = job.seconds if isinstance(job, Search) else None
        self.overdue_at = self.admitted_at + _patience(job, remaining)
        due_in = job.due_in if isinstance(job, Search) else None
        self.due_at = self.admitted_at + (due_in or math.inf)  # by a player's clock
        self.started_at: float | None = None
        self.searching_since: float | None = None
        self.has_met_others = False
        self._waiter, self._on_close = waiter, on_close
        self._closed = threading.Lock()  # whoever takes it first gives the answer

    @property
    def is_closed(self) -> bool:
        return self._closed.locked()

    def start(self) -> None:
        self.started_at = time.monotonic()
        self.job.started_at = time.perf_counter()

    def check_cancelled(self) -> None:
        if self.is_closed:
            raise caller_gone()

    def abandon(self) -> None:
        """The port says that the call is over."""
        is_late = time.monotonic() > self.deadline - _CLOCK_SECONDS
        self.close(deadline_passed() if is_late else caller_gone())

    def close(self, outcome: Any) -> None:
        """Answer with a result or an exception, unless that is done. Work on it then stops."""
        if not self._closed.acquire(blocking=False):
            if isinstance(outcome, Exception):
                drop_frames(outcome)
            return
        if isinstance(self.job, Search):
            self.job.stop()
        self._on_close(self)
        self._waiter.finish(outcome)


def _patience(job: Job, remaining: float) -> float:
    """For how many seconds it may wait for its turn."""
    if isinstance(job, Search) and job.seconds and job.kind is not SearchKind.REVIEW:
        return min(max(remaining / 2, remaining - _LAST_CHANCE_SECONDS), _LONGEST_WAIT_SECONDS)
    if remaining > _NO_DEADLINE_SECONDS:
        return _LONGEST_WAIT_SECONDS
    return max(remaining / 2, remaining - _NOTICE_SECONDS)

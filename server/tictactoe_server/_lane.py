"""A lane for searches, counts and batches, so that they cannot crowd out single moves."""

import os
import sys
import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import TypeVar

from tictactoe_server._call import Call
from tictactoe_server._errors import caller_gone, overloaded

_Result = TypeVar("_Result")

MAX_WAITING = 12

_NICENESS = 10
_LONGEST_WAIT_SECONDS = 60.0


class Lane:
    """Runs work in order of arrival, on threads of a lower priority."""

    def __init__(self, threads: int) -> None:
        self._threads = threads
        self._pool = ThreadPoolExecutor(threads, "lane", initializer=_lower_priority)
        self._changed = threading.Condition()
        self._tickets: deque[object] = deque()  # the first `threads` of them are running

    def run(self, call: Call, work: Callable[[], _Result]) -> _Result:
        ticket = object()
        with self._changed:
            if len(self._tickets) >= self._threads + MAX_WAITING:
                raise overloaded("The lane for searches, counts and batches is")
            self._tickets.append(ticket)
        try:
            self._wait_for_turn(ticket, call)
            return self._pool.submit(work).result()
        finally:
            with self._changed:
                self._tickets.remove(ticket)
                self._changed.notify_all()

    def _wait_for_turn(self, ticket: object, call: Call) -> None:
        # Give up in time for the caller to try another replica.
        patience = min((call.time_remaining() or _LONGEST_WAIT_SECONDS) / 2, _LONGEST_WAIT_SECONDS)
        has_ended = threading.Event()

        def wake() -> None:
            has_ended.set()
            with self._changed:
                self._changed.notify_all()

        if not call.add_callback(wake):
            raise caller_gone()
        with self._changed:
            is_over = self._changed.wait_for(
                lambda: self._tickets.index(ticket) < self._threads or has_ended.is_set(), patience
            )
        if has_ended.is_set():
            raise caller_gone()
        if not is_over:
            raise overloaded("The lane for searches, counts and batches is")


def _lower_priority() -> None:
    if sys.platform == "linux":  # elsewhere this would lower the whole process
        with suppress(OSError):
            os.nice(_NICENESS)

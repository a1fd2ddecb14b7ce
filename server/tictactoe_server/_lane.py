"""A lane for searches, counts and batches, so that they cannot crowd out single moves."""

import os
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from typing import Any, TypeVar

from tictactoe_server._call import Call
from tictactoe_server._errors import RefusalError, caller_gone

_Result = TypeVar("_Result")

_MOST_WAITING = 32
_LONGEST_WAIT_SECONDS = 60.0
_NICENESS = 10


class Lane:
    """Runs work in order of arrival, on threads of a lower priority."""

    def __init__(self, threads: int) -> None:
        self._capacity = threads + _MOST_WAITING
        self._changed = threading.Condition()
        self._running = 0
        self._waiting: dict[Future[Any], tuple[Callable[[], Any], float]] = {}
        for _ in range(threads):
            threading.Thread(target=self._work, name="lane", daemon=True).start()

    @property
    def is_idle(self) -> bool:
        return not (self._running or self._waiting)

    def submit(self, call: Call, work: Callable[[], _Result]) -> Future[_Result]:
        # Give up in time for the caller to try another replica.
        give_up_at = time.monotonic() + min(call.time_remaining() / 2, _LONGEST_WAIT_SECONDS)
        future: Future[_Result] = Future()
        with self._changed:
            if self._running + len(self._waiting) >= self._capacity:
                raise _overloaded()
            self._waiting[future] = work, give_up_at
            self._changed.notify()
        call.on_end(lambda: self._withdraw(future, caller_gone))
        return future

    def refuse_overdue(self) -> None:
        with self._changed:
            waiting = list(self._waiting.items())
        for future, (_, give_up_at) in waiting:
            if time.monotonic() > give_up_at:
                self._withdraw(future, _overloaded)

    def _withdraw(self, future: Future[Any], refusal: Callable[[], RefusalError]) -> None:
        with self._changed:
            was_waiting = self._waiting.pop(future, None)
        if was_waiting:
            future.set_exception(refusal())

    def _work(self) -> None:
        if sys.platform == "linux":  # elsewhere this would lower the whole process
            with suppress(OSError):
                os.nice(_NICENESS)
        while True:
            self._run_next()

    def _run_next(self) -> None:
        with self._changed:
            self._changed.wait_for(lambda: self._waiting)
            future = next(iter(self._waiting))
            work, _ = self._waiting.pop(future)
            self._running += 1
        try:
            future.set_result(self._run(work))
        except Exception as error:
            future.set_exception(error)

    def _run(self, work: Callable[[], _Result]) -> _Result:
        """The place is free before the answer leaves, or the caller's next call could miss it."""
        try:
            return work()
        finally:
            with self._changed:
                self._running -= 1


def _overloaded() -> RefusalError:
    return RefusalError(
        "OVERLOADED", "The lane for searches, counts and batches is full; try again shortly."
    )

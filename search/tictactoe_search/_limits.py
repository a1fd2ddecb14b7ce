"""The two ways to end a search: a budget, and a flag."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, fields

import numpy as np

from tictactoe_game import InputError
from tictactoe_search._compile import Array, kernel


@dataclass(frozen=True)
class Limits:
    """A search ends at the first limit it meets; `None` is no limit.

    Depth and node limits give the same answer every time. Boards up to 4x4 are solved whatever
    the limits, unless `deadline_ms` passes first: then a quick bounded search stands in.
    """

    max_depth: int | None = None
    max_nodes: int | None = None
    max_time_ms: int | None = None
    deadline_ms: int | None = None

    def __post_init__(self) -> None:
        for field in fields(self):
            value = getattr(self, field.name)
            if value is not None and value < 1:
                raise InputError(f"{field.name} must be 1 or more, not {value}.")

    @property
    def _shortest_ms(self) -> int | None:
        return min(filter(None, (self.max_time_ms, self.deadline_ms)), default=None)

    def _ms_left_since(self, started: float) -> int | None:
        ms = self._shortest_ms
        return ms and max(1, ms - int(1000 * (time.monotonic() - started)))


class StoppedError(Exception):
    """Work that has no partial answer was stopped by its `StopFlag`."""


class StopFlag:
    """Lets another thread end a search. A flag serves one search at a time."""

    def __init__(self) -> None:
        # An array, so that compiled code can poll it: set by the caller, and set by the clock.
        self._cell = np.zeros(2, np.int8)
        self._is_hurried = False

    def set(self) -> None:
        self._cell[0] = 1

    def hurry(self) -> None:
        """End the time limit now, and all later ones, so that a review still judges every move."""
        self._is_hurried = True
        self._cell[1] = 1

    def is_set(self) -> bool:
        return bool(self._cell[0])

    def raise_if_set(self) -> None:
        if self._cell.any():
            raise StoppedError

    @contextmanager
    def _also_after(self, milliseconds: int | None) -> Iterator[None]:
        """Within the block, stop the work also once that much time has passed."""
        if milliseconds is None:
            yield
            return
        alarm = threading.Timer(milliseconds / 1000, self._cell.put, (1, 1))
        alarm.start()
        try:
            yield
        finally:
            alarm.cancel()
            alarm.join()
            self._cell[1] = self._is_hurried


@kernel
def is_stopped(stop: Array) -> bool:
    return bool(stop[0] | stop[1])

"""What ends a search: its limits, and a flag."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from tictactoe_game import InputError
from tictactoe_search._clock import TimePlan
from tictactoe_search._kernels.compile import Record, kernel, layout, new_record

NO_LIMIT = 1 << 62

_BUDGET = layout(integers="nodes max_nodes least_nodes is_set is_hurried is_late")


@dataclass(frozen=True)
class Limits:
    """A search ends at the first limit it meets; `None` is no limit.

    Time never ends an alpha-beta before 1,000 nodes.
    Depth and node limits give the same answer every time. Boards up to 4x4 are solved whatever
    the limits, unless `deadline_ms` passes first: then a quick bounded search stands in.
    `max_table_bytes` ends nothing: it is what the transposition table may take, in place of 17 MB.
    `time_left_ms` and `increment_ms` are the mover's clock, of which the engine takes its share.
    """

    max_depth: int | None = None
    max_nodes: int | None = None
    max_time_ms: int | None = None
    deadline_ms: int | None = None
    max_table_bytes: int | None = None
    time_left_ms: int | None = None
    increment_ms: int | None = None

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            least = 0 if name in ("time_left_ms", "increment_ms") else 1
            if value is not None and value < least:
                raise InputError(f"{name} must be {least} or more, not {value}.")
        if self.increment_ms and self.time_left_ms is None:
            raise InputError("increment_ms needs time_left_ms, the rest of the mover's clock.")

    def by(self, plan: TimePlan) -> "Limits":
        """With the most that a plan allows in place of the clock. That binds the solver too."""
        ms, deadline = (
            min(each or NO_LIMIT, plan.most_ms) for each in (self.max_time_ms, self.deadline_ms)
        )
        return replace(
            self, max_time_ms=ms, deadline_ms=deadline, time_left_ms=None, increment_ms=None
        )

    @property
    def _shortest_ms(self) -> int | None:
        return min(filter(None, (self.max_time_ms, self.deadline_ms)), default=None)


class StoppedError(Exception):
    """Work that has no partial answer was stopped by its `StopFlag`."""


class StopFlag:
    """Lets another thread end a search. A flag serves one search at a time."""

    def __init__(self) -> None:
        self._budget = new_record(_BUDGET)
        self._budget["max_nodes"] = NO_LIMIT

    def set(self) -> None:
        self._budget["is_set"] = True

    def hurry(self) -> None:
        """End the time limit now, and all later ones, so that a review still judges every move."""
        self._budget["is_hurried"] = True

    def is_set(self) -> bool:
        return bool(self._budget["is_set"])

    def raise_if_set(self) -> None:
        if self._has_ended():
            raise StoppedError

    def _end_time(self) -> None:
        """Of the present search alone."""
        self._budget["is_late"] = True

    def _has_ended(self) -> bool:
        return bool(self._budget["is_set"] or self._budget["is_hurried"] or self._budget["is_late"])

    def _has_cut_short(self, limits: Limits) -> bool:
        """Whether what ended the present search was not one of the limits that it asked for."""
        is_at_deadline = self._has_ended() and limits._shortest_ms != limits.max_time_ms
        return bool(self.is_set() or self._budget["is_hurried"] or is_at_deadline)

    @contextmanager
    def _allowing(
        self, nodes: int | None = None, ms: int | None = None, least_nodes: int = 0
    ) -> Iterator[Record]:
        """Give a budget for kernels to count their nodes in, and to ask `is_spent` of.

        Time, and a hurry, count only from `least_nodes` on.
        """
        budget = self._budget
        budget["nodes"], budget["max_nodes"] = 0, min(nodes or NO_LIMIT, NO_LIMIT)
        budget["least_nodes"], alarm = least_nodes, None
        if ms and not self._has_ended():
            alarm = threading.Timer(ms / 1000, budget.__setitem__, ("is_late", True))
            alarm.start()
        try:
            yield budget
        finally:
            if alarm:
                alarm.cancel()
                alarm.join()
            budget["max_nodes"], budget["least_nodes"], budget["is_late"] = NO_LIMIT, 0, False


def ms_since(started: float) -> int:
    return round(1000 * (time.monotonic() - started))


def has_run_out(budget: Record) -> bool:
    if budget["is_hurried"] | budget["is_late"] and budget["nodes"] >= budget["least_nodes"]:
        return True
    return bool((budget["nodes"] >= budget["max_nodes"]) | budget["is_set"])


is_spent = kernel(has_run_out)

"""The clock by which work of a millisecond is measured."""

from collections.abc import Callable
from time import perf_counter, thread_time

_COARSEST_TICK_SECONDS = 0.001


def finest_of(preferred: Callable[[], float], fine: Callable[[], float]) -> Callable[[], float]:
    """It tries the clock out, as Windows reports a resolution of 100 ns for ticks of 16 ms."""
    before = preferred()
    while (after := preferred()) == before:
        pass
    return preferred if after - before < _COARSEST_TICK_SECONDS else fine


work_time = finest_of(thread_time, perf_counter)
"""Seconds of this thread's own work, or of the wall's where those tick too coarsely."""

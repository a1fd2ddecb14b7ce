"""The one limit on time that lets all the searches in a queue meet their deadlines."""

import heapq
import math
from bisect import bisect_left
from collections.abc import Sequence
from typing import NamedTuple

FLOOR_SECONDS = 0.01
"""No search is planned to be shorter than this."""

# Each is a twentieth above the last, up to more than an hour.
_LIMITS = [FLOOR_SECONDS * 1.05**step for step in range(270)]


class Running(NamedTuple):
    seconds: float
    may_be_shortened: bool
    elapsed: float


class Waiting(NamedTuple):
    """`start_within` and `end_within` count from now."""

    seconds: float
    may_be_shortened: bool
    start_within: float
    end_within: float


def even_limit(
    running: Sequence[Running], waiting: Sequence[Waiting], threads: int, overhead: float
) -> float:
    """The highest that does, which is infinite if none is needed; or else the floor.

    `waiting` is in the order of its turns. Each search takes `overhead` on top of its own time.
    """

    def misses_a_deadline(limit: float) -> bool:
        ends = [max(0, (min(s, limit) if may else s) - elapsed) for s, may, elapsed in running]
        free_at = sorted(ends + [0.0] * (threads - len(ends)))[-threads:]
        for seconds, may_be_shortened, start_within, end_within in waiting:
            end = free_at[0] + overhead + (min(seconds, limit) if may_be_shortened else seconds)
            if free_at[0] > start_within or end > end_within:
                return True
            heapq.heapreplace(free_at, end)
        return False

    if not misses_a_deadline(math.inf):
        return math.inf
    return _LIMITS[max(0, bisect_left(_LIMITS, True, key=misses_a_deadline) - 1)]

"""A queue of searches. It gives way to more urgent queues, and shortens what it may to keep up."""

import math
import time
from collections import Counter
from collections.abc import Sequence
from typing import Any, cast

from tictactoe_server._work.jobs import Search, SearchKind
from tictactoe_server._work.shortening import Running, Waiting, even_limit
from tictactoe_server._work.ticket import Ticket
from tictactoe_server._work.work_queue import WorkQueue, moving_mean
from tictactoe_support.clocks import work_time

_MOVE_NICENESS, _OTHER_NICENESS = 2, 5

# A queue that gives way keeps a quarter of a core, so that its work ends too.
_PAUSE_PER_SECOND_WORKED = 3
_LONGEST_PAUSE_SECONDS = 2.0
_NAP_SECONDS = 0.005
_LOOK_SECONDS = 0.02

# A plan uses this much of each call's time. The rest is for its own errors, and for the reply.
_PLANNED_SHARE = 0.85
_UNPLANNED_SECONDS = 0.1

# A connection with no free stream holds its other calls back, unseen. Plan for this many.
_UNSEEN_CALLS = 200


class SearchQueue(WorkQueue):
    """`ahead` are the queues that it gives way to."""

    def __init__(
        self, kind: SearchKind, threads: int, capacity: int, ahead: Sequence[WorkQueue]
    ) -> None:
        niceness = _OTHER_NICENESS if ahead else _MOVE_NICENESS
        super().__init__(kind.value, threads, spare=1, capacity=capacity, niceness=niceness)
        self._kind, self._ahead = kind, ahead
        self.limit = self._closes_at = math.inf
        self._overhead = 0.003
        self._untimed_seconds = 0.05

    def finish_by(self, moment: float) -> None:
        self._closes_at = moment

    def tend(self) -> None:
        """Plan afresh, and end the running searches that are past the new limit."""
        is_closing = self._closes_at < math.inf
        if not self.running and not self.waiting:
            self.limit = math.inf
            return
        if self._kind is SearchKind.REVIEW and not is_closing:
            return  # a hurried review is worth little, so a late one is refused
        now, (running, waiting, threads) = time.monotonic(), self.snapshot()
        elapsed = [now - (ticket.searching_since or now) for ticket in running]
        self.limit = even_limit(
            list(map(self._as_running, running, elapsed)),
            [self._as_waiting(ticket, now) for ticket in (*waiting, *_unseen(running, waiting))],
            threads,
            self._overhead,
        )
        for ticket, seconds in zip(running, elapsed, strict=True):
            is_past_limit = self.limit < min(seconds, ticket.seconds or 0)
            if is_past_limit or (ticket.seconds and now > self._closes_at):
                cast("Search", ticket.job).hurry()

    def give_way(self, ticket: Ticket, seconds_of_work: float) -> float:
        """Pause for more urgent work, while the call has time to spare. Return for how long."""
        began = time.monotonic()
        owed = _PAUSE_PER_SECOND_WORKED * self.running * seconds_of_work
        until = min(began + min(owed, _LONGEST_PAUSE_SECONDS), ticket.halfway_at, ticket.due_at)
        while self._is_in_the_way() and time.monotonic() < until:
            time.sleep(_NAP_SECONDS)
            ticket.check_cancelled()
        return time.monotonic() - began

    def _is_in_the_way(self) -> bool:
        is_urgent = any(queue.running or queue.waiting for queue in self._ahead)
        return is_urgent and self._closes_at == math.inf

    def _run(self, tickets: list[Ticket]) -> list[Any]:
        (ticket,) = tickets
        try:
            if self._kind is SearchKind.ANALYSIS:  # once begun, it cannot pause
                self.give_way(ticket, min(ticket.seconds or self._untimed_seconds, self.limit))
            began, context = time.monotonic(), _SearchContext(self, ticket)
            result = cast("Search", ticket.job).run(context)
        except Exception as error:
            return [error]
        took = time.monotonic() - began
        if ticket.seconds is None:
            self._untimed_seconds = moving_mean(self._untimed_seconds, took)
        elif took > (allowed := min(ticket.seconds, context.most_seconds)):
            self._overhead = moving_mean(self._overhead, min(took - allowed, allowed))
        return [result]

    def _as_running(self, ticket: Ticket, elapsed: float) -> Running:
        """Nothing tells how long an untimed search will take: guess that it is half done."""
        seconds = ticket.seconds or max(self._untimed_seconds, 2 * elapsed)
        return Running(seconds, ticket.seconds is not None, elapsed)

    def _as_waiting(self, ticket: Ticket, now: float) -> Waiting:
        def within(moment: float) -> float:
            planned = _PLANNED_SHARE * (moment - ticket.admitted_at) - _UNPLANNED_SECONDS
            return ticket.admitted_at + planned - now

        end_within = min(within(ticket.deadline), self._closes_at - now)
        start_by_the_clock = (ticket.admitted_at + ticket.due_at) / 2 - now
        start_within = min(within(ticket.overdue_at), start_by_the_clock)
        seconds = ticket.seconds or self._untimed_seconds
        return Waiting(seconds, ticket.seconds is not None, start_within, end_within)


def _unseen(running: list[Ticket], waiting: list[Ticket]) -> list[Ticket]:
    """Stand-ins for what full connections may hold back: more calls like the last that has come."""
    counts = Counter(ticket.connection for ticket in (*running, *waiting))
    for ticket in reversed(waiting):
        if counts[ticket.connection] >= ticket.most_streams and ticket.deadline < math.inf:
            return [ticket] * _UNSEEN_CALLS
    return []


class _SearchContext:
    def __init__(self, queue: SearchQueue, ticket: Ticket) -> None:
        self.most_seconds, self.paused_seconds = math.inf, 0.0
        self._queue, self._ticket = queue, ticket
        self._resumed, self._next_look = work_time(), 0.0

    @property
    def has_met_others(self) -> bool:
        return self._ticket.has_met_others

    def begin(self) -> float:
        self._ticket.searching_since, self.paused_seconds = time.monotonic(), 0.0
        if self._queue.limit < (self._ticket.seconds or 0):
            self.most_seconds = self._queue.limit
        return self.most_seconds

    def check_cancelled(self) -> None:
        self._ticket.check_cancelled()
        if time.monotonic() > self._next_look:  # a thread's own clock is a call to the kernel
            worked = work_time() - self._resumed
            self.paused_seconds += self._queue.give_way(self._ticket, worked)
            self._resumed, self._next_look = work_time(), time.monotonic() + _LOOK_SECONDS

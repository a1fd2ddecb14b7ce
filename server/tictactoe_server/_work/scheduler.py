"""Slow work: which lane it waits in, how long it may wait, and how it ends at a shutdown."""

import math
import threading
import time

from tictactoe_server._refusals import caller_gone, overloaded
from tictactoe_server._work.jobs import Batch, Job, Search, Waiter
from tictactoe_server._work.lane import Lane
from tictactoe_server._work.ticket import Ticket

STREAMS_FOR_SLOW_WORK = 32
"""Of one connection. It needs a few more, which are then always there for quick calls."""

# Slow work may have all the streams for this long, so that a burst of short jobs is not refused.
_CROWDING_SECONDS = 0.15

_MOST_WAITING = 48

# After the searches' time is up at a shutdown, for them to wind up and answer.
_LAST_CALL_SECONDS = 2.0


class Scheduler:
    """Searches have one lane. Each model has one for its moves and one for its batches."""

    def __init__(self, search_threads: int) -> None:
        self._searches = Lane("searches", search_threads, spare=1, capacity=_MOST_WAITING)
        self._model_lanes: dict[str, Lane] = {}
        self._lock = threading.Lock()
        self._open: dict[str, dict[Ticket, Lane]] = {}  # by connection, the oldest first
        self._shutdown: tuple[float, float] | None = None

    def submit(self, job: Job, waiter: Waiter) -> None:
        ticket = Ticket(job, waiter, self._forget)
        waiter.on_leaving(lambda: ticket.close(caller_gone()))  # on this thread, so not just yet
        with self._lock:
            lane = self._lane_for(job)
            self._open.setdefault(ticket.connection, {})[ticket] = lane
            is_crowding = ticket in self._crowding(ticket.connection)
        if is_crowding:
            ticket.close(_crowded())
        else:
            lane.add(ticket)

    def finish_within(self, seconds: float) -> None:
        """From now on, shorten searches so that all that were accepted end in that time."""
        self._shutdown = time.monotonic(), time.monotonic() + seconds

    def close(self) -> None:
        for lane in (self._searches, *self._model_lanes.values()):
            lane.close()

    def tend(self) -> None:
        """Apply the rules that depend on the clock. Call it many times a second."""
        with self._lock:
            tickets = [ticket for tickets in self._open.values() for ticket in tickets]
            crowding = [ticket for name in self._open for ticket in self._crowding(name)]
        for ticket in crowding:
            ticket.close(_crowded())
        if self._shutdown:
            self._wind_down(tickets, *self._shutdown)
            return
        for ticket in tickets:
            if ticket.started_at is None and time.monotonic() > ticket.overdue_at:
                ticket.close(overloaded("The call waited too long for its turn"))

    def _lane_for(self, job: Job) -> Lane:
        if isinstance(job, Search):
            return self._searches
        is_batch = isinstance(job, Batch)
        name = f"the {'batches' if is_batch else 'moves'} of {job.model.name}"
        if name not in self._model_lanes:
            self._model_lanes[name] = Lane(name, 1, spare=int(is_batch), capacity=_MOST_WAITING)
        return self._model_lanes[name]

    def _forget(self, ticket: Ticket) -> None:
        with self._lock:
            lane = self._open[ticket.connection].pop(ticket)
            if not self._open[ticket.connection]:
                del self._open[ticket.connection]
        lane.remove(ticket)

    def _crowding(self, connection: str) -> list[Ticket]:
        """The tickets that hold streams which the connection's quick calls may need."""
        tickets = list(self._open[connection])
        if time.monotonic() - tickets[0].admitted_at < _CROWDING_SECONDS:
            return []
        excess = tickets[STREAMS_FOR_SLOW_WORK:]
        return [ticket for ticket in excess if ticket.shares_streams and not ticket.started_at]

    def _wind_down(self, tickets: list[Ticket], began: float, end: float) -> None:
        """A running search gets its share of the time left. What cannot be shortened is refused."""
        now = time.monotonic()
        waiting = sum(isinstance(t.job, Search) and t.started_at is None for t in tickets)
        shares = 1 + math.ceil(waiting / self._searches.threads)
        for ticket in tickets:
            if now > end + _LAST_CALL_SECONDS:
                ticket.close(overloaded("The server is stopping"))
            elif isinstance(ticket.job, Search) and ticket.started_at:
                since = max(ticket.started_at, began)
                if now > since + (end - since) / shares:
                    ticket.job.hurry()


def _crowded() -> Exception:
    return overloaded(f"A connection may have {STREAMS_FOR_SLOW_WORK} slow calls open")

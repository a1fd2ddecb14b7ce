"""Slow work: which queue it waits in, how long it may wait, and how it ends at a shutdown."""

import math
import threading
import time
from typing import cast

from tictactoe_server._refusals import overloaded
from tictactoe_server._work.jobs import Batch, Job, Search, SearchKind, Waiter
from tictactoe_server._work.search_queue import SearchQueue
from tictactoe_server._work.ticket import Ticket
from tictactoe_server._work.work_queue import WorkQueue

# Slow work may have all the streams for this long, so that a burst of short jobs is not refused.
_CROWDING_SECONDS = 0.15

_MOST_WAITING_MOVES = 48  # of a model's: a move that waits long is of no use

# A search on a clock that is due this soon waits no longer. `tend` comes about that often.
_DUE_SECONDS = 0.06

# Below the ports' threads, but not so far that a busy port would starve these.
_MODEL_NICENESS = 5

# After the searches' time is up at a shutdown, for them to wind up and answer.
_LAST_CALL_SECONDS = 2.0


class Scheduler:
    """Each kind of search has a queue. Each model has one for its moves and one for its batches."""

    def __init__(self, search_threads: int, most_waiting_searches: int) -> None:
        capacities = {
            SearchKind.MOVE: most_waiting_searches,
            SearchKind.ANALYSIS: most_waiting_searches // 4,
            SearchKind.REVIEW: most_waiting_searches // 4,
        }
        self._searches: dict[SearchKind, SearchQueue] = {}
        for kind, capacity in capacities.items():
            ahead = list(self._searches.values())
            self._searches[kind] = SearchQueue(kind, search_threads, capacity, ahead)
        self._due = SearchQueue(SearchKind.MOVE, 1, most_waiting_searches, [])
        self._most_waiting_batches = most_waiting_searches // 4
        self._model_queues: dict[tuple[str, str], WorkQueue] = {}
        self._lock = threading.Lock()
        self._open: dict[str, dict[Ticket, WorkQueue]] = {}  # by connection, the oldest first
        self._closes_at = math.inf

    def submit(self, job: Job, waiter: Waiter) -> None:
        ticket = Ticket(job, waiter, self._forget)
        ticket.has_met_others = self._open_searches() > 0
        waiter.caller.on_leaving(ticket.abandon)  # on this thread, so not just yet
        with self._lock:
            queue = self._queue_for(job)
            self._open.setdefault(ticket.connection, {})[ticket] = queue
            is_crowding = ticket in self._crowding(ticket.connection)
        if is_crowding:
            ticket.close(_crowded(ticket, queue))
        else:
            queue.add(ticket)
            if ticket.due_at < math.inf and queue.running:
                self._rush_if_due(ticket, queue)

    def depths(self) -> dict[str, int]:
        """How many calls wait in each kind of queue."""
        depths = {queue.name: queue.waiting for queue in self._searches.values()}
        depths |= {"model_moves": 0, "batches": 0}
        for (kind, _), queue in self._model_queues.copy().items():
            depths[kind] += queue.waiting
        return depths

    def finish_within(self, seconds: float) -> None:
        """From now on, shorten searches so that all that were accepted end in that time."""
        self._closes_at = time.monotonic() + seconds
        for queue in self._searches.values():
            queue.finish_by(self._closes_at)

    def close(self) -> None:
        for queue in (*self._searches.values(), self._due, *self._model_queues.values()):
            queue.close()

    def tend(self) -> None:
        """Apply the rules that depend on the clock. Call it many times a second."""
        with self._lock:
            queues = {t: queue for tickets in self._open.values() for t, queue in tickets.items()}
            crowding = [ticket for name in self._open for ticket in self._crowding(name)]
        for ticket in crowding:
            ticket.close(_crowded(ticket, queues[ticket]))
        now, is_shared = time.monotonic(), self._open_searches() > 1
        for ticket, queue in queues.items():
            ticket.has_met_others |= is_shared
            # What cannot be shortened goes first, to leave its thread to what can.
            if now > self._closes_at + _LAST_CALL_SECONDS / (1 if ticket.seconds else 2):
                ticket.close(overloaded("The server is stopping"))
            elif ticket.started_at is None and now > ticket.overdue_at:
                cause = "The call waited too long for its turn"
                ticket.close(overloaded(cause, queue.backlog_seconds))
            else:
                self._rush_if_due(ticket, queue)
        for queue in self._searches.values():
            queue.tend()

    def _rush_if_due(self, ticket: Ticket, queue: WorkQueue) -> None:
        """A flag falls whatever is ahead in the queue, so it gets the least search, at once."""
        is_due = ticket.due_at - time.monotonic() < _DUE_SECONDS
        if is_due and queue is not self._due and ticket.started_at is None and queue.remove(ticket):
            cast("Search", ticket.job).hurry()
            with self._lock:
                if ticket not in (tickets := self._open.get(ticket.connection, {})):
                    return
                tickets[ticket] = self._due
            self._due.add(ticket)

    def _open_searches(self) -> int:
        """Not those that have been cancelled, though they take a moment to end."""
        return sum(queue.open_count for queue in self._searches.values())

    def _queue_for(self, job: Job) -> WorkQueue:
        if isinstance(job, Search):
            return self._searches[job.kind]
        is_batch = isinstance(job, Batch)
        key = "batches" if is_batch else "model_moves", job.model.name
        if key not in self._model_queues:
            name = f"the {'batches' if is_batch else 'moves'} of {job.model.name}"
            capacity = self._most_waiting_batches if is_batch else _MOST_WAITING_MOVES
            self._model_queues[key] = WorkQueue(name, 1, int(is_batch), capacity, _MODEL_NICENESS)
        return self._model_queues[key]

    def _forget(self, ticket: Ticket) -> None:
        with self._lock:
            queue = self._open[ticket.connection].pop(ticket)
            if not self._open[ticket.connection]:
                del self._open[ticket.connection]
        queue.remove(ticket)

    def _crowding(self, connection: str) -> list[Ticket]:
        """The tickets that hold streams which the connection's moves may need."""
        tickets = self._open[connection]
        oldest, moves = next(iter(tickets)), self._searches[SearchKind.MOVE]
        is_burst = time.monotonic() - oldest.admitted_at < _CROWDING_SECONDS
        if is_burst or len(tickets) <= oldest.most_streams:
            return []
        excess = [t for t, queue in tickets.items() if queue is not moves][oldest.most_streams :]
        return [ticket for ticket in excess if ticket.shares_streams and not ticket.started_at]


def _crowded(ticket: Ticket, queue: WorkQueue) -> Exception:
    cause = f"A connection may have {ticket.most_streams} slow calls open"
    return overloaded(cause, queue.backlog_seconds)

"""A bounded queue with threads of its own, which connections share fairly."""

import os
import sys
import threading
from collections import Counter
from contextlib import suppress
from typing import Any, cast
from weakref import WeakSet

from tictactoe_server._refusals import overloaded
from tictactoe_server._work.fair_queue import FairQueue
from tictactoe_server._work.jobs import Batch, MoveJob, Search
from tictactoe_server._work.micro_batch import places_taken_by, run_moves
from tictactoe_server._work.ticket import Ticket

# Below the ports' threads, but not so far that a busy port would starve these.
_NICENESS = 5

_IDLE_SECONDS = 5.0


class Lane:
    """One connection may use `threads` at once. The `spare` ones are then there for others.

    Threads start when they are needed, and end when they have been idle for a while.
    """

    def __init__(self, name: str, threads: int, spare: int, capacity: int) -> None:
        self.name, self.threads = name, threads
        self._most_threads, self._capacity = threads + spare, capacity
        self._changed = threading.Condition()
        self._waiting: FairQueue[Ticket] = FairQueue()
        self._running: Counter[str] = Counter()
        self._thread_count = 0
        self._is_closed = False
        self._started: WeakSet[threading.Thread] = WeakSet()

    def add(self, ticket: Ticket) -> None:
        """When the queue is full, the connection with the most in it loses its newest."""
        with self._changed:
            self._waiting.add(ticket.connection, ticket)
            refused = self._one_too_many(ticket.connection)
            if self._thread_count < min(
                self._most_threads, self._running.total() + len(self._waiting)
            ):
                self._started.add(
                    thread := threading.Thread(target=self._work, name="lane", daemon=True)
                )
                thread.start()
                self._thread_count += 1
            self._changed.notify()
        if refused:
            refused.close(overloaded(f"The queue for {self.name} is full"))

    def remove(self, ticket: Ticket) -> None:
        with self._changed:
            self._waiting.remove(ticket.connection, ticket)

    def close(self) -> None:
        """Wait for the work in hand, and end the threads."""
        with self._changed:
            self._is_closed = True
            self._changed.notify_all()
            threads = list(self._started)
        for thread in threads:
            thread.join()

    def _one_too_many(self, newcomer: str) -> Ticket | None:
        if len(self._waiting) <= self._capacity:
            return None
        connection = max((newcomer, *self._waiting.connections()), key=self._waiting.count)
        ticket = self._waiting.newest(connection)
        self._waiting.remove(connection, ticket)
        return ticket

    def _work(self) -> None:
        if sys.platform == "linux":  # elsewhere this would lower the whole process
            with suppress(OSError):
                os.nice(_NICENESS)
        while self._run_next():
            pass

    def _run_next(self) -> bool:
        with self._changed:
            self._changed.wait_for(lambda: self._next_turn() or self._is_closed, _IDLE_SECONDS)
            if (connection := self._next_turn()) is None:
                self._thread_count -= 1
                return False
            tickets = self._take(connection)
            self._running[connection] += 1
        try:
            for ticket, outcome in zip(tickets, _run(tickets), strict=True):
                ticket.close(outcome)
        finally:
            with self._changed:
                self._running -= Counter([connection])
        return True

    def _next_turn(self) -> str | None:
        """The connection that has the least running."""
        may_run = (c for c in self._waiting.connections() if self._running[c] < self.threads)
        return min(may_run, key=self._running.__getitem__, default=None)

    def _take(self, connection: str) -> list[Ticket]:
        """A single move takes with it the others that wait for its model, up to a slice."""
        tickets = [self._waiting.take(connection)]
        job = tickets[0].job
        if isinstance(job, MoveJob):
            places = job.model.boards_per_run - places_taken_by(job)
            while places > 0 and (other := self._next_turn()):
                next_job = self._waiting.oldest(other).job
                if not isinstance(next_job, MoveJob) or next_job.model is not job.model:
                    break
                tickets.append(self._waiting.take(other))
                places -= places_taken_by(next_job)
        for ticket in tickets:
            ticket.start()
        return tickets


def _run(tickets: list[Ticket]) -> list[Any]:
    job = tickets[0].job
    if not isinstance(job, Batch | Search):
        return run_moves([cast("MoveJob", ticket.job) for ticket in tickets])
    try:
        return [job.run(tickets[0].checkpoint)]
    except Exception as error:
        return [error]

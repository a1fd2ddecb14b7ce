"""A bounded queue with threads of its own, which clients share fairly."""

import os
import sys
import threading
import time
from collections import Counter
from contextlib import suppress
from typing import Any
from weakref import WeakSet

from tictactoe_server._refusals import overloaded
from tictactoe_server._work.fair_queue import FairQueue
from tictactoe_server._work.jobs import PickMove
from tictactoe_server._work.ticket import Ticket
from tictactoe_server._work.together import run_together

_IDLE_SECONDS = 5.0


class WorkQueue:
    """One client may use `threads` at once. The `spare` ones are then there for others.

    Threads start when they are needed, and end when they have been idle for a while.
    """

    def __init__(self, name: str, threads: int, spare: int, capacity: int, niceness: int) -> None:
        self.name, self._threads, self._most_threads = name, threads, threads + spare
        self._capacity, self._niceness = capacity, niceness
        self._changed = threading.Condition()
        self._waiting: FairQueue[Ticket] = FairQueue()
        self._running: list[Ticket] = []  # the first of each thread's
        self._seconds_a_call = 0.1
        self._thread_count = 0
        self._is_closed = False
        self._started: WeakSet[threading.Thread] = WeakSet()

    @property
    def waiting(self) -> int:
        return len(self._waiting)

    @property
    def running(self) -> int:
        return len(self._running)

    @property
    def open_count(self) -> int:
        return self.waiting + sum(not ticket.is_closed for ticket in self._running.copy())

    @property
    def backlog_seconds(self) -> float:
        return self._seconds_a_call * self.waiting / self._threads

    def snapshot(self) -> tuple[list[Ticket], list[Ticket], int]:
        """What runs, what waits in the order of its turns, and the threads that it can use."""
        with self._changed:
            threads = min(self._threads * len(self._waiting.owners()), self._most_threads)
            return self._running.copy(), self._waiting.in_turns(), threads or self._threads

    def add(self, ticket: Ticket) -> None:
        """When the queue is full, the client with the most in it loses its newest."""
        with self._changed:
            self._waiting.add(ticket.client, ticket)
            refused = self._one_too_many(ticket.client)
            if self._thread_count < min(self._most_threads, self.running + self.waiting):
                self._started.add(
                    thread := threading.Thread(target=self._work, name="queue", daemon=True)
                )
                thread.start()
                self._thread_count += 1
            self._changed.notify()
        if refused:
            refused.close(overloaded(f"The queue for {self.name} is full", self.backlog_seconds))

    def remove(self, ticket: Ticket) -> bool:
        """Return whether it was still waiting."""
        with self._changed:
            return self._waiting.remove(ticket.client, ticket)

    def close(self) -> None:
        """Wait for the work in hand, and end the threads."""
        with self._changed:
            self._is_closed = True
            self._changed.notify_all()
            threads = list(self._started)
        for thread in threads:
            thread.join()

    def _one_too_many(self, newcomer: str) -> Ticket | None:
        if self.waiting <= self._capacity:
            return None
        client = max((newcomer, *self._waiting.owners()), key=self._waiting.count)
        ticket = self._waiting.newest(client)
        self._waiting.remove(client, ticket)
        return ticket

    def _work(self) -> None:
        if sys.platform == "linux":  # elsewhere this would lower the whole process
            with suppress(OSError):
                os.nice(self._niceness)
        while self._run_next():
            pass

    def _run_next(self) -> bool:
        with self._changed:
            self._changed.wait_for(lambda: self._next_turn() or self._is_closed, _IDLE_SECONDS)
            if (client := self._next_turn()) is None:
                self._thread_count -= 1
                return False
            tickets = self._take(client)
            self._running.append(tickets[0])
        began = time.monotonic()
        try:
            outcomes = self._run(tickets)
        finally:
            with self._changed:  # first, or a caller's next search would meet its last
                self._running.remove(tickets[0])
        for ticket, outcome in zip(tickets, outcomes, strict=True):
            ticket.close(outcome)
        each = (time.monotonic() - began) / len(tickets)
        self._seconds_a_call = moving_mean(self._seconds_a_call, each)
        return True

    def _next_turn(self) -> str | None:
        """The client that has the least running."""
        running = Counter(ticket.client for ticket in self._running)
        may_run = (client for client in self._waiting.owners() if running[client] < self._threads)
        return min(may_run, key=running.__getitem__, default=None)

    def _take(self, client: str) -> list[Ticket]:
        """A single move takes with it the others that wait for its model, up to a slice."""
        tickets = [self._waiting.take(client)]
        if isinstance(job := tickets[0].job, PickMove) and job.group:
            while len(tickets) < job.model.boards_per_run and (other := self._next_turn()):
                behind = self._waiting.oldest(other).job
                if not (
                    isinstance(behind, PickMove) and behind.model is job.model and behind.group
                ):
                    break
                tickets.append(self._waiting.take(other))
        for ticket in tickets:
            ticket.start()
        return tickets

    def _run(self, tickets: list[Ticket]) -> list[Any]:
        """Return each ticket's result, or its exception."""
        return run_together([ticket.job for ticket in tickets], tickets[0].check_cancelled)


def moving_mean(mean: float, latest: float) -> float:
    return mean + (latest - mean) / 8

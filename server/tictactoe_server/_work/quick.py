"""Work so short that a port's own thread does it, as a trip to another would cost more."""

from collections import deque
from collections.abc import Iterator
from time import monotonic, thread_time
from typing import Any

from tictactoe_game.checks import Checkpoint
from tictactoe_runtime import OnnxPolicy
from tictactoe_server._refusals import deadline_passed
from tictactoe_server._work.jobs import Batch, Job, MoveJob, PickMoves, Search, Waiter
from tictactoe_server._work.micro_batch import places_taken_by, run_moves, run_together
from tictactoe_server._work.scheduler import Scheduler

_QUICK_SECONDS = 0.002

# Bad boards and near ties can make a batch take far longer than its size says.
_LONGEST_TRY_SECONDS = 0.004

_SLICE_SECONDS = 0.006
_MOST_WAITING = 512


class _TooSlowError(Exception):
    """A batch is taking too long for a port's thread."""


_Queue = deque[tuple[MoveJob | Batch, Waiter]]


class QuickWork:
    """Each port has its own, for its thread alone. Slow jobs pass through to the scheduler."""

    def __init__(self, scheduler: Scheduler) -> None:
        self._scheduler = scheduler
        self._queues: dict[tuple[OnnxPolicy, bool], _Queue] = {}
        self.waiting = 0

    @property
    def is_full(self) -> bool:
        """The port should take up no more calls for now."""
        return self.waiting >= _MOST_WAITING

    def submit(self, job: Job, waiter: Waiter) -> None:
        if isinstance(job, Search) or job.model.seconds_for(job.boards) > _QUICK_SECONDS:
            self._scheduler.submit(job, waiter)
        else:
            self._queues.setdefault((job.model, isinstance(job, Batch)), deque()).append(
                (job, waiter)
            )
            self.waiting += 1

    def take_turns(self) -> None:
        """Give each model a slice for the moves that wait for it, and one for its batches."""
        for (model, is_batch), queue in list(self._queues.items()):
            if is_batch:
                self._run_batches(model, queue)
            else:
                self._run_moves(model, queue)
            if not queue:
                del self._queues[model, is_batch]

    def _run_moves(self, model: OnnxPolicy, queue: _Queue) -> None:
        jobs, waiters, places = [], [], model.boards_per_run
        for job, waiter in self._drain(model, queue, len(queue)):
            jobs.append(job)
            waiters.append(waiter)
            if (places := places - places_taken_by(job)) <= 0:
                break
        for waiter, result in zip(waiters, run_moves(jobs) if jobs else (), strict=True):
            if isinstance(result, Exception):
                waiter.fail(result)
            else:
                waiter.succeed(result)

    def _run_batches(self, model: OnnxPolicy, queue: _Queue) -> None:
        """Batches that follow each other share a run, if they can."""
        end = monotonic() + _SLICE_SECONDS
        while queue and monotonic() < end:
            calls = list(self._drain(model, queue, _coalescible_batches(queue)))
            if len(calls) > 1:
                self._try_together(calls)
            elif calls:
                self._try_batch(*calls[0])

    def _try_together(self, calls: list[tuple[Any, Waiter]]) -> None:
        try:
            results = run_together([job for job, _ in calls], _time_limit())
        except Exception:  # a batch that is slow, or breaks the model, must do so alone
            for job, waiter in calls:
                self._try_batch(job, waiter)
        else:
            for (_, waiter), result in zip(calls, results, strict=True):
                waiter.succeed(result)

    def _drain(self, model: OnnxPolicy, queue: _Queue, count: int) -> Iterator[tuple[Any, Waiter]]:
        """Of so many jobs, yield those that are still wanted, and still quick."""
        has_turned_slow = model.seconds_for(1) > _QUICK_SECONDS
        for _ in range(count):
            job, waiter = queue.popleft()
            self.waiting -= 1
            if has_turned_slow:
                self._scheduler.submit(job, waiter)
            elif waiter.time_remaining() <= 0:
                waiter.fail(deadline_passed())
            else:
                waiter.note_start()
                yield job, waiter

    def _try_batch(self, job: Batch, waiter: Waiter) -> None:
        try:
            result = job.run(_time_limit())
        except _TooSlowError:
            self._scheduler.submit(job, waiter)
        except Exception as error:
            waiter.fail(error)
        else:
            waiter.succeed(result)


def _coalescible_batches(queue: _Queue) -> int:
    """How many of the first can share a run; at least one."""
    first, count, boards = queue[0][0], 0, 0
    for job, _ in queue:
        boards += job.boards
        if not (isinstance(first, PickMoves) and isinstance(job, PickMoves)):
            break
        is_quick = first.model.seconds_for(boards) < _QUICK_SECONDS / 2
        if job.first_player != first.first_player or not is_quick:
            break
        count += 1
    return max(count, 1)


def _time_limit() -> Checkpoint:
    give_up_at = thread_time() + _LONGEST_TRY_SECONDS

    def checkpoint() -> None:
        if thread_time() > give_up_at:
            raise _TooSlowError

    return checkpoint

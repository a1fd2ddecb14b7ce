"""Work so short that a port's own thread does it, as a trip to another would cost more."""

from collections import defaultdict, deque
from collections.abc import Hashable
from time import monotonic, time

from tictactoe_game.checks import CancelCheck, never_cancel
from tictactoe_runtime import OnnxPolicy
from tictactoe_server._refusals import deadline_passed, drop_frames
from tictactoe_server._work.jobs import Batch, Job, ModelJob, Search, Waiter
from tictactoe_server._work.scheduler import Scheduler
from tictactoe_server._work.together import run_together
from tictactoe_support.clocks import work_time

_QUICK_SECONDS = 0.002
_MOST_CELLS = 1 << 17  # more take that long to check and answer, however quick the model

# Bad boards and near ties can make a batch take far longer than its size says.
_LONGEST_TRY_SECONDS = 0.004

_SLICE_SECONDS = 0.004
_MOST_WAITING = 512


class _TooSlowError(Exception):
    """A batch is taking too long for a port's thread."""


_Waiting = tuple[ModelJob, Waiter]


class QuickWork:
    """Each port has its own, for its thread alone. Slow jobs pass through to the scheduler."""

    def __init__(self, scheduler: Scheduler) -> None:
        self._scheduler = scheduler
        self._queues: dict[tuple[OnnxPolicy, Hashable], deque[_Waiting]] = defaultdict(deque)
        self.waiting = 0

    @property
    def is_full(self) -> bool:
        """The port should take up no more calls for now."""
        return self.waiting >= _MOST_WAITING

    def submit(self, job: Job, waiter: Waiter) -> None:
        if isinstance(job, Search) or _is_long(job):
            self._scheduler.submit(job, waiter)
        else:
            self._queues[job.model, job.group].append((job, waiter))
            self.waiting += 1

    def take_turns(self) -> None:
        """Give a slice of time to each group of jobs of each model."""
        for (model, group), queue in list(self._queues.items()):
            end = monotonic() + _SLICE_SECONDS
            while queue and monotonic() < end:
                calls = self._take(queue, _room(model) if group and len(queue) > 1 else 0)
                if model.seconds_for(1) > _QUICK_SECONDS:  # it has turned slow
                    for call in calls:
                        self._scheduler.submit(*call)
                elif calls:
                    self._run(calls)
            if not queue:
                del self._queues[model, group]

    def _take(self, queue: deque[_Waiting], room: int) -> list[_Waiting]:
        """The first, and those behind it that have room, less any whose deadline has passed."""
        calls, now = [], time()
        while True:
            job, waiter = call = queue.popleft()
            self.waiting -= 1
            if waiter.caller.deadline > now:
                calls.append(call)
            else:
                waiter.finish(deadline_passed())
            room -= job.boards
            if not queue or queue[0][0].boards > room:
                return calls

    def _run(self, calls: list[_Waiting]) -> None:
        jobs = [job for job, _ in calls]
        outcomes = run_together(jobs, _time_limit() if isinstance(jobs[0], Batch) else never_cancel)
        for (job, waiter), outcome in zip(calls, outcomes, strict=True):
            if not isinstance(outcome, _TooSlowError):
                waiter.finish(outcome)
                continue
            drop_frames(outcome)
            if len(calls) > 1:  # a slow batch must be so alone
                self._run([(job, waiter)])
            else:
                self._scheduler.submit(job, waiter)


def _is_long(job: ModelJob) -> bool:
    model, boards = job.model, job.boards
    return (
        model.seconds_for(boards) > _QUICK_SECONDS or boards * model.config.cell_count > _MOST_CELLS
    )


def _room(model: OnnxPolicy) -> int:
    """How many boards may share an array."""
    by_time = max(model.boards_per_run, model.boards_in(_QUICK_SECONDS))
    return min(by_time, _MOST_CELLS // model.config.cell_count)


def _time_limit() -> CancelCheck:
    give_up_at = work_time() + _LONGEST_TRY_SECONDS

    def check() -> None:
        if work_time() > give_up_at:
            raise _TooSlowError

    return check

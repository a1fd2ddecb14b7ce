"""The queues, with stand-ins for callers, where real ones could not hit the moment."""

import gc
import math
import threading
import weakref
from dataclasses import dataclass, field

import numpy as np

from tests.support.models import favourite_cell_model
from tests.support.servers import wait_until
from tictactoe_game import X
from tictactoe_runtime import OnnxPolicy
from tictactoe_server._work.jobs import Batch, Search, SearchKind
from tictactoe_server._work.quick import QuickWork
from tictactoe_server._work.scheduler import Scheduler


@dataclass
class Caller:
    deadline: float = math.inf
    outcomes: list = field(default_factory=list)
    connection = client = "one"
    most_streams, shares_streams = 32, False

    @property
    def caller(self):
        return self

    def on_leaving(self, callback):
        self.leave = callback

    def finish(self, outcome):
        self.outcomes.append(outcome.reason if isinstance(outcome, Exception) else outcome)


def test_a_batch_whose_deadline_has_passed_is_not_run_with_the_others():
    model, boards = OnnxPolicy(favourite_cell_model(4), "a"), np.zeros((1, 9), np.int8)
    work, callers = QuickWork(Scheduler(1, 8)), [Caller(), Caller(-1), Caller(), Caller(-1)]
    for caller in callers:
        work.submit(Batch(model, boards, X, None, with_moves=True), caller)
    while work.waiting:
        work.take_turns()
    assert [caller.outcomes for caller in callers[1::2]] == [["DEADLINE_EXCEEDED"]] * 2
    assert [caller.outcomes[0].moves.tolist() for caller in callers[::2]] == [[4]] * 2


def test_a_search_has_not_met_one_that_was_cancelled_and_has_yet_to_end():
    scheduler, running, may_end = Scheduler(2, 8), threading.Event(), threading.Event()

    def search(run):
        caller = Caller()
        scheduler.submit(Search(SearchKind.ANALYSIS, None, run, lambda: None, lambda: None), caller)
        return caller

    def has_met_others():
        caller = search(lambda turn: turn.has_met_others)
        return wait_until(lambda: caller.outcomes)[0]

    forerunner = search(lambda _: (running.set(), may_end.wait(60)))
    assert running.wait(60)
    assert has_met_others()
    forerunner.leave()
    assert not has_met_others()
    may_end.set()
    scheduler.close()


def test_a_batch_that_is_cancelled_as_it_runs_is_freed_without_the_collector():
    scheduler, caller = Scheduler(1, 8), Caller()
    cells = np.zeros((8192, 64), np.int8)
    job, alive = Batch(OnnxPolicy.bundled("8x8-k5"), cells, X, None, True), weakref.ref(cells)
    gc.disable()
    try:
        scheduler.submit(job, caller)
        wait_until(lambda: job.started_at)
        vars(caller).pop("leave")()
        scheduler.close()
        job = cells = None
        assert (caller.outcomes, alive()) == (["CANCELLED"], None)
    finally:
        gc.enable()

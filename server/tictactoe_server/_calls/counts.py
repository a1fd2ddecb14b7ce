"""What each process writes in its counters, for the metrics."""

import threading
import time
from bisect import bisect_left
from collections.abc import Mapping

from tictactoe_runtime import OnnxPolicy
from tictactoe_server._counters import Row, ServerCounters, SharedCounters
from tictactoe_server._logs import lost_lines
from tictactoe_server._models.store import ModelStore

BUCKETS = (0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.05, 0.25, 1, 5, 30)

HISTOGRAM_WIDTH = len(BUCKETS) + 2
"""A count for each bucket and for what is beyond them, and then the sum."""


_ALARMING_CODES = "INTERNAL", "RESOURCE_EXHAUSTED"
_SEARCHING_METHODS = (
    "ChooseMove",
    "ChooseSwap2",
    "Analyze",
    "StreamAnalysis",
    "ReviewGame",
    "StreamReview",
)


class MethodCounts:
    def __init__(self, counters: SharedCounters, method: str) -> None:
        self._counters, self._method = counters, method
        self._lock = threading.Lock()
        self._in_flight = counters.row("in_flight", method)
        self._histograms: dict[tuple[str, str], Row] = {}
        for code in _ALARMING_CODES:  # or Prometheus would see no rise in the first of them
            counters.row("calls", method, "", code, width=HISTOGRAM_WIDTH)
        if method in _SEARCHING_METHODS:
            counters.row("searches", method, width=2)

    @property
    def in_flight(self) -> float:
        return self._in_flight[0]

    def start(self) -> None:
        with self._lock:
            self._in_flight[0] += 1

    def finish(self, model: str, code: str, seconds: float) -> None:
        if (histogram := self._histograms.get((model, code))) is None:
            histogram = self._counters.row(
                "calls", self._method, model, code, width=HISTOGRAM_WIDTH
            )
            self._histograms[model, code] = histogram
        with self._lock:
            self._in_flight[0] -= 1
            histogram[bisect_left(BUCKETS, seconds)] += 1
            histogram[-1] += seconds

    def note_search(self, is_cut_short: bool) -> None:
        searches = self._counters.row("searches", self._method, width=2)
        with self._lock:
            searches[0] += 1
            searches[1] += is_cut_short


class LostLines:
    """It counts on from those that the last worker in this place lost."""

    def __init__(self, counters: SharedCounters) -> None:
        self._row = counters.row("lost_lines")
        self._earlier = self._row[0]

    def note(self) -> None:
        self._row[0] = self._earlier + lost_lines()


class BusyTime:
    """How long a worker has had work. On shared cores, its processor time would not show that."""

    def __init__(self, counters: SharedCounters) -> None:
        self._row, self._in_flight = counters.row("busy"), counters.rows("in_flight").values()
        self._noted_at, self._used = time.monotonic(), time.process_time()

    def note(self) -> None:
        now, used = time.monotonic(), time.process_time()
        passed, has_calls = now - self._noted_at, any(row[0] for row in self._in_flight)
        self._row[0] += passed if has_calls else min(passed, used - self._used)
        self._noted_at, self._used = now, used


class PassedCalls:
    """Those that an alias gave to another model, as the one that it drew could not take them."""

    def __init__(self, counters: SharedCounters) -> None:
        self._counters, self._lock = counters, threading.Lock()

    def note(self, alias: str, model: OnnxPolicy) -> None:
        with self._lock:
            self._counters.row("passed_by", alias, model.name)[0] += 1


def note_queues(counters: SharedCounters, depths: Mapping[str, int]) -> None:
    for name, depth in depths.items():
        counters.row("queue", name)[0] = depth


def note_files(lead: SharedCounters, store: ModelStore) -> None:
    """Every worker loads each file, and the server counts that once."""
    routing = store.routing_file
    counts = {
        "model_loads": store.loads,
        "model_load_failures": store.loader.failures,
        "model_files_refused": store.loader.refused,
        "model_folders_unreadable": len(store.loader.unreadable),
        "routing_loads": routing.loads if routing else 0,
        "routing_load_failures": routing.failures if routing else 0,
    }
    for name, count in counts.items():
        lead.row("files", name)[0] = count


def note_process(lead: SharedCounters, place: int, pid: int) -> None:
    lead.row("pid", str(place))[0] = pid


def close_books(counters: ServerCounters, place: int, cpu_seconds: float) -> None:
    """For a worker that has ended. Its counts stand, but nothing waits in it any more."""
    note_process(counters.lead, place, 0)
    ended = counters.lead.row("ended", width=2)
    ended[0] += 1
    ended[1] += cpu_seconds
    for kind in ("in_flight", "queue"):
        for row in counters.workers[place].rows(kind).values():
            row[0] = 0

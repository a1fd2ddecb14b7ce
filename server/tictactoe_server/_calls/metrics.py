"""Prometheus metrics. Every label comes from the contract or a model's file, never a caller."""

import os
from collections.abc import Callable, Iterator
from itertools import accumulate

from prometheus_client import ProcessCollector, generate_latest
from prometheus_client.core import CounterMetricFamily as Counter
from prometheus_client.core import GaugeMetricFamily as Gauge
from prometheus_client.core import HistogramMetricFamily as Histogram
from prometheus_client.core import Metric

from tictactoe_server._calls.counts import BUCKETS, HISTOGRAM_WIDTH, LostLines, note_files
from tictactoe_server._counters import ServerCounters, sum_of
from tictactoe_server._health import Health
from tictactoe_server._models.store import ModelStore
from tictactoe_support.release import version

_BOUNDS = [*(str(float(bound)) for bound in BUCKETS), "+Inf"]

_OF_FILES = {
    "model_loads": (Counter, "Models put in service."),
    "model_load_failures": (Counter, "Model files refused."),
    "model_files_refused": (Gauge, "Model files that stand refused now."),
    "model_folders_unreadable": (Gauge, "Model folders that cannot be read now."),
    "routing_loads": (Counter, "Routings put in force."),
    "routing_load_failures": (Counter, "Routings refused."),
}

_OF_THE_LEAD_ALONE = "process_start_time_seconds"


class Metrics:
    """Any worker answers for the whole server."""

    def __init__(
        self,
        counters: ServerCounters,
        store: ModelStore,
        health: Health,
        note_queues: Callable[[], None],
    ) -> None:
        self._counters, self._store, self._health = counters, store, health
        self._note_queues, self._lost_lines = note_queues, LostLines(counters.own)
        self._lead_pid = os.getppid() if counters.workers else os.getpid()

    def render(self) -> bytes:
        self._note_queues()
        if not self._counters.workers:  # or else the supervisor and the workers' own loops do
            note_files(self._counters.lead, self._store)
            self._lost_lines.note()
        return generate_latest(self)

    def collect(self) -> Iterator[Metric]:
        yield from self._of_calls()
        yield from self._of_load()
        yield from self._of_models()
        yield from self._of_processes()

    def _of_calls(self) -> Iterator[Metric]:
        calls = Counter("tictactoe_calls", "Finished calls.", labels=["method", "model", "code"])
        durations = Histogram(
            "tictactoe_call_duration_seconds", "Time from request to reply.", labels=["method"]
        )
        by_model = Histogram(
            "tictactoe_model_call_duration_seconds",
            "The same, for the calls that a model answered.",
            labels=["method", "model"],
        )
        in_flight = Gauge("tictactoe_calls_in_flight", "Calls being answered.", labels=["method"])
        histograms = self._counters.totals("calls")
        for (method, model, code), histogram in histograms.items():
            calls.add_metric([method, model, code], sum(histogram[:-1]))
            if model:
                _add_histogram(by_model, [method, model], histogram)
        for (method,), (count,) in self._counters.totals("in_flight").items():
            own = (row for key, row in histograms.items() if key[0] == method)
            _add_histogram(durations, [method], sum_of([[0.0] * HISTOGRAM_WIDTH, *own]))
            in_flight.add_metric([method], count)
        yield from (calls, durations, by_model, in_flight)

    def _of_load(self) -> Iterator[Metric]:
        depths = Gauge("tictactoe_queue_depth", "Calls that wait for a turn.", labels=["queue"])
        for queue, (depth,) in self._counters.totals("queue").items():
            depths.add_metric(queue, depth)
        searches = Counter("tictactoe_searches", "Searches answered.", labels=["method"])
        cut_short = Counter(
            "tictactoe_searches_cut_short", "Those that got less than asked.", labels=["method"]
        )
        for method, (count, short) in self._counters.totals("searches").items():
            searches.add_metric(method, count)
            cut_short.add_metric(method, short)
        (busy,) = self._counters.totals("busy")[()]
        yield Counter("tictactoe_busy_seconds", "Time in which a worker had work.", busy)
        yield from (depths, searches, cut_short)

    def _of_models(self) -> Iterator[Metric]:
        for (name,), (count,) in self._counters.totals("files").items():
            family, text = _OF_FILES[name]
            yield family(f"tictactoe_{name}", text, count)
        labels = ["model", "version", "game", "default"]
        served = Gauge("tictactoe_model_info", "1 for each served model.", labels=labels)
        catalog = self._store.catalog
        for model in catalog.models.values():
            is_default = str(catalog.is_default(model)).lower()
            served.add_metric([model.name, model.version, model.config.name, is_default], 1)
        weights = Gauge(
            "tictactoe_alias_weight", "Of each model in an alias.", labels=["alias", "model"]
        )
        passed_by = Counter(
            "tictactoe_alias_passed_by",
            "Calls that a model could not take.",
            labels=["alias", "model"],
        )
        counts = self._counters.totals("passed_by")
        for alias, split in catalog.aliases.items():
            for model, weight in split.weights.items():
                weights.add_metric([alias, model.name], weight)
                passed_by.add_metric([alias, model.name], counts.get((alias, model.name), [0])[0])
        yield from (served, weights, passed_by)

    def _of_processes(self) -> Iterator[Metric]:
        pids = [int(pid) for (pid,) in self._counters.totals("pid").values() if pid]
        deaths, cpu_seconds = self._counters.totals("ended").get((), (0, 0))
        (lost,) = self._counters.totals("lost_lines")[()]
        build = Gauge("tictactoe_build_info", "1, for the server's release.", labels=["version"])
        build.add_metric([version()], 1)
        yield build
        yield Gauge("tictactoe_ready", "1 while it wants calls.", self._health.is_ready())
        yield Gauge("tictactoe_workers", "Processes that serve calls.", len(pids) or 1)
        yield Counter("tictactoe_worker_deaths", "Workers that have died.", deaths)
        yield Counter("tictactoe_log_lines_lost", "Log lines that nobody took.", lost)

        others = [family for pid in pids for family in _process_metrics(pid)]
        for family in _process_metrics(self._lead_pid):
            (sample,) = family.samples
            more = sum(other.samples[0].value for other in others if other.name == family.name)
            more += cpu_seconds * (family.name == "process_cpu_seconds")
            if family.name != _OF_THE_LEAD_ALONE:
                family.samples = [sample._replace(value=sample.value + more)]
            yield family


def _process_metrics(pid: int) -> list[Metric]:
    return list(ProcessCollector(pid=lambda: pid, registry=None).collect())


def _add_histogram(family: Histogram, labels: list[str], row: list[float]) -> None:
    family.add_metric(labels, list(zip(_BOUNDS, accumulate(row[:-1]), strict=True)), row[-1])

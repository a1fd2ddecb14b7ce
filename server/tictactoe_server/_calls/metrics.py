"""Prometheus metrics. Every label comes from the contract or a model's file, never a caller."""

import threading
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Iterator
from itertools import accumulate

from prometheus_client import CollectorRegistry, ProcessCollector, generate_latest
from prometheus_client.core import (
    CounterMetricFamily,
    GaugeMetricFamily,
    HistogramMetricFamily,
    Metric,
)
from prometheus_client.registry import Collector

from tictactoe_server._logs import lost_lines
from tictactoe_server._models.store import ModelStore
from tictactoe_server._vitals import Vitals

_BUCKETS = (0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.05, 0.25, 1, 5, 30)


class _Histogram:
    counts: list[int]
    seconds: float

    def __init__(self, parts: Collection["_Histogram"] = ()) -> None:
        self.counts = [sum(part.counts[i] for part in parts) for i in range(len(_BUCKETS) + 1)]
        self.seconds = sum((part.seconds for part in parts), 0.0)

    def add_to(self, family: HistogramMetricFamily, labels: list[str]) -> None:
        bounds = [*(str(float(bound)) for bound in _BUCKETS), "+Inf"]
        buckets = list(zip(bounds, accumulate(self.counts), strict=True))
        family.add_metric(labels, buckets, self.seconds)


class MethodMetrics:
    """Plain numbers under one lock, which cost a call a third of what the library's metrics do."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.in_flight = 0
        self.durations: dict[tuple[str, str], _Histogram] = defaultdict(_Histogram)

    def start(self) -> None:
        with self.lock:
            self.in_flight += 1

    def finish(self, model: str, code: str, seconds: float) -> None:
        with self.lock:
            self.in_flight -= 1
            histogram = self.durations[model, code]
            histogram.counts[bisect_left(_BUCKETS, seconds)] += 1
            histogram.seconds += seconds


class Metrics(Collector):
    def __init__(self, store: ModelStore, vitals: Vitals) -> None:
        self._store, self._vitals = store, vitals
        self._methods: dict[str, MethodMetrics] = {}
        self._registry = CollectorRegistry()
        self._registry.register(self)
        ProcessCollector(registry=self._registry)

    def for_method(self, name: str) -> MethodMetrics:
        return self._methods.setdefault(name, MethodMetrics())

    def render(self) -> bytes:
        return generate_latest(self._registry)

    def collect(self) -> Iterator[Metric]:
        yield from self._call_metrics()
        yield from self._routing_metrics()
        store = self._store
        yield GaugeMetricFamily(
            "tictactoe_ready", "1 while it wants calls.", self._vitals.is_ready()
        )
        yield CounterMetricFamily("tictactoe_model_loads", "Models put in service.", store.loads)
        yield CounterMetricFamily(
            "tictactoe_model_load_failures", "Model files refused.", store.loader.failures
        )
        yield GaugeMetricFamily(
            "tictactoe_model_files_refused",
            "Model files that stand refused now.",
            store.loader.refused,
        )
        yield CounterMetricFamily(
            "tictactoe_log_lines_lost", "Log lines that nobody took.", lost_lines()
        )
        served = GaugeMetricFamily(
            "tictactoe_model_info",
            "1 for each served model.",
            labels=["model", "version", "game", "default"],
        )
        catalog = store.catalog
        for model in catalog.models.values():
            is_default = str(catalog.is_default(model)).lower()
            served.add_metric([model.name, model.version, model.config.name, is_default], 1)
        yield served

    def _call_metrics(self) -> Iterator[Metric]:
        calls = CounterMetricFamily(
            "tictactoe_calls", "Finished calls.", labels=["method", "model", "code"]
        )
        durations = HistogramMetricFamily(
            "tictactoe_call_duration_seconds", "Time from request to reply.", labels=["method"]
        )
        in_flight = GaugeMetricFamily(
            "tictactoe_calls_in_flight", "Calls being answered.", labels=["method"]
        )
        by_model = HistogramMetricFamily(
            "tictactoe_model_call_duration_seconds",
            "The same, for the calls that a model answered.",
            labels=["method", "model"],
        )
        for name, method in self._methods.items():
            with method.lock:
                for (model, code), histogram in method.durations.items():
                    calls.add_metric([name, model, code], sum(histogram.counts))
                    if model:
                        histogram.add_to(by_model, [name, model])
                _Histogram(method.durations.values()).add_to(durations, [name])
                in_flight.add_metric([name], method.in_flight)
        yield from (calls, durations, by_model, in_flight)

    def _routing_metrics(self) -> Iterator[Metric]:
        file = self._store.routing_file
        loads, failures = (file.loads, file.failures) if file else (0, 0)
        yield CounterMetricFamily("tictactoe_routing_loads", "Routings put in force.", loads)
        yield CounterMetricFamily("tictactoe_routing_load_failures", "Routings refused.", failures)
        weights = GaugeMetricFamily(
            "tictactoe_alias_weight", "Of each model in an alias.", labels=["alias", "model"]
        )
        for alias, split in self._store.catalog.aliases.items():
            for model, weight in split.weights.items():
                weights.add_metric([alias, model.name], weight)
        yield weights

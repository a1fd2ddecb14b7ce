"""Prometheus metrics. Every label comes from the contract or a model's file, never a caller."""

import threading
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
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


class MethodMetrics:
    """Plain numbers under one lock, which cost a call a third of what the library's metrics do."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.in_flight = 0
        self.calls: Counter[tuple[str, str]] = Counter()
        self.buckets = [0] * (len(_BUCKETS) + 1)
        self.seconds = 0.0

    def start(self) -> None:
        with self.lock:
            self.in_flight += 1

    def finish(self, model: str, code: str, seconds: float) -> None:
        with self.lock:
            self.in_flight -= 1
            self.calls[model, code] += 1
            self.buckets[bisect_left(_BUCKETS, seconds)] += 1
            self.seconds += seconds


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
        store = self._store
        yield GaugeMetricFamily(
            "tictactoe_ready", "1 while it wants calls.", self._vitals.is_ready()
        )
        yield CounterMetricFamily("tictactoe_model_loads", "Models put in service.", store.loads)
        yield CounterMetricFamily(
            "tictactoe_model_load_failures", "Model files refused.", store.failures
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
        bounds = [*(str(float(bound)) for bound in _BUCKETS), "+Inf"]
        for name, method in self._methods.items():
            with method.lock:
                for (model, code), count in method.calls.items():
                    calls.add_metric([name, model, code], count)
                buckets = list(zip(bounds, accumulate(method.buckets), strict=True))
                durations.add_metric([name], buckets, method.seconds)
                in_flight.add_metric([name], method.in_flight)
        yield from (calls, durations, in_flight)

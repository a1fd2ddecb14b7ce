"""Triton's statistics: how many inferences each model has had, and where their time went."""

import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import pairwise
from typing import Any

from tictactoe_runtime import OnnxPolicy
from tictactoe_server._counters import Row, ServerCounters, sum_of

_STAGES = "compute_input", "queue", "compute_infer", "compute_output"

# The columns of a row. After them come the seconds of each stage.
_LATEST, _BOARDS, _SUCCESSES, _FAILURES, _FAILED_SECONDS, _FIRST_STAGE = range(6)
_WIDTH = _FIRST_STAGE + len(_STAGES)


def version_number(model: OnnxPolicy) -> str:
    """The version in decimal. perf_analyzer reads a number from the statistics, or it crashes."""
    return str(int(model.version, 16))


class Inference:
    """The clock of one inference. It is read as each stage but the last ends."""

    def __init__(self, model: OnnxPolicy) -> None:
        self.model, self.boards, self.times = model, 0, [time.perf_counter()]

    def end_stage(self, at: float = 0.0) -> None:
        self.times.append(at or time.perf_counter())


class Statistics:
    """They are kept by the name that was asked for, so an alias has its own."""

    def __init__(self, counters: ServerCounters) -> None:
        self._counters = counters
        self._lock = threading.RLock()  # a call that is dropped may end inside a collection

    @contextmanager
    def timing(self, name: str, model: OnnxPolicy) -> Iterator[Inference]:
        """It counts for the inference's `model`, which the block may change."""
        inference = Inference(model)
        try:
            yield inference
        except BaseException:  # a handler whose job is refused gets a GeneratorExit
            row = self._row(name, inference.model)
            with self._lock:
                row[_FAILURES] += 1
                row[_FAILED_SECONDS] += time.perf_counter() - inference.times[0]
            raise
        inference.end_stage()
        row = self._row(name, inference.model)
        with self._lock:
            row[_LATEST] = time.time()
            row[_BOARDS] += inference.boards
            row[_SUCCESSES] += 1
            for column, (start, end) in enumerate(pairwise(inference.times), _FIRST_STAGE):
                row[column] += end - start

    def _row(self, name: str, model: OnnxPolicy) -> Row:
        return self._counters.own.row("inferences", name, version_number(model), width=_WIDTH)

    def of(self, served: Iterable[tuple[str, OnnxPolicy]]) -> list[dict[str, Any]]:
        rows = self._counters.each("inferences")
        keys = dict.fromkeys((name, version_number(model)) for name, model in served)
        return [_entry(*key, rows=rows.get(key, [[0.0] * _WIDTH])) for key in keys]


def _entry(name: str, version: str, *, rows: list[list[float]]) -> dict[str, Any]:
    total = sum_of(rows)
    successes, stages = total[_SUCCESSES], total[_FIRST_STAGE:]
    durations = {
        "success": (successes, sum(stages)),
        "fail": (total[_FAILURES], total[_FAILED_SECONDS]),
        **{stage: (successes, seconds) for stage, seconds in zip(_STAGES, stages, strict=True)},
        **dict.fromkeys(("cache_hit", "cache_miss"), (0, 0)),
    }
    return {
        "name": name,
        "version": version,
        "last_inference": int(1000 * max(row[_LATEST] for row in rows)),
        "inference_count": int(total[_BOARDS]),
        "execution_count": int(successes),
        "inference_stats": {
            key: {"count": int(count), "ns": int(1e9 * seconds)}
            for key, (count, seconds) in durations.items()
        },
    }

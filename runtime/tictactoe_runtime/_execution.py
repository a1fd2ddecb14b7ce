"""Where a model runs, and on how many threads."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from time import perf_counter
from typing import Self

from tictactoe_game import InputError
from tictactoe_game.checks import quote
from tictactoe_support.clocks import work_time

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # read at import
import onnxruntime

__all__ = ["ONE_CORE", "Execution", "onnxruntime"]

_SUFFIX = "ExecutionProvider"
_CPU = "CPU" + _SUFFIX


@dataclass(frozen=True)
class Execution:
    """An operator runs on the first of the `providers` that has it. The CPU's has them all."""

    providers: tuple[str, ...] = (_CPU,)
    threads: int = 1

    @classmethod
    def of(cls, providers: Iterable[str] = (), threads: int = 1) -> Self:
        """A provider goes by onnxruntime's name, such as `CUDAExecutionProvider`, or as `cuda`."""
        if threads < 1:
            raise InputError(f"threads must be 1 or more, not {threads}.")
        return cls(tuple(dict.fromkeys([*map(_installed, providers), _CPU])), threads)

    @property
    def clock(self) -> Callable[[], float]:
        """A thread's own time leaves out its waits for a device, or for other threads."""
        return work_time if self == ONE_CORE else perf_counter


ONE_CORE = Execution()


def _installed(name: str) -> str:
    installed: list[str] = onnxruntime.get_available_providers()
    for provider in installed:
        if name.lower() in (provider.lower(), provider.removesuffix(_SUFFIX).lower()):
            return provider
    raise InputError(
        f"This onnxruntime has no provider {quote(name)}; it has {', '.join(installed)}. "
        "Others come with its other builds, such as onnxruntime-gpu."
    )

"""The two ways to end a search: a budget, and a flag."""

from dataclasses import dataclass, fields

import numpy as np

from tictactoe_game import InputError


@dataclass(frozen=True)
class Limits:
    """A search ends at the first limit it meets; `None` is no limit.

    Depth and node limits give the same answer every time. Boards up to 4x4 are always solved.
    """

    max_depth: int | None = None
    max_nodes: int | None = None
    max_time_ms: int | None = None

    def __post_init__(self) -> None:
        for field in fields(self):
            value = getattr(self, field.name)
            if value is not None and value < 1:
                raise InputError(f"{field.name} must be 1 or more, not {value}.")


class StoppedError(Exception):
    """Work that has no partial answer was stopped by its `StopFlag`."""


class StopFlag:
    """Lets another thread end a search."""

    def __init__(self) -> None:
        self._cell = np.zeros(1, np.int8)  # an array, so that compiled code can poll it

    def set(self) -> None:
        self._cell[0] = 1

    def is_set(self) -> bool:
        return bool(self._cell[0])

    def raise_if_set(self) -> None:
        if self.is_set():
            raise StoppedError

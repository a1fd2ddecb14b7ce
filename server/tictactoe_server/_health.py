"""Whether the server is ready for calls, and whether it is alive."""

import time
from collections.abc import Callable
from enum import IntEnum

from tictactoe_server._counters import SharedCounters

_STALL_SECONDS = 5.0


class Phase(IntEnum):
    """Of the whole server. It is in the lead's counters, so every worker gives the same answer."""

    STARTING = 0
    READY = 1
    DRAINING = 2
    STOPPING = 3


def enter(lead: SharedCounters, phase: Phase) -> None:
    lead.row("phase")[0] = phase


def phase_in(lead: SharedCounters) -> Phase:
    return Phase(int(lead.row("phase")[0]))


class Health:
    def __init__(self, lead: SharedCounters, has_models: Callable[[], bool]) -> None:
        self._lead, self._has_models = lead, has_models
        self._heartbeats: dict[str, float] = {}

    def is_ready(self) -> bool:
        return phase_in(self._lead) is Phase.READY and self._has_models()

    def is_alive(self) -> bool:
        """Not while any port's loop is stalled."""
        oldest = min(self._heartbeats.copy().values(), default=time.monotonic())
        return time.monotonic() - oldest < _STALL_SECONDS

    def beat(self, port: str) -> None:
        self._heartbeats[port] = time.monotonic()

    def retire(self, port: str) -> None:
        self._heartbeats.pop(port, None)

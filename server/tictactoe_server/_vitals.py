"""Whether the server is ready for calls, and whether it is alive."""

import time
from collections.abc import Callable

_STALL_SECONDS = 5.0


class Vitals:
    def __init__(self, has_models: Callable[[], bool]) -> None:
        self.wants_calls = False
        self._has_models = has_models
        self._heartbeats: dict[str, float] = {}

    def is_ready(self) -> bool:
        return self.wants_calls and self._has_models()

    def is_alive(self) -> bool:
        """Not while any port's loop is stalled."""
        oldest = min(self._heartbeats.copy().values(), default=time.monotonic())
        return time.monotonic() - oldest < _STALL_SECONDS

    def beat(self, port: str) -> None:
        self._heartbeats[port] = time.monotonic()

    def retire(self, port: str) -> None:
        self._heartbeats.pop(port, None)

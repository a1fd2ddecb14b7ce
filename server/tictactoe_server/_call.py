"""What the service may know of its caller, on either port."""

import time
from collections.abc import Callable


class Call:
    """Only the thread of the call's own port may use `on_end` and `end`."""

    def __init__(self, deadline: float) -> None:
        self._deadline = deadline
        self._on_end: list[Callable[[], None]] = []

    def time_remaining(self) -> float:
        """Seconds to the caller's deadline: infinite if it has none, and negative once past."""
        return self._deadline - time.time()

    def on_end(self, callback: Callable[[], None]) -> None:
        """For a call in the lane: run `callback` once it is answered, or its caller has gone."""
        self._on_end.append(callback)

    def end(self) -> None:
        while self._on_end:
            self._on_end.pop()()

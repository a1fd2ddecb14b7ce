"""What a handler may know of its caller, on either port."""

from collections.abc import Callable
from typing import Protocol


class Call(Protocol):
    """gRPC's own context has this shape."""

    def is_active(self) -> bool:
        """Whether the caller still waits for an answer."""

    def time_remaining(self) -> float | None:
        """Seconds to the caller's deadline."""

    def add_callback(self, callback: Callable[[], None]) -> bool:
        """Have `callback` run when the call ends. Return False if it has ended already."""

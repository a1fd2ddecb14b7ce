"""How long work lets its caller end it."""

from collections.abc import Callable

CancelCheck = Callable[[], None]
"""Long work calls this between its slices. It raises if the work is to end there."""


def never_cancel() -> None:
    """The check of work that nobody interrupts."""

"""How long work lets its caller end it."""

from collections.abc import Callable

Checkpoint = Callable[[], None]
"""Long work calls this between its slices. It raises if the work is to end there."""


def carry_on() -> None:
    """The checkpoint of work that nobody interrupts."""

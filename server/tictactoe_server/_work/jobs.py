"""The kinds of work that a handler can ask for, and whom the result goes to."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar, Protocol

from tictactoe_game import Position
from tictactoe_game.checks import Checkpoint
from tictactoe_runtime import OnnxPolicy


@dataclass(slots=True)
class PickMove:
    """A model's move. It may share a batch with other callers' moves."""

    boards: ClassVar[int] = 1

    model: OnnxPolicy
    position: Position
    level: int
    seed: int | None


@dataclass(slots=True)
class ScoreMoves:
    """A model's scores and value. They run alone, or other callers would sway the last digits."""

    boards: ClassVar[int] = 1

    model: OnnxPolicy
    position: Position


@dataclass(slots=True)
class Batch:
    """A model's work on many boards."""

    model: OnnxPolicy
    boards: int
    run: Callable[[Checkpoint], Any]


@dataclass(slots=True)
class Search:
    """Another thread may `stop` it, or `hurry` it into answering with what it knows."""

    run: Callable[[Checkpoint], Any]
    stop: Callable[[], None]
    hurry: Callable[[], None]


MoveJob = PickMove | ScoreMoves
Job = MoveJob | Batch | Search


class Waiter(Protocol):
    """Whoever needs a job done. It gets one `succeed` or `fail`, on any thread; neither raises."""

    @property
    def connection(self) -> str:
        """Turns are taken by connection."""

    @property
    def shares_streams(self) -> bool:
        """Whether the connection has few streams, which quick calls may need too."""

    def time_remaining(self) -> float: ...

    def on_leaving(self, callback: Callable[[], None]) -> None: ...

    def note_start(self) -> None:
        """Its turn has come."""

    def succeed(self, result: Any) -> None: ...

    def fail(self, error: Exception) -> None: ...

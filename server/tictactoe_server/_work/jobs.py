"""The kinds of work that a handler can ask for, and whom the result goes to."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum
from typing import Any, ClassVar, Protocol

from numpy.typing import NDArray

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
class PickMoves(Batch):
    """A model's move on each of `cells`. It may share a run with other callers' boards."""

    cells: NDArray[Any]
    first_player: int


class SearchKind(Enum):
    """The most urgent comes first. A count goes with the reviews."""

    MOVE = "moves"
    ANALYSIS = "analyses"
    REVIEW = "reviews"


class Turn(Protocol):
    """What a running search is told of the load."""

    paused_seconds: float

    def begin(self) -> float:
        """Start the search's clock. Return the most seconds that the load leaves it."""

    @property
    def has_met_others(self) -> bool:
        """Whether other searches may have taken some of its time."""

    def checkpoint(self) -> None:
        """Pause for more urgent work, and raise if the caller has gone."""


@dataclass(slots=True)
class Search:
    """Another thread may `stop` it, or `hurry` it into answering with what it knows.

    It asks for `seconds`. With none, it is never shortened.
    """

    kind: SearchKind
    seconds: float | None
    run: Callable[[Turn], Any]
    stop: Callable[[], None]
    hurry: Callable[[], None]


MoveJob = PickMove | ScoreMoves
Job = MoveJob | Batch | Search


class Waiter(Protocol):
    """Whoever needs a job done. It gets one `succeed` or `fail`, on any thread; neither raises."""

    @property
    def connection(self) -> str: ...

    @property
    def client(self) -> str:
        """Turns are taken by client, which may have several connections."""

    @property
    def most_streams(self) -> int:
        """How many slow calls the connection has room for."""

    @property
    def shares_streams(self) -> bool:
        """Whether quick calls may need the connection too."""

    def time_remaining(self) -> float: ...

    def on_leaving(self, callback: Callable[[], None]) -> None: ...

    def note_start(self) -> None:
        """Its turn has come."""

    def succeed(self, result: Any) -> None: ...

    def fail(self, error: Exception) -> None: ...

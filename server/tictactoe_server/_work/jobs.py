"""The kinds of work that a handler can ask for, and whom the result goes to."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from enum import Enum
from typing import Any, ClassVar, Protocol

from numpy.typing import NDArray

from tictactoe_game import FULL_STRENGTH, MAX_LAST_MOVES, Position
from tictactoe_runtime import OnnxPolicy
from tictactoe_server._work.boards import Board


@dataclass(slots=True)
class PickMove:
    """A model's move. Its result is the position after it: a `Position`, or `Played`."""

    boards: ClassVar[int] = 1

    model: OnnxPolicy
    board: Board
    level: int
    seed: int | None
    started_at: float = 0.0

    @property
    def group(self) -> Hashable:
        """A model's jobs of one group may share an array. Those of none run alone."""
        moves = self.board.last_moves  # in an array, -1 would pass for a gap
        fits = not moves or (len(moves) <= MAX_LAST_MOVES and min(moves) >= 0)
        is_plain = self.level == FULL_STRENGTH and not self.board.next_player
        return "moves" if fits and is_plain else None


@dataclass(slots=True)
class ScoreMoves:
    """A model's scores, and perhaps its value. Other boards would sway their last digits."""

    boards: ClassVar[int] = 1
    group: ClassVar[None] = None

    model: OnnxPolicy
    position: Position
    with_value: bool
    started_at: float = 0.0


@dataclass(slots=True)
class Batch:
    """A model's `Evaluation` of `[board, cell]` int8 boards, which it checks."""

    model: OnnxPolicy
    cells: NDArray[Any]
    first_player: int
    last_moves: NDArray[Any] | None
    with_moves: bool = False
    with_scores: bool = False
    with_values: bool = False
    next_player: int | None = None
    started_at: float = 0.0

    @property
    def boards(self) -> int:
        return len(self.cells)

    @property
    def group(self) -> Hashable:
        outputs = self.with_moves, self.with_scores, self.with_values
        return outputs if self.last_moves is None and not self.next_player else None


class SearchKind(Enum):
    """The most urgent comes first. A count goes with the reviews."""

    MOVE = "moves"
    ANALYSIS = "analyses"
    REVIEW = "reviews"


class SearchContext(Protocol):
    """What a running search is told of the load."""

    paused_seconds: float

    def begin(self) -> float:
        """Start the search's clock. Return the most seconds that the load leaves it."""

    @property
    def has_met_others(self) -> bool:
        """Whether other searches may have taken some of its time."""

    def check_cancelled(self) -> None:
        """Pause for more urgent work, and raise if the caller has gone."""


@dataclass(slots=True)
class Search:
    """Another thread may `stop` it, or `hurry` it into answering with what it knows.

    It asks for `seconds`. With none, it is never shortened. One on a player's clock is `due_in` so
    many seconds, however long it has waited.
    """

    kind: SearchKind
    seconds: float | None
    run: Callable[[SearchContext], Any]
    stop: Callable[[], None]
    hurry: Callable[[], None]
    due_in: float | None = None
    started_at: float = 0.0


ModelJob = PickMove | ScoreMoves | Batch
Job = ModelJob | Search
"""Its `started_at` is `perf_counter()` when its turn came."""


class Caller(Protocol):
    deadline: float  # by `time.time`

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

    def on_leaving(self, callback: Callable[[], None]) -> None: ...


class Waiter(Protocol):
    """Whoever needs a job done."""

    @property
    def caller(self) -> Caller: ...

    def finish(self, outcome: Any) -> None:
        """It gets the result or an exception, once, on any thread. It does not raise."""

"""A recorded game."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate
from typing import Self

from tictactoe_game._position import Position, Status
from tictactoe_game.atn._headers import Header, headers_of, start_of

RESULTS = {Status.X_WON: "1-0", Status.O_WON: "0-1", Status.DRAW: "1/2-1/2"}


@dataclass(frozen=True)
class RecordedMove:
    """A cell, or `None` for a pass; its mark (such as `!?` or `#`); and its comment.

    Each of its `variations` is a line that starts with another move in its place. `time_ms` is how
    long it took, and `time_left_ms` what its player had left.
    """

    move: int | None
    suffix: str = ""
    comment: str = ""
    variations: tuple[tuple["RecordedMove", ...], ...] = field(default=(), repr=False)
    time_ms: int | None = field(default=None, repr=False)
    time_left_ms: int | None = field(default=None, repr=False)


@dataclass(frozen=True)
class AtnWarning:
    """A place where a game's text may not say what its author meant. Both count from 1."""

    line: int
    column: int
    message: str

    def __str__(self) -> str:
        return f"At line {self.line}, column {self.column}: {self.message}"


@dataclass(frozen=True)
class GameRecord:
    """`result` is `1-0`, `0-1`, `1/2-1/2` or empty. The headers give the `start`.

    `moves` are the main line. `comment` stands before the first move. `warnings` are the reader's,
    and no part of the game.
    """

    headers: tuple[Header, ...] = ()
    moves: tuple[RecordedMove, ...] = ()
    result: str = ""
    comment: str = ""
    warnings: tuple[AtnWarning, ...] = field(default=(), compare=False)

    @classmethod
    def of(
        cls, start: Position, moves: Iterable[int | None], headers: Iterable[Header] = ()
    ) -> Self:
        """Record moves from any start, with the headers, mark and result that they call for."""
        cells = list(moves)
        *_, end = accumulate(cells, Position.play_or_forfeit, initial=start)
        recorded = [RecordedMove(cell) for cell in cells]
        if cells and end.winner:
            recorded[-1] = RecordedMove(cells[-1], mark_of_a_win(end))
        return cls((*headers, *headers_of(start)), tuple(recorded), RESULTS.get(end.status, ""))

    @cached_property
    def start(self) -> Position:
        """The position before the first move: an empty board, or a set-up."""
        return start_of(self.headers)

    def positions(self) -> list[Position]:
        """Return the start, and the position after each move. A forbidden one loses."""
        cells = (recorded.move for recorded in self.moves)
        return list(accumulate(cells, Position.play_or_forfeit, initial=self.start))


def mark_of_a_win(position: Position) -> str:
    return "#" * min(count_lines(position), 2)


def count_lines(position: Position) -> int:
    """Count the winner's lines by direction, so that one long run is one line."""
    return len({line[-1] - line[0] for line in position.winning_lines})

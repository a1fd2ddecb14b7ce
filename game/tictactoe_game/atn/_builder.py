"""The one builder of lines of play, for the readers of every format.

It alone knows the rules, and words their errors. Places are offsets in the reader's text.
"""

import re
from array import array
from bisect import bisect_right
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import NamedTuple

from tictactoe_game._position import Position, player_name
from tictactoe_game.atn._record import RESULTS

PlaceOf = Callable[[int], tuple[int, int]]
"""An offset's line and column, from 1."""

_MOST_PASSES_IN_A_ROW = 2


class ParseError(Exception):
    """What is wrong at an offset. Its line is worked out only if it comes to be reported."""

    def __init__(self, offset: int, problem: str) -> None:
        super().__init__(offset, problem)
        self.offset, self.problem = offset, problem


class OutOfTurnError(ParseError):
    """A move before it may have been missed."""


class Places:
    def __init__(self, text: str) -> None:
        self._text = text

    def __call__(self, offset: int) -> tuple[int, int]:
        line = bisect_right(self._line_starts, offset)
        return line, offset - self._line_starts[line - 1] + 1

    @cached_property
    def _line_starts(self) -> "array[int]":
        return array("I", (match.end() for match in re.finditer(r"\A|\n", self._text)))


class Ply(NamedTuple):
    """A move, as it was written and where. `before` is the position in which it was made."""

    offset: int
    text: str
    move: int | None
    before: Position


class LineBuilder:
    """`assumed` has a sentence for `BoardSize` and for `WinLength`, if errors may stem from it."""

    def __init__(self, start: Position, place_of: PlaceOf, assumed: Mapping[str, str]) -> None:
        self.position, self._place_of, self._assumed = start, place_of, assumed
        self.plies: list[Ply] = []

    def variation(self) -> "LineBuilder":
        """Another line, from before the last move."""
        line = LineBuilder(self.plies[-1].before, self._place_of, self._assumed)
        line.plies = self.plies[:-1]
        return line

    def check_turn(self, offset: int, text: str, player: int | None) -> None:
        """That a move is due, and from the `player` if the text names one."""
        position = self.position
        if position.is_over:
            where = f" at {self._place(self.plies[-1].offset)}" if self.plies else ""
            ending = f"{self.ending()}.{self.assumed_of_the_end()} It ended{where or ' as set up'}."
            raise ParseError(offset, f"{text} comes after the end of the game: {ending}")
        if player not in (None, position.player):
            due, other = player_name(position.player), player_name(-position.player)
            after = f", after {self._place(self.plies[-1].offset)}" if self.plies else ""
            raise OutOfTurnError(offset, f"it is {due}'s move, not {other}'s, at {text}{after}.")

    def play(
        self, offset: int, text: str, square: tuple[int, int] | None, player: int | None = None
    ) -> int | None:
        """`square` is a column and a row, from 0 at the top left; or `None`, to pass."""
        self.check_turn(offset, text, player)
        position = self.position
        move = None if square is None else self.cell_at(offset, text, square)
        recent = [ply.move for ply in self.plies[-_MOST_PASSES_IN_A_ROW:]]
        if move is None and recent == [None] * _MOST_PASSES_IN_A_ROW:
            raise ParseError(offset, f"{text} is a third pass in a row; two end a game.")
        if move is not None and (position.x_marks | position.o_marks) >> move & 1:
            earlier = [f"at {self._place(ply.offset)}" for ply in self.plies if ply.move == move]
            taken = earlier[0] if earlier else "in the set-up"
            raise ParseError(offset, f"{text} is illegal. The square was taken {taken}.")
        self.position = position.play_or_forfeit(move)
        self.plies.append(Ply(offset, text, move, position))
        return move

    def cell_at(self, offset: int, text: str, square: tuple[int, int]) -> int:
        size, (column, row) = self.position.config.board_size, square
        if not (0 <= column < size and 0 <= row < size):
            assumed = self._assumed.get("BoardSize", "")
            raise ParseError(offset, f"{text} is off the {size}x{size} board.{assumed}")
        return row * size + column

    def contradicts(self, result: str) -> bool:
        return RESULTS.get(self.position.status, result) != result

    def ending(self) -> str:
        if self.position.is_forfeited:
            return f"{self.plies[-1].text} is forbidden in renju"
        return self.position.status.value

    def assumed_of_the_end(self) -> str:
        return "" if self.position.is_forfeited else self._assumed.get("WinLength", "")

    def _place(self, offset: int) -> str:
        return "line {}, column {}".format(*self._place_of(offset))

"""The shape of a game: its board, its rule, its winning lines and the names of its squares."""

import math
import re
from dataclasses import dataclass
from functools import cache, cached_property
from numbers import Integral

from tictactoe_game._errors import BoardSizeError, IllegalMoveError, InputError, quote
from tictactoe_game._masks import DIRECTIONS, Walk, walks_of
from tictactoe_game._rule import Rule

BOARD_SIZES = range(3, 21)

_LARGEST_WHOLE_ROW_BOARD = 8
_GOMOKU_LENGTH = 5
_SQUARE = re.compile(r"([a-z])([1-9][0-9]?)", re.IGNORECASE | re.ASCII)


@dataclass(frozen=True, init=False)
class GameConfig:
    """An N x N board on which `win_length` marks in a row win, as its `rule` counts them.

    The default length is a whole row up to 8x8, and five beyond that or in renju.
    """

    board_size: int
    win_length: int
    rule: Rule

    def __init__(
        self, board_size: int = 3, win_length: int | None = None, rule: Rule | str = Rule.FREESTYLE
    ) -> None:
        if not isinstance(board_size, Integral) or board_size not in BOARD_SIZES:
            raise BoardSizeError(f"board_size must be from 3 to 20, not {quote(board_size)}.")
        rule = Rule(rule)
        if rule is Rule.RENJU:
            _check_renju(board_size, win_length)
            win_length = _GOMOKU_LENGTH
        if win_length is None:
            win_length = board_size if board_size <= _LARGEST_WHOLE_ROW_BOARD else _GOMOKU_LENGTH
        if not isinstance(win_length, Integral) or not 1 <= win_length <= board_size:
            raise InputError(
                f"win_length must be from 1 to {board_size} on a {board_size}x{board_size} board, "
                f"not {quote(win_length)}."
            )
        object.__setattr__(self, "board_size", int(board_size))
        object.__setattr__(self, "win_length", int(win_length))
        object.__setattr__(self, "rule", rule)

    def __hash__(self) -> int:
        """Many tables are looked up by game for each move, and an enum is slow to hash."""
        return self.board_size << 5 | self.win_length

    @cached_property
    def cell_count(self) -> int:
        return self.board_size**2

    @cached_property
    def name(self) -> str:
        """The game's short name, such as `8x8-k5` or `15x15-k5-renju`."""
        name = f"{self.board_size}x{self.board_size}-k{self.win_length}"
        return name if self.rule is Rule.FREESTYLE else f"{name}-{self.rule}"

    @cached_property
    def lines(self) -> tuple[tuple[int, ...], ...]:
        """The cells of every run of `win_length`, each run once."""
        span = range(self.board_size)
        reach = self.win_length - 1
        runs = (
            tuple(
                (row + down * step) * self.board_size + column + across * step
                for step in range(self.win_length)
            )
            for row in span
            for column in span
            for down, across in DIRECTIONS
            if row + down * reach in span and column + across * reach in span
        )
        return tuple(dict.fromkeys(runs))

    @cached_property
    def line_masks(self) -> tuple[int, ...]:
        """`lines` as bit masks: bit i stands for cell i."""
        return tuple(sum(1 << cell for cell in line) for line in self.lines)

    @cached_property
    def _line_walks(self) -> tuple[Walk, ...]:
        return walks_of(self.board_size, self.win_length)

    def square_name(self, cell: int) -> str:
        """Name a cell as in chess: `a1` is the bottom left."""
        row, column = divmod(cell, self.board_size)
        return f"{chr(ord('a') + column)}{self.board_size - row}"

    def parse_square(self, name: str) -> int:
        """Return the cell that a name such as `b2` stands for."""
        if match := _SQUARE.fullmatch(name):
            column, row = ord(match[1].lower()) - ord("a"), self.board_size - int(match[2])
            if column < self.board_size and 0 <= row < self.board_size:
                return row * self.board_size + column
        last = self.square_name(self.board_size - 1)
        raise IllegalMoveError(f"{quote(name)} is not a square from a1 to {last}.")


def _check_renju(board_size: int, win_length: int | None) -> None:
    if win_length not in (None, _GOMOKU_LENGTH):
        raise InputError(f"Renju is five in a row, so win_length cannot be {quote(win_length)}.")
    if board_size < _GOMOKU_LENGTH:
        raise InputError(
            f"Renju is five in a row, which does not fit a {board_size}x{board_size} board."
        )


def board_size_of(cell_count: int) -> int:
    """Return N for a board of `cell_count` cells."""
    size = math.isqrt(cell_count)
    if size * size != cell_count or size not in BOARD_SIZES:
        raise BoardSizeError(
            f"The board has {cell_count} cell{'' if cell_count == 1 else 's'}; "
            "it needs those of a square from 3x3 to 20x20: 9, 16, 25 and so on to 400."
        )
    return size


@cache
def config_for(
    cell_count: int, win_length: int | None = None, rule: Rule | str = Rule.FREESTYLE
) -> GameConfig:
    """Return the shared config of a board. It stays small, as the rules never list its `lines`."""
    return GameConfig(board_size_of(cell_count), win_length, rule)

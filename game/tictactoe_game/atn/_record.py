"""A recorded game."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Self

from tictactoe_game._config import BOARD_SIZES, config_for
from tictactoe_game._errors import InputError, quote
from tictactoe_game._position import O, Position, Status, X, player_name
from tictactoe_game._rule import Rule

RESULTS = {Status.X_WON: "1-0", Status.O_WON: "0-1", Status.DRAW: "1/2-1/2"}

Header = tuple[str, str]

_GAME_HEADERS = ("boardsize", "winlength", "firstplayer", "rule")
_RULE_NAMES = {rule.value: rule for rule in Rule} | {"exactfive": Rule.EXACT, "exact5": Rule.EXACT}


@dataclass(frozen=True)
class RecordedMove:
    """A cell, its mark (such as `!?` or `#`) and its comment."""

    move: int
    suffix: str = ""
    comment: str = ""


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
    """`result` is `1-0`, `0-1`, `1/2-1/2` or empty. The headers say which game is played.

    `comment` stands before the first move. `warnings` are the reader's, and no part of the game.
    """

    headers: tuple[Header, ...] = ()
    moves: tuple[RecordedMove, ...] = ()
    result: str = ""
    comment: str = ""
    warnings: tuple[AtnWarning, ...] = field(default=(), compare=False)

    @classmethod
    def of(cls, start: Position, moves: Iterable[int], headers: Iterable[Header] = ()) -> Self:
        """Record moves from an empty board, with the headers, mark and result they call for."""
        config, cells = start.config, list(moves)
        game = [
            ("BoardSize", str(config.board_size)),
            ("WinLength", str(config.win_length)),
            ("FirstPlayer", player_name(start.first_player)),
        ]
        if config.rule is not Rule.FREESTYLE:
            game.append(("Rule", config.rule.value))
        *_, end = accumulate(cells, Position.play_or_forfeit, initial=start)
        recorded = [RecordedMove(cell) for cell in cells]
        if end.winner:
            recorded[-1] = RecordedMove(cells[-1], "#" * min(count_lines(end), 2))
        return cls((*headers, *game), tuple(recorded), RESULTS.get(end.status, ""))

    def positions(self) -> list[Position]:
        """Return the empty board, and the position after each move. A forbidden one loses."""
        cells = (recorded.move for recorded in self.moves)
        return list(accumulate(cells, Position.play_or_forfeit, initial=start_of(self.headers)))


class HeaderError(InputError):
    """The header at `index` does not describe a game."""

    def __init__(self, index: int, message: str) -> None:
        super().__init__(message)
        self.index = index


def start_of(headers: Iterable[Header]) -> Position:
    """Return the empty board of the game that the headers describe."""
    found: dict[str, tuple[int, str]] = {}
    for index, (key, value) in enumerate(headers):
        name = _plain(key)
        setting = rule_named(value) if name == "rule" else value.strip().upper()
        if name not in _GAME_HEADERS or setting is None:
            continue
        if found.setdefault(name, (index, setting))[1] != setting:
            raise HeaderError(index, f"{quote(key)} is given twice, with different values.")

    def choice(name: str, options: dict[str, int], default: int) -> int:
        index, value = found.get(name.lower(), (0, None))
        if value is not None and value not in options:
            raise HeaderError(index, f"{name} is one of {', '.join(options)}, not {quote(value)}.")
        return default if value is None else options[value]

    size = choice("BoardSize", {str(size): size for size in BOARD_SIZES}, 3)
    lengths = {str(length): length for length in range(1, size + 1)}
    win_length = choice("WinLength", lengths, 0) or None
    first_player = choice("FirstPlayer", {"X": X, "O": O}, X)
    rule_index, rule_name = found.get("rule", (0, Rule.FREESTYLE))
    try:
        config = config_for(size * size, win_length, rule_name)
    except InputError as error:
        raise HeaderError(rule_index, str(error)) from None
    return Position.empty(config, first_player)


def rule_named(value: str) -> Rule | None:
    """Read a `Rule` header. Any header may hold any text, so one that names no rule is no error."""
    return _RULE_NAMES.get(_plain(value))


def has_header(headers: Iterable[Header], name: str) -> bool:
    return any(_plain(key) == name.lower() for key, _ in headers)


def _plain(key: str) -> str:
    return re.sub(r"[ _-]", "", key).lower()


def count_lines(position: Position) -> int:
    """Count the winner's lines by direction, so that one long run is one line."""
    return len({line[-1] - line[0] for line in position.winning_lines})

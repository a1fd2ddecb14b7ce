"""What a row's fields are: a board and its game, a mistyped board, a list of moves, or words."""

import re
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple

from tictactoe_cli._boards import is_play
from tictactoe_cli._columns import plain_name
from tictactoe_game import (
    BOARD_SIZES,
    MAX_LAST_MOVES,
    InputError,
    Rule,
    board_size_of,
    parse_board,
    read_cells,
)
from tictactoe_game.checks import quote

CELL_COUNTS = {size * size for size in BOARD_SIZES}

_PLAYERS = {"x": "X", "1": "X", "o": "O", "2": "O", "-1": "O"}
_RULES = {rule.value: rule for rule in Rule}
_NAMED_VALUES: dict[str, Mapping[str, object]] = {
    "firstplayer": _PLAYERS,
    "nextplayer": _PLAYERS,
    "rule": _RULES,
}
_MARK = re.compile(r"[-xob._+*/|×○·❌⭕⬜]", re.IGNORECASE)
_LIST = re.compile(r"[{\[].*|[0-9]{8,}|(-?[012][,; ]+){4}.*|(.{3}/){2}.{3}")
_MOVE = re.compile(r"(?<![\w.-])[0-9]{1,3}(?![\w.-])")
_SQUARES = re.compile(
    r"""[\s"\[]*+(1\. ?)?[xo]?[a-t][0-9]{1,2}+([\s,;|"]*+([xo]?[a-t][0-9]|2\.)|[\s"\]]*+$)""",
    re.IGNORECASE,
)

_Settings = tuple[tuple[str, str], ...]  # each one's plain name, and its text


class Row(NamedTuple):
    """A board's cells or moves, with any settings of its own, or what is wrong with its line."""

    line: int
    cells: tuple[int, ...] = ()
    error: InputError | None = None
    win_length: int | None = None
    first_player: str | None = None
    next_player: str | None = None
    rule: Rule | None = None
    board_size: int | None = None
    moves: str = ""
    last_moves: tuple[int, ...] = ()


def read_row(line: int, board: list[str], settings: _Settings = ()) -> Row:
    moves = board[0] if len(board) == 1 and is_play(board[0]) else ""
    cells = () if moves else _cells_in(board)
    last_moves = tuple[int, ...]()
    if settings and (listed := dict(settings).get("lastmoves")) is not None:
        settings = tuple(each for each in settings if each[0] != "lastmoves")
        last_moves = _last_moves_in(listed)
    return Row(line, cells, None, *_read_settings(settings, len(cells)), moves, last_moves)


def _last_moves_in(text: str) -> tuple[int, ...]:
    words = re.findall(r'[^][\s,;"]+', re.sub(r"null|\.0+\b", "", text))
    if len(words) > MAX_LAST_MOVES or not all(re.fullmatch("[0-9]{1,3}", word) for word in words):
        raise InputError(
            f"last_moves is up to {MAX_LAST_MOVES} cell numbers, such as [4, 0]; not {quote(text)}."
        )
    return tuple(map(int, words))


@lru_cache(maxsize=256)
def _read_settings(settings: _Settings, cell_count: int) -> tuple[Any, Any, Any, Any, Any]:
    values: dict[str, Any] = {"boardsize": board_size_of(cell_count)} if cell_count else {}
    for name, text in settings:
        plain = re.sub(r"([.,]0*)?(e\+?0+)?$|[ _]|player|rule", "", text.lower())
        number = int(plain) if re.fullmatch("[0-9]{1,9}", plain) else None
        value = _NAMED_VALUES[name].get(plain) if name in _NAMED_VALUES else number
        is_unset = plain_name(plain) in ("", "null", "nan", "na", "unspecified")
        if not is_unset and (value is None or values.setdefault(name, value) != value):
            raise InputError(
                f"The setting {quote(text)} does not fit: win_length is one number, first_player "
                "and next_player X or O, rule freestyle, exact or renju, and board_size the side."
            )
    names = "winlength", "firstplayer", "nextplayer", "rule", "boardsize"
    length, first, following, rule, size = map(values.get, names)
    return length, first, following, rule, size


def _cells_in(board: list[str]) -> tuple[int, ...]:
    """One field is a board, a few are its rows, and more are its cells."""
    if len(board) == 1:
        return parse_board(board[0])
    if all(len(field) >= len(board) and not is_cell(field) for field in board):
        return parse_board("\n".join(board))
    board_size_of(len(board))
    return read_cells(
        [field.replace(",", ".") for field in board] if "," in "".join(board) else board
    )


@lru_cache(maxsize=256)
def is_cell(field: str) -> bool:
    with suppress(InputError):
        return bool(read_cells([field.replace(",", ".")]))
    return False


@lru_cache(maxsize=256)
def resembles_a_board(text: str) -> bool:
    is_mostly_marks = 5 * len(_MARK.findall(text)) >= 3 * len(text.replace(" ", "")) > 15
    return is_mostly_marks or bool(_LIST.fullmatch(text.strip()))


def could_be_data(text: str, fields: list[str]) -> bool:
    """Whether a row may be meant as a board, however badly typed. If so, it is no title."""
    words = [field.strip() for field in fields if field.strip()]
    numbers, cells = sorted(filter(str.isdecimal, words)), sum(map(is_cell, words))
    if len(numbers) > 2:  # unless they number the columns
        return numbers not in (sorted(map(str, range(n, n + len(numbers)))) for n in (0, 1))
    return cells > 3 or 2 * cells > len(words) or any(map(resembles_a_board, [text, *words]))


def lists_squares(text: str, fields: list[str]) -> bool:
    """Whether a row, or one of its fields, starts as a list of moves does."""
    return bool(_SQUARES.match(text) or any(map(_SQUARES.match, fields)))


def lists_cell_numbers(text: str) -> bool:
    moves = list(text) if text.isdecimal() else _MOVE.findall(text)
    return len(moves) == len(set(moves)) > 2 and not set(moves) <= set("012")

"""Captured positions: JSON Lines, with a board, its game and the answer that it got."""

import json
import re
from collections.abc import Iterator
from typing import Any, BinaryIO

from tictactoe_game import InputError, O, Position, X, format_board, parse_board, player_name
from tictactoe_game.checks import quote
from tictactoe_support.files import numbered_lines

_LONGEST_LINE = 1 << 16
_PLAYERS = {"X": X, "O": O}


def position_as_json(position: Position) -> dict[str, Any]:
    """With the keys that `--file` reads."""
    fields: dict[str, Any] = {
        "board": format_board(position.cells),
        "win_length": position.config.win_length,
        "rule": position.config.rule.value,
        "first_player": player_name(position.first_player),
    }
    if position.is_set_up:
        fields["next_player"] = player_name(position.player)
    return fields | {"last_moves": list(position.last_moves)}


def is_capture(start: str) -> bool:
    """By a file's first characters. A comment in ATN starts with a brace too, but has no key."""
    return start.lstrip("\ufeff \t\r\n").startswith("{") and '"board"' in start.partition("}")[0]


def read_captures(file: BinaryIO) -> Iterator[tuple[int, Position | InputError]]:
    """Stream each line's number, and its position or what is wrong with it."""
    for number, line in numbered_lines(file, None, _LONGEST_LINE):
        try:
            yield number, _position_in(line)
        except InputError as error:
            yield number, error


def _position_in(line: str) -> Position:
    try:
        fields = {key: value for key, value in json.loads(line).items() if value is not None}
    except (ValueError, AttributeError, RecursionError):
        raise InputError("The line is not a whole JSON object.") from None
    if "board" not in fields:
        raise InputError("The line has no board.")
    for key, kind in {"board": str, "rule": str, "last_moves": list}.items():
        if key in fields and not isinstance(fields[key], kind):
            raise InputError(f"Its {key} cannot be {quote(fields[key])}.")
    position = Position.from_cells(
        parse_board(fields["board"]),
        _whole_number("win_length", fields["win_length"]) if "win_length" in fields else None,
        _player(fields, "first_player") or X,
        fields.get("rule", "freestyle"),
        _player(fields, "next_player"),
    )
    moves = fields.get("last_moves", ())
    return position.with_last_moves(_whole_number("last_moves", move) for move in moves)


def _whole_number(key: str, value: object) -> int:
    """A table's tools write 5 as 5.0, or as text."""
    if not (digits := re.fullmatch(r"([0-9]{1,9})(\.0*)?", str(value))):
        raise InputError(f"Its {key} has {quote(value)}, which is not a whole number.")
    return int(digits[1])


def _player(fields: dict[str, Any], key: str) -> int | None:
    if key in fields and str(fields[key]).upper() not in _PLAYERS:
        raise InputError(f"Its {key} must be X or O, not {quote(fields[key])}.")
    return _PLAYERS.get(str(fields.get(key)).upper())

"""Results for people, and for scripts."""

import json
import math
import re
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import click
from google.protobuf.message import Message

from tictactoe_api.v1 import move_service_pb2 as pb
from tictactoe_cli._options import uses_colour
from tictactoe_client import config_of
from tictactoe_game import EMPTY, GameConfig, O, Position, X, board_size_of, player_name

CUT_SHORT = "The search was cut short, by --timeout or by the server's cap on time."
FORBIDDEN_KEY = "# is forbidden to the player to move."

COLUMNS = 80
_CELL_WIDTH = 3
_MARK_COLOURS = {X: "cyan", O: "magenta"}
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")

_SIDES = {pb.PLAYER_X: X, pb.PLAYER_O: O}


def show(*lines: str) -> None:
    click.echo("\n".join(lines), color=uses_colour())


def show_json(message: Message) -> None:
    click.echo(json.dumps(plain(message)))


def printable(text: str) -> str:
    """Keep other people's text from steering the terminal."""
    return _CONTROL.sub("\ufffd", text)


def json_number(value: float) -> float | None:
    return float(f"{value:.9g}") if math.isfinite(value) else None


def plain(message: Message) -> dict[str, Any]:
    """Unlike proto JSON: the contract's own names, counts as numbers, and null for unset."""
    fields: dict[str, Any] = {}
    for field in message.DESCRIPTOR.fields:
        value = getattr(message, field.name)
        if field.has_presence and not message.HasField(field.name):
            fields[field.name] = None
        elif isinstance(value, Message | str | int | float):
            fields[field.name] = _plain_value(field, value)
        elif isinstance(value, Mapping):
            fields[field.name] = dict(sorted(value.items()))
        else:
            fields[field.name] = [_plain_value(field, item) for item in value]
    return fields


def _plain_value(field: Any, value: Any) -> Any:
    if isinstance(value, Message):
        return plain(value)
    if field.enum_type and value in field.enum_type.values_by_number:
        return field.enum_type.values_by_number[value].name
    return json_number(value) if field.type == field.TYPE_FLOAT else value


def position_of(message: pb.Position) -> Position:
    config = config_of(board_size_of(len(message.cells)), message)
    first, following = (_SIDES.get(each) for each in (message.first_player, message.next_player))
    return Position.from_cells(message.cells, config.win_length, first or X, config.rule, following)


def side_name(player: "pb.Player.ValueType") -> str:
    return pb.Player.Name(player).removeprefix("PLAYER_")


def outcome_name(outcome: "pb.Outcome.ValueType") -> str:
    return pb.Outcome.Name(outcome).removeprefix("OUTCOME_").lower()


def standing(position: Position) -> str:
    if position.is_forfeited:
        winner, loser = player_name(position.winner), player_name(-position.winner)
        return f"{winner} has won, as {loser} played a forbidden cell."
    if position.is_over:
        return position.status.value[0].upper() + position.status.value[1:] + "."
    return f"{player_name(position.player)} to move."


def label_width(cell_count: int) -> int:
    """The most that lets a board of labels fit the terminal."""
    return 5 if board_size_of(cell_count) * 6 + 2 <= COLUMNS else 3


def draw_position(position: Position, last_move: int | None = None) -> str:
    labels = forbidden_labels(position.forbidden_cells, _CELL_WIDTH)
    board = draw(position.cells, labels, last_move, position.winning_cells)
    return "\n".join([board, *[click.style(FORBIDDEN_KEY, dim=True)] * bool(labels)])


def forbidden_labels(cells: Collection[int], width: int) -> dict[int, str]:
    return dict.fromkeys(cells, click.style("#".center(width), fg="red"))


def draw(
    cells: Sequence[int],
    labels: dict[int, str] | None = None,
    last_move: int | None = None,
    winning: Collection[int] = (),
) -> str:
    """Draw a board with its ranks and files. `labels` are styled texts for empty cells."""
    labels = labels or {}
    config = GameConfig(board_size_of(len(cells)))
    size = config.board_size
    width = max([_CELL_WIDTH, *(len(click.unstyle(label)) for label in labels.values())])
    margin = len(str(size))
    gap = " " if margin + size * (width + 1) <= COLUMNS else ""

    def cell_text(cell: int) -> str:
        if cells[cell] == EMPTY:
            return labels.get(cell) or click.style(".".center(width), dim=True)
        name = player_name(cells[cell])
        text = (f"[{name}]" if cell == last_move else name).center(width)
        colour = _MARK_COLOURS[cells[cell]]
        return click.style(text, fg=colour, bold=True, reverse=cell in winning or None)

    rows = [
        f"{size - row:{margin}} "
        + gap.join(cell_text(row * size + column) for column in range(size))
        for row in range(size)
    ]
    files = gap.join(config.square_name(column)[0].center(width) for column in range(size))
    return "\n".join([*rows, f"{'':{margin}} {files}".rstrip()])


def table(header: Sequence[str], rows: Sequence[Sequence[str | int]]) -> str:
    """Align columns: numbers to the right, with separators, and text to the left."""
    is_number = [isinstance(value, int) for value in (rows[0] if rows else header)]
    texts = [[f"{v:,}" if isinstance(v, int) else printable(v) for v in r] for r in [header, *rows]]
    widths = [max(map(len, column)) for column in zip(*texts, strict=True)]
    lines = [
        "  ".join(
            text.rjust(width) if right else text.ljust(width)
            for text, width, right in zip(row, widths, is_number, strict=True)
        ).rstrip()
        for row in texts
    ]
    return "\n".join([click.style(lines[0], bold=True), *lines[1:]])

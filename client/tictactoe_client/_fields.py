"""A caller's Python values as the fields of a request."""

import json
import re
import struct
from collections.abc import Iterable, Mapping
from functools import cache
from operator import index
from typing import Any

import tictactoe_game as game
from tictactoe_api.packed import packed_cells
from tictactoe_api.v1 import move_service_pb2 as pb
from tictactoe_game import GameConfig, InputError, board_size_of, parse_board, read_cells
from tictactoe_game.checks import check_cells, quote

Board = Iterable[Any] | str | pb.Position | game.Position
"""Cells, as numbers or letters (flat, in rows, or a numpy array), text, or a position."""

Moves = Iterable[int] | None
"""A board's latest moves, as cells, oldest first. If not given, a position has its own."""

Choice = int | str | None
"""A value of one of the contract's enums, or its name in any case, such as `search`."""

Budget = pb.Limits | Mapping[str, int | None] | None

Metadata = Mapping[str, str | bytes] | Iterable[tuple[str, str | bytes]] | None
"""Headers to send. A name that ends in `-bin` takes bytes."""

_HEADER_NAME, _HEADER_TEXT = re.compile(r"(?!grpc-)[a-z0-9_.-]+"), re.compile(r"[ -~]*")


def headers_of(metadata: Metadata) -> list[tuple[str, str | bytes]]:
    pairs = metadata.items() if isinstance(metadata, Mapping) else metadata or ()
    headers = [(str(name).lower(), value) for name, value in pairs]
    for name, value in headers:
        if not _HEADER_NAME.fullmatch(name):
            raise InputError(f"{quote(name)} cannot be the name of metadata.")
        is_text = isinstance(value, str) and _HEADER_TEXT.fullmatch(value)
        if not (isinstance(value, bytes) if name.endswith("-bin") else is_text):
            raise InputError(
                f"The metadata {name} must be printable ASCII, or bytes if its name ends in -bin."
            )
    return headers


def cells_of(board: Board) -> bytes:
    """Return a board's cells as int8, checked as far as they must be to fit a message."""
    if isinstance(board, game.Position):
        return board.cell_bytes
    if isinstance(board, pb.Position):
        board = board.cells[:]
    listed = board.tolist() if hasattr(board, "tolist") else board
    if isinstance(listed, str):
        listed = parse_board(listed)
    elif not isinstance(listed, list | tuple):
        if not isinstance(listed, Iterable):
            raise InputError(f"A board is a list of cells, text or a Position, not {quote(board)}.")
        listed = list(listed)
    try:
        cells = _int8s(len(listed)).pack(*listed)
        if not cells.strip(b"\0\1\xff"):
            return cells
    except (struct.error, game.BoardSizeError):
        pass
    return cells_of(_plain_cells(list(listed)))


@cache
def _int8s(count: int) -> struct.Struct:
    board_size_of(count)
    return struct.Struct(f"{count}b")


def _plain_cells(cells: list[Any]) -> list[int]:
    """From rows, letters, floats, or 2 for O."""
    if cells and isinstance(cells[0], list | tuple):
        if any(not isinstance(row, list | tuple) or len(row) != len(cells) for row in cells):
            raise game.BoardSizeError("A board given in rows needs as many rows as columns.")
        cells = [cell for row in cells for cell in row]
    if any(isinstance(cell, str | None) for cell in cells):
        return list(parse_board(json.dumps(cells, ensure_ascii=False, default=str)))
    board_size_of(len(cells))
    if 2 in cells and 1 in cells:  # with no X beside it, a 2 is more likely a slip than an O
        return list(read_cells(list(map(str, cells))))
    check_cells(cells)
    return list(map(int, cells))


def position_of(
    board: Board,
    win_length: int | None,
    rule: Choice,
    first_player: Choice,
    next_player: Choice,
    last_moves: Moves,
) -> pb.Position:
    """The arguments, where given, override what a position says."""
    position = pb.Position.FromString(packed_cells(cells_of(board)))
    if isinstance(board, pb.Position):
        position.CopyFrom(board)
    elif isinstance(board, game.Position):
        position.win_length = board.config.win_length
        position.rule = rule_of(board.config.rule)
        position.first_player = player_of(board.first_player)
        position.next_player = next_player_of(board)
    if (length := integer("win_length", win_length)) is not None:
        position.win_length = length
    if rule is not None:
        position.rule = rule_of(rule)
    if first_player is not None:
        position.first_player = player_of(first_player)
    if next_player is not None:
        position.next_player = player_of(next_player, "next_player")
    if last_moves is not None or isinstance(board, pb.Position | game.Position):
        position.last_moves[:] = last_moves_of(board, first_player, next_player, last_moves)
    return position


def next_player_of(board: pb.Position | game.Position) -> Any:
    """Unset, unless it is set up."""
    if isinstance(board, pb.Position):
        return board.next_player
    return player_of(board.player) if board.is_set_up else pb.PLAYER_UNSPECIFIED


def mover_of(board: pb.Position | game.Position) -> Any:
    if isinstance(board, game.Position):
        return player_of(board.player)
    is_o = (board.first_player == pb.PLAYER_O) != bool(sum(board.cells))
    return board.next_player or (pb.PLAYER_O if is_o else pb.PLAYER_X)


def last_moves_of(
    board: Board, first_player: Choice, next_player: Choice, given: Moves
) -> list[int]:
    """A position's own are not those of a game that the other side began, or is to move in."""
    if given is not None:
        return [whole_number("Each of last_moves", move, 16) for move in listed_moves(given)]
    if not isinstance(board, pb.Position | game.Position):
        return []
    is_o = player_of(board.first_player) == pb.PLAYER_O
    is_overridden = first_player is not None and (player_of(first_player) == pb.PLAYER_O) != is_o
    is_overridden |= bool(next_player) and player_of(next_player, "next_player") != mover_of(board)
    return [] if is_overridden else list(board.last_moves)


def listed_moves(given: Any) -> list[Any]:
    listed = given.tolist() if hasattr(given, "tolist") else given
    if isinstance(listed, str) or not isinstance(listed, Iterable):
        raise InputError(
            f"last_moves is a list of cells, or in a batch one for each board; not {quote(given)}."
        )
    return list(listed)


def rule_of(rule: Choice) -> Any:
    return enum_value("rule", pb.Rule, rule)


def config_of(board_size: int, message: pb.Position | pb.ModelInfo) -> GameConfig:
    """The game that a server's message describes."""
    rule = pb.Rule.Name(message.rule or pb.RULE_FREESTYLE).removeprefix("RULE_")
    return GameConfig(board_size, message.win_length, rule)


def player_of(player: Choice, field: str = "first_player") -> Any:
    return pb.PLAYER_O if player == game.O else enum_value(field, pb.Player, player)


def enum_value(field: str, enum: Any, choice: Choice) -> Any:
    if choice is None:
        return None
    if not isinstance(choice, str):
        return integer(field, choice)
    prefix = f"{enum.DESCRIPTOR.name.upper()}_"
    values = {name.removeprefix(prefix): number for name, number in enum.items() if number}
    name = choice.upper().removeprefix(prefix)
    if name not in values:
        raise InputError(f"{field} is one of {', '.join(values)}, not {quote(choice)}.")
    return values[name]


def limits_of(limits: Budget) -> pb.Limits | None:
    if limits is None or not isinstance(limits, Mapping):
        return limits
    bits = {"max_depth": 32, "max_nodes": 64, "max_time_ms": 32}
    if unknown := limits.keys() - bits.keys():
        raise InputError(f"limits has {', '.join(bits)}, but no {quote(min(unknown))}.")
    return pb.Limits(**{name: integer(name, value, bits[name]) for name, value in limits.items()})


def integer(field: str, value: int | None, bits: int = 32) -> int | None:
    return None if value is None else whole_number(field, value, bits)


def whole_number(field: str, value: int, bits: int = 32) -> int:
    if not hasattr(value, "__index__") or not -(2 ** (bits - 1)) <= index(value) < 2 ** (bits - 1):
        raise InputError(f"{field} must be a whole number of {bits} bits, not {quote(value)}.")
    return int(value)


def text(field: str, value: str | None) -> str:
    try:
        return (value or "").encode().decode()
    except (UnicodeError, AttributeError):
        raise InputError(f"{field} must be valid text, not {quote(value)}.") from None

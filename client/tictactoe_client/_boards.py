"""A caller's board, in any of its forms, as the contract's position."""

import json
import re
import struct
from collections.abc import Iterable
from functools import cache, reduce
from typing import Any, TypedDict

import tictactoe_game as game
from tictactoe_api.packed import packed_cells
from tictactoe_api.v1 import move_service_pb2 as pb
from tictactoe_client._fields import Choice, config_of, integer, player_of, rule_of, whole_number
from tictactoe_game import GameConfig, InputError, board_size_of, parse_board, read_cells
from tictactoe_game.checks import check_cells, quote

Board = Iterable[Any] | str | pb.Position | game.Position
"""Cells, as numbers or letters (flat, in rows, or a numpy array), text, or a position.

Or the moves that reach it, such as `"h8 i9"` or `["h8", "i9"]`.
"""

Moves = Iterable[int] | None
"""A board's latest moves, as cells, oldest first. If not given, a position has its own."""

GOMOKU_SIZE = 15

_FIRST_SQUARE = re.compile(r"\s*[a-z][1-9][0-9]?(?![0-9])(?![.xo/_-]{2})", re.IGNORECASE)
_WORD = re.compile(r"[a-z][0-9]+|[^\s,;]+", re.IGNORECASE)


class Rules(TypedDict, total=False):
    """What is left out is as the board or the model has it. Else a list of moves is on 15x15."""

    board_size: int | None
    win_length: int | None
    rule: Choice
    first_player: Choice


class Turn(Rules, total=False):
    next_player: Choice


class Game(Turn, total=False):
    last_moves: Moves


def is_list_of_moves(board: Any, board_size: int | None = None) -> bool:
    """An empty one counts only beside a `board_size`, as it is more likely a slip."""
    if not isinstance(board, str | list | tuple):
        return False
    if not board:
        return board_size is not None
    first = board if isinstance(board, str) else board[0]
    return isinstance(first, str) and bool(_FIRST_SQUARE.match(first))


def played(
    moves: Any, board_size: int | None, win_length: int | None, rule: Choice, first_player: Choice
) -> game.Position:
    rules = pb.Position(rule=rule_of(rule), win_length=integer("win_length", win_length))
    config = config_of(GOMOKU_SIZE if board_size is None else board_size, rules)
    start = game.Position.empty(
        config, game.O if player_of(first_player) == pb.PLAYER_O else game.X
    )
    return reduce(game.Position.play, cells_named(moves, config), start)


def cells_named(moves: Iterable[int | str] | str, config: GameConfig) -> list[int]:
    if isinstance(moves, str) and len(moves) > game.MAX_BOARD_TEXT:
        raise game.LimitExceededError(
            f"A list of moves may have {game.MAX_BOARD_TEXT:,} characters."
        )
    if not isinstance(moves, Iterable):
        raise InputError(f"Moves are a list of cells or of squares, not {quote(moves)}.")
    return [
        config.parse_square(move) if isinstance(move, str) else whole_number("A move", move)
        for move in (_WORD.findall(moves) if isinstance(moves, str) else moves)
    ]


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
    *,
    board_size: int | None = None,
    win_length: int | None = None,
    rule: Choice = None,
    first_player: Choice = None,
    next_player: Choice = None,
    last_moves: Moves = None,
) -> pb.Position:
    """The arguments, where given, override what a position says."""
    if is_list_of_moves(board, board_size):
        board = played(board, board_size, win_length, rule, first_player)
    position = pb.Position.FromString(packed_cells(cells_of(board)))
    if isinstance(board, pb.Position):
        position.CopyFrom(board)
    elif isinstance(board, game.Position):
        position.win_length = board.config.win_length
        position.rule = rule_of(board.config.rule)
        position.first_player = player_of(board.first_player)
        position.next_player = next_player_of(board)
    if board_size is not None and board_size != board_size_of(count := len(position.cells)):
        raise game.BoardSizeError(f"board_size is {board_size}, but the board has {count} cells.")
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

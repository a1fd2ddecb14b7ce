"""A board as a command takes it: by its cells, or by the moves that reach it."""

import re
import sys
from typing import Any

from tictactoe_client import Client
from tictactoe_game import (
    MAX_BOARD_TEXT,
    BoardSizeError,
    InputError,
    LimitExceededError,
    Position,
    board_size_of,
    parse_board,
)
from tictactoe_support.files import decode

_SQUARE = "[a-z](?:[1-9][0-9]?+)(?![0-9])"
_ONLY_SQUARES = re.compile(rf"""[\s"'\[]*+(?:{_SQUARE}[\s,;|"'\]]*+)++""", re.IGNORECASE)
_SIGN_OF_PLAY = re.compile(
    r"(?<![\w.])[xo]?[a-t][1-9][0-9]?(?![0-9])(?![.xo/_-]{2})|\(\s*+;|piskvorky", re.IGNORECASE
)
_ONLY_IN_CELLS = "XO./"


def is_play(text: str) -> bool:
    """Whether the text gives moves, well typed or not, rather than cells."""
    if not text.strip(_ONLY_IN_CELLS):
        return False
    if _ONLY_SQUARES.fullmatch(text):
        return True
    if not _SIGN_OF_PLAY.search(text):
        return False
    try:
        parse_board(text)
    except InputError:
        return True
    return False


def cells_in(text: str, board_size: int | None) -> tuple[int, ...]:
    cells = parse_board(text)
    if board_size not in (None, board_size_of(len(cells))):
        raise BoardSizeError(f"--board-size is {board_size}, but the board has {len(cells)} cells.")
    return cells


def read_board(
    client: Client, words: tuple[str, ...], options: dict[str, Any], usual_size: int | None = None
) -> Position | tuple[int, ...]:
    """From the arguments, or else from standard input. Only the call's own `options` are left."""
    text = _text_of(words, options.pop("encoding"))
    if not is_play(text):
        return cells_in(text, options.pop("board_size"))
    from tictactoe_cli._move_lists import position_after  # the readers of games are slow to import

    return position_after(text, client, options, usual_size)


def _text_of(words: tuple[str, ...], encoding: str | None) -> str:
    if words and words != ("-",):
        return " ".join(words)
    if not words and sys.stdin.isatty():
        raise BoardSizeError(
            "No board was given; write one such as XO./.X./O.. or h8 i9, or pipe it in."
        )
    content = sys.stdin.buffer.read(4 * MAX_BOARD_TEXT + 4)
    if len(text := decode(content, encoding)) > MAX_BOARD_TEXT:
        raise LimitExceededError(f"A board's text may have at most {MAX_BOARD_TEXT} characters.")
    return text

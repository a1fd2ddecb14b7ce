"""A board as a command takes it: by its cells, or by the moves that reach it."""

import re
import sys
from dataclasses import dataclass, replace
from typing import Any, Self

from tictactoe_client._cli.game_files import SETTINGS, warn_of_doubts
from tictactoe_client._client import Client
from tictactoe_game import (
    MAX_BOARD_TEXT,
    BoardSizeError,
    GameConfig,
    GameOverError,
    InputError,
    LimitExceededError,
    O,
    Position,
    board_size_of,
    parse_board,
)
from tictactoe_game.atn import GameRecord
from tictactoe_records import Format, format_of, read_game
from tictactoe_support.files import decode

_SQUARE = "[a-z](?:[1-9][0-9]?+)(?![0-9])"
_ONLY_SQUARES = re.compile(rf"""[\s"'\[]*+(?:{_SQUARE}[\s,;|"'\]]*+)++""", re.IGNORECASE)
_SIGN_OF_PLAY = re.compile(
    r"(?<![\w.])[xo]?[a-t][1-9][0-9]?(?![0-9])(?![.xo/_-]{2})|\(\s*+;|piskvorky", re.IGNORECASE
)


def is_play(text: str) -> bool:
    """Whether the text gives moves, well typed or not, rather than cells."""
    if _ONLY_SQUARES.fullmatch(text):
        return True
    if not _SIGN_OF_PLAY.search(text):
        return False
    try:
        parse_board(text)
    except InputError:
        return True
    return False


@dataclass(frozen=True)
class Setting:
    """What the flags say of the game. The `usual` one is that of a named model."""

    board_size: int | None = None
    win_length: int | None = None
    rule: str | None = None
    first_player: str = "X"
    usual: GameConfig | None = None

    @classmethod
    def of(cls, client: Client, options: dict[str, Any]) -> Self:
        usual = client.policy(options["model"]).config if options["model"] else None
        return cls(**{name: options[name] for name in (*SETTINGS, "first_player")}, usual=usual)

    def game_in(self, text: str) -> GameRecord:
        game = read_game(
            text,
            board_size=self.board_size,
            win_length=self.win_length,
            rule=self.rule,
            usual=self.usual,
        )
        if self.first_player == "O" and format_of(text) is Format.MOVES:
            start = Position.empty(game.positions()[0].config, O)
            moves = [each.move for each in game.moves]
            return replace(GameRecord.of(start, moves), warnings=game.warnings)
        return game


def end_of(game: GameRecord) -> Position:
    """The cells alone would not show that a forbidden move has ended the game."""
    *_, end = game.positions()
    if end.is_forfeited:
        square = end.config.square_name(game.moves[-1].move)
        raise GameOverError(f"The game is over: {end.status.value}, as {square} is forbidden.")
    return end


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
    setting = Setting.of(client, options)
    if usual_size and not setting.usual:
        setting = replace(setting, usual=GameConfig(usual_size))
    game = setting.game_in(text)
    warn_of_doubts([game], options)
    for name in (*SETTINGS, "first_player"):
        del options[name]  # the position has them
    return end_of(game)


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

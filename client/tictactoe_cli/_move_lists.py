"""A board that is given by the moves that reach it."""

from dataclasses import dataclass, replace
from typing import Any, Self

from tictactoe_cli._game_files import SETTINGS, warn_of_doubts
from tictactoe_client import Client
from tictactoe_game import (
    GameConfig,
    GameOverError,
    InputError,
    O,
    Position,
    player_name,
)
from tictactoe_game.atn import GameRecord
from tictactoe_records import Format, format_of, read_game

_FLAGS = (*SETTINGS, "first_player", "next_player")


@dataclass(frozen=True)
class Setting:
    """What the flags say of the game. The `usual` one is that of a named model."""

    board_size: int | None = None
    win_length: int | None = None
    rule: str | None = None
    first_player: str = "X"
    usual: GameConfig | None = None
    next_player: str | None = None

    @classmethod
    def of(cls, client: Client, options: dict[str, Any]) -> Self:
        usual = client.policy(options["model"]).config if options["model"] else None
        return cls(**{name: options[name] for name in _FLAGS}, usual=usual)

    def game_in(self, text: str) -> GameRecord:
        game = read_game(
            text,
            board_size=self.board_size,
            win_length=self.win_length,
            rule=self.rule,
            usual=self.usual,
        )
        if self.first_player == "O" and format_of(text) is Format.MOVES:
            start = Position.empty(game.start.config, O)
            moves = [each.move for each in game.moves]
            game = replace(GameRecord.of(start, moves), warnings=game.warnings)
        if self.next_player and self.next_player != (
            due := player_name(game.positions()[-1].player)
        ):
            raise InputError(
                f"After these moves it is {due}'s turn; to change that, end them with a pass."
            )
        return game


def end_of(game: GameRecord) -> Position:
    """The cells alone would not show that a forbidden move has ended the game."""
    *_, end = game.positions()
    if end.is_forfeited:
        square = end.config.square_name(end.last_moves[-1])
        raise GameOverError(f"The game is over: {end.status.value}, as {square} is forbidden.")
    return end


def position_after(
    text: str, client: Client, options: dict[str, Any], usual_size: int | None
) -> Position:
    """It takes the game's settings out of `options`, as the position has them."""
    setting = Setting.of(client, options)
    if usual_size and not setting.usual:
        setting = replace(setting, usual=GameConfig(usual_size))
    game = setting.game_in(text)
    warn_of_doubts([game], options)
    for name in _FLAGS:
        del options[name]
    return end_of(game)

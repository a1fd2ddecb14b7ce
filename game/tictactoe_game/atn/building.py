"""What the reader of another format needs to build a `GameRecord`."""

from tictactoe_game.atn._builder import LineBuilder, ParseError, PlaceOf, Places
from tictactoe_game.atn._headers import GAME_HEADERS, HeaderError, headers_of, setting_in, start_of
from tictactoe_game.atn._record import mark_of_a_win

__all__ = [
    "GAME_HEADERS",
    "HeaderError",
    "LineBuilder",
    "ParseError",
    "PlaceOf",
    "Places",
    "headers_of",
    "mark_of_a_win",
    "setting_in",
    "start_of",
]

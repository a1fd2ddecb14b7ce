"""Algebraic Toe-Nation, the notation for annotated games: `1. Xb2 Ob3 2. Xa2!! Oc1?? 3. Xc2#`."""

from tictactoe_game.atn._reader import (
    MAX_ATN_BYTES,
    AtnError,
    check_atn_size,
    read_atn,
    read_atn_games,
    scan_atn,
)
from tictactoe_game.atn._record import RESULTS, AtnWarning, GameRecord, RecordedMove
from tictactoe_game.atn._writer import move_name, write_atn

__all__ = [
    "MAX_ATN_BYTES",
    "RESULTS",
    "AtnError",
    "AtnWarning",
    "GameRecord",
    "RecordedMove",
    "check_atn_size",
    "move_name",
    "read_atn",
    "read_atn_games",
    "scan_atn",
    "write_atn",
]

"""The rules of k-in-a-row on boards from 3x3 to 8x8. Game records are in `tictactoe_game.atn`."""

from tictactoe_game._board_text import format_board, parse_board
from tictactoe_game._config import GameConfig
from tictactoe_game._errors import (
    BoardSizeError,
    CellValueError,
    GameOverError,
    IllegalMoveError,
    InputError,
    LimitExceededError,
    ModelMismatchError,
    UnreachablePositionError,
)
from tictactoe_game._matches import Player, Tally, play_game
from tictactoe_game._position import EMPTY, O, Position, Status, X, player_name
from tictactoe_game._sampling import FULL_STRENGTH, pick_move, rank_moves, softmax
from tictactoe_game._symmetry import symmetries

__all__ = [
    "EMPTY",
    "FULL_STRENGTH",
    "BoardSizeError",
    "CellValueError",
    "GameConfig",
    "GameOverError",
    "IllegalMoveError",
    "InputError",
    "LimitExceededError",
    "ModelMismatchError",
    "O",
    "Player",
    "Position",
    "Status",
    "Tally",
    "UnreachablePositionError",
    "X",
    "format_board",
    "parse_board",
    "pick_move",
    "play_game",
    "player_name",
    "rank_moves",
    "softmax",
    "symmetries",
]

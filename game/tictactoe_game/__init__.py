"""The rules of k-in-a-row on boards from 3x3 to 20x20. Game records are in `tictactoe_game.atn`."""

from tictactoe_game._board_text import MAX_BOARD_TEXT, format_board, parse_board, read_cells
from tictactoe_game._config import BOARD_SIZES, GameConfig, board_size_of, config_for
from tictactoe_game._errors import (
    BoardSizeError,
    CellValueError,
    ForbiddenMoveError,
    GameOverError,
    IllegalMoveError,
    InputError,
    LastMovesNeededError,
    LimitExceededError,
    ModelMismatchError,
    UnreachablePositionError,
)
from tictactoe_game._last_moves import MAX_LAST_MOVES
from tictactoe_game._levels import FULL_STRENGTH, pick_move, pick_move_lazily, scores_at_a_glance
from tictactoe_game._matches import Player, Tally, play_game
from tictactoe_game._position import EMPTY, O, Position, Status, X, player_name
from tictactoe_game._rule import Rule
from tictactoe_game._sampling import random_source, rank_moves, softmax
from tictactoe_game._symmetry import symmetries

__all__ = [
    "BOARD_SIZES",
    "EMPTY",
    "FULL_STRENGTH",
    "MAX_BOARD_TEXT",
    "MAX_LAST_MOVES",
    "BoardSizeError",
    "CellValueError",
    "ForbiddenMoveError",
    "GameConfig",
    "GameOverError",
    "IllegalMoveError",
    "InputError",
    "LastMovesNeededError",
    "LimitExceededError",
    "ModelMismatchError",
    "O",
    "Player",
    "Position",
    "Rule",
    "Status",
    "Tally",
    "UnreachablePositionError",
    "X",
    "board_size_of",
    "config_for",
    "format_board",
    "parse_board",
    "pick_move",
    "pick_move_lazily",
    "play_game",
    "player_name",
    "random_source",
    "rank_moves",
    "read_cells",
    "scores_at_a_glance",
    "softmax",
    "symmetries",
]

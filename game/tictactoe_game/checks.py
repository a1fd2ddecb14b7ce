"""The rules' checks, for code that must refuse input before it starts work on it.

Each raises the `InputError` that the rules themselves would.
"""

from tictactoe_game._cancelling import CancelCheck, never_cancel
from tictactoe_game._errors import quote
from tictactoe_game._last_moves import require_last_moves
from tictactoe_game._levels import check_level
from tictactoe_game._position import check_cells, check_player, position_in, require_game
from tictactoe_game._sampling import check_temperature

__all__ = [
    "CancelCheck",
    "check_cells",
    "check_level",
    "check_player",
    "check_temperature",
    "never_cancel",
    "position_in",
    "quote",
    "require_game",
    "require_last_moves",
]

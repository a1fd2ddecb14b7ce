"""One exception for each kind of bad input."""

from typing import ClassVar

_LONGEST_QUOTE = 40


def quote(value: object) -> str:
    """Quote a caller's value for a message: on one line, and cut short."""
    text = repr(value[: _LONGEST_QUOTE + 1] if isinstance(value, str) else value)
    return text if len(text) <= _LONGEST_QUOTE else text[:_LONGEST_QUOTE] + "..."


class InputError(ValueError):
    """Input that cannot be used. `reason` is its stable name in the service's contract."""

    reason: ClassVar[str] = "FIELD_INVALID"


class BoardSizeError(InputError):
    """The cells do not make a square from 3x3 to 20x20."""

    reason = "BOARD_SIZE_INVALID"


class CellValueError(InputError):
    """A cell is not X, O or empty."""

    reason = "CELL_VALUE_INVALID"


class UnreachablePositionError(InputError):
    """No sequence of legal moves leads to the board."""

    reason = "POSITION_UNREACHABLE"


class GameOverError(InputError):
    """A move is asked of a finished game."""

    reason = "GAME_OVER"


class IllegalMoveError(InputError):
    """The cell is taken, or off the board."""

    reason = "MOVE_ILLEGAL"


class ForbiddenMoveError(IllegalMoveError):
    """Renju does not let black play the cell."""

    reason = "MOVE_FORBIDDEN"


class ModelMismatchError(InputError):
    """The board belongs to another game than the model plays."""

    reason = "MODEL_MISMATCH"


class LastMovesNeededError(InputError):
    """The model looks at more of the latest moves than came with the board."""

    reason = "LAST_MOVES_NEEDED"


class LimitExceededError(InputError):
    """The input is past a stated limit."""

    reason = "LIMIT_EXCEEDED"

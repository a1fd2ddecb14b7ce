"""Games to search, and answers to compare."""

from functools import reduce

from tictactoe_game import GameConfig, Position

_GOMOKU = GameConfig(15, 5)

GOMOKU_GAME = [_GOMOKU.parse_square(name) for name in ("h8", "h7", "i9", "i7", "j10", "l3", "g7")]
"""Its sixth move ignores an open three, and loses."""


def gomoku_after(squares):
    moves = map(_GOMOKU.parse_square, squares.split())
    return reduce(Position.play, moves, Position.empty(_GOMOKU))


def untimed(answer):
    """Clear the one field in which two runs of a repeatable search differ."""
    answer.effort.ClearField("time_ms")
    return answer

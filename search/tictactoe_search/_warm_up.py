"""Compiling ahead of the first real request."""

from tictactoe_game import GameConfig, Position
from tictactoe_search._analysis import analyze, choose_move
from tictactoe_search._census import count_games
from tictactoe_search._limits import Limits


def warm_up() -> None:
    """Compile, or load from numba's cache, all that analysis, play and the census use."""
    small = Position.empty(GameConfig(3))
    analyze(small)
    count_games(small)
    analyze(Position.empty(GameConfig(5, 3)), Limits(max_depth=3))
    choose_move(
        Position.empty(GameConfig(9, 5)).play(0),
        Limits(max_nodes=2),
        network=lambda boards: (boards, None),
    )

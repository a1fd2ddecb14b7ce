"""Compiling ahead of the first real request."""

import numpy as np

from tictactoe_game import GameConfig, Position
from tictactoe_search._analysis import analyze, choose_move
from tictactoe_search._census import count_games
from tictactoe_search._limits import Limits
from tictactoe_search._patterns import SHAPES


def warm_up() -> None:
    """Compile, or load from numba's cache, all that analysis, play and the census use."""
    small = Position.empty(GameConfig(3))
    analyze(small)
    count_games(small)
    analyze(Position.empty(GameConfig(5, 3)), Limits(max_depth=3))
    large, few = Position.empty(GameConfig(9, 5)).play(0), Limits(max_nodes=2)
    choose_move(large, few, network=lambda boards: (boards, None))
    choose_move(large, few, patterns={name: np.zeros(shape) for name, shape in SHAPES.items()})

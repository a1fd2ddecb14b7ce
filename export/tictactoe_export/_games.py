"""Positions from played games, to check a model on."""

from functools import lru_cache

import numpy as np

from tictactoe_export._planes import Array
from tictactoe_game import GameConfig
from tictactoe_runtime.history import Positions
from tictactoe_runtime.rules import cell_lines, is_unfinished, legal_moves, winning_moves

_GAMES, _PROBES = 256, 2048
_MOST_PURPOSE = 6  # at 0 a game is random
_WORTH_OF_A_MARK = 3.0


def probes(config: GameConfig) -> Positions:
    """What an export is compared with its original on."""
    if config.board_size == 3:
        from tictactoe_policy.evaluation import all_positions_with_history  # and with it, numba

        return all_positions_with_history(config)
    return played_positions(config)[:_PROBES]


@lru_cache(maxsize=1)
def played_positions(config: GameConfig) -> Positions:
    """Shuffled, from games whose players build lines but often overlook a win or a threat."""
    random = np.random.default_rng(0)
    games, purpose = Positions.empty(config, _GAMES), np.linspace(0, _MOST_PURPOSE, _GAMES)
    seen = []
    while len(games):
        seen.append(games)
        views = games.views
        defends, overlooks = random.random((2, len(games), 1)) < 0.5
        worth = _worth(config, views) + defends * _worth(config, -views)
        liking = purpose[:, None] * np.log1p(worth) + random.gumbel(size=views.shape)
        liking[overlooks & winning_moves(config, views)] = -1e9
        games = games.play(np.where(legal_moves(config, views), liking, -np.inf).argmax(axis=1))
        goes_on = is_unfinished(config, games.views)
        games, purpose = games[goes_on], purpose[goes_on]
    positions = Positions.joined(seen)
    return positions[random.permutation(len(positions))]


def _worth(config: GameConfig, views: Array) -> Array:
    """Of each cell to the mover, by the open lines through it."""
    lines = cell_lines(config)
    worth: Array = (_WORTH_OF_A_MARK ** ((views == 1) @ lines) * ((views == -1) @ lines == 0)) @ (
        lines.T
    )
    return worth

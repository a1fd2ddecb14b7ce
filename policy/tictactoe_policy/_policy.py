"""A network together with the rules of its game."""

import math
import os
from collections.abc import Iterable
from typing import Self

import numpy as np

from tictactoe_game import GameConfig, Position, pick_move
from tictactoe_game.checks import position_in
from tictactoe_policy._checkpoint import read_checkpoint, write_checkpoint
from tictactoe_policy._game import TicTacToeGame
from tictactoe_policy._networks import DENSE, new_network


class TicTacToePolicy:
    """Chooses legal moves. A bad or finished board is a `ValueError`."""

    FORMAT_VERSION = 1
    """The checkpoint format of the default architecture."""

    def __init__(
        self, config: GameConfig, hidden_size: int = 16, *, architecture: str = DENSE
    ) -> None:
        self.config = config
        self.hidden_size = hidden_size
        self.game = TicTacToeGame(config)
        self.network = new_network(architecture, config, hidden_size)

    @property
    def board_size(self) -> int:
        return self.config.board_size

    @property
    def win_length(self) -> int:
        return self.config.win_length

    @property
    def parameter_count(self) -> int:
        return self.network.parameter_count

    @property
    def architecture(self) -> str:
        return self.network.architecture

    def choose_move(self, board: Iterable[int] | Position) -> int:
        """Return the best-scored empty cell. Ties go to the lowest."""
        position = position_in(self.config, board)
        return pick_move(position, self.move_scores(position))

    def move_scores(self, board: Iterable[int] | Position) -> list[float]:
        """Return a logit for each cell, and -inf where it is occupied."""
        position = position_in(self.config, board)
        position.require_in_progress()
        view = np.array([position.movers_view])
        scores: list[float] = np.where(view, -math.inf, self.network.score(view))[0].tolist()
        return scores

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a checkpoint. An earlier file stays whole until the new one is."""
        write_checkpoint(path, self.config, self.hidden_size, self.network)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Read a checkpoint of any format, without running code from it."""
        config, hidden_size, network = read_checkpoint(path)
        policy = cls(config, hidden_size)
        policy.network = network
        return policy

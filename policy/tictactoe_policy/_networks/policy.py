"""A network together with the rules of its game."""

import copy
import math
import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, Self

import numpy as np
import torch
from torch import Tensor, nn

from tictactoe_game import GameConfig, InputError, Position, pick_move
from tictactoe_game.checks import position_in
from tictactoe_policy._boards import Array, is_large
from tictactoe_policy._game import TicTacToeGame
from tictactoe_policy._networks.architectures import DENSE, PATTERNS, new_network
from tictactoe_policy._networks.base import ValuedNetwork, in_parts
from tictactoe_policy._networks.checkpoint import checkpoint_of, read_checkpoint, write_tensors
from tictactoe_policy._networks.lines.graph import ConvolutionalLines
from tictactoe_policy._networks.lines.network import LineNetwork
from tictactoe_policy._networks.patterns.network import PatternNetwork
from tictactoe_runtime.patterns import Patterns

if TYPE_CHECKING:
    from onnx import ModelProto


class _WithValue(nn.Module):
    def __init__(self, network: LineNetwork) -> None:
        super().__init__()
        self.network = network

    def forward(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        return self.network.scores_and_value(inputs)


class TicTacToePolicy:
    """Chooses legal moves. A bad or finished board is a `ValueError`."""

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

    @property
    def has_value(self) -> bool:
        return isinstance(self.network, ValuedNetwork)

    @property
    def patterns(self) -> Patterns | None:
        """The weights that an `Engine` searches with, if it has any."""
        return self.network.patterns()

    def choose_move(self, board: Iterable[int] | Position) -> int:
        """Return the best-scored legal move. Ties go to the lowest."""
        position = position_in(self.config, board)
        return pick_move(position, self.move_scores(position))

    def move_scores(self, board: Iterable[int] | Position) -> list[float]:
        """Return a logit for each cell, and -inf where it is occupied or forbidden."""
        position = position_in(self.config, board)
        position.require_in_progress()
        scores, legal = self._predict_for(position)[0][0].tolist(), set(position.legal_moves)
        return [score if cell in legal else -math.inf for cell, score in enumerate(scores)]

    def value(self, board: Iterable[int] | Position) -> float:
        """Return the mover's expected result, from -1 (a loss) to 1 (a win)."""
        position = position_in(self.config, board)
        position.require_in_progress()
        if (values := self._predict_for(position)[1]) is None:
            raise InputError(f"A {self.architecture} network has no value.")
        return float(values[0])

    def predict(self, views: Array, *, is_first: bool | None = None) -> tuple[Array, Array | None]:
        """Return the bare logits and any values, for unchecked boards in the mover's view.

        `is_first` says whether the mover began the game. If it is not given, the counts do.
        """
        if not isinstance(self.network, ValuedNetwork):
            return self.network.score(views), None
        with torch.no_grad():
            parts = [self.network.scores_and_value(part, is_first) for part in in_parts(views)]
        scores, values = (torch.cat(each).numpy() for each in zip(*parts, strict=True))
        return scores, values

    def as_reference(self) -> Self:
        """To check an export by. In float32, torch's sums of patterns stray more than a file's."""
        reference = copy.copy(self)
        if isinstance(self.network, PatternNetwork):
            reference.network = self.network.in_double()
        return reference

    def largest_sums(self, views: Array) -> Array:
        """How large each board's sums get in a pattern network, whose logits do not show that."""
        if not isinstance(self.network, PatternNetwork):
            return np.zeros(len(views))
        return torch.cat([self.network.largest_sums(part) for part in in_parts(views)]).numpy()

    def _predict_for(self, position: Position) -> tuple[Array, Array | None]:
        is_first = position.player == position.first_player
        return self.predict(np.array([position.movers_view]), is_first=is_first)

    def on_board(self, board_size: int) -> Self:
        """The same weights for a board of another size. A dense network's fit only its own."""
        if self.architecture == DENSE and board_size != self.board_size:
            raise InputError(f"A {DENSE} network for {self.config.name} fits no other board.")
        config = GameConfig(board_size, self.win_length, self.config.rule)
        policy = type(self)(config, self.hidden_size)
        policy.network = self.network.of_its_kind(config, self.hidden_size)
        policy.network.start_from(self.network)
        if isinstance(self.network, LineNetwork) and isinstance(policy.network, LineNetwork):
            policy.network.puts_threats_first = self.network.puts_threats_first
        return policy

    def for_export(self) -> "nn.Module | ModelProto":
        """A copy of the network, in the form that onnxruntime runs fastest, with any value."""
        if isinstance(self.network, PatternNetwork):
            from tictactoe_policy._networks.patterns.graph import graph_of  # onnx imports slowly

            return graph_of(self.network)
        network = copy.deepcopy(self.network)
        if not isinstance(network, LineNetwork):
            return network
        return (
            ConvolutionalLines(network, self.config)
            if is_large(self.config)
            else _WithValue(network)
        )

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a checkpoint. An earlier file stays whole until the new one is."""
        write_tensors(path, checkpoint_of(self.config, self.hidden_size, self.network))

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Read a checkpoint of any format, without running code from it."""
        config, hidden_size, network = read_checkpoint(path)
        policy = cls(config, hidden_size)
        policy.network = network
        return policy

    @classmethod
    def _of_patterns(cls, config: GameConfig, patterns: Patterns) -> Self:
        policy = cls(config, patterns["gates"].shape[1], architecture=PATTERNS)
        assert isinstance(policy.network, PatternNetwork)
        policy.network.set_patterns(patterns)
        return policy

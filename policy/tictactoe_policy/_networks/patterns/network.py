"""The pattern network, in the form that learns. docs/formats.md says what it computes."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn

from tictactoe_game import GameConfig, InputError
from tictactoe_policy._networks.base import ValuedNetwork, check_hidden_size, constant
from tictactoe_policy._networks.patterns.stars import RINGS, StarSum
from tictactoe_policy._networks.patterns.table import LONGEST_WIN, STEPS, PatternTable
from tictactoe_runtime.patterns import POOLING, UNIT, WIDTH, Patterns, patterns_of

# Whatever it has learnt, a win comes first, and then a block.
MOST_LOGIT, URGENT = 24.0, 50.0

FILE_SCALE = UNIT / STEPS
"""A file's features are this many times smaller, so what reads them is as much larger."""

_MAX_HEAD_WIDTH = 256
_ROUNDS = 2
_CENTRE_PULL = 0.002


class PatternNetwork(ValuedNetwork):
    """The engine searches with its trunk: a table of patterns, pooled into a value and priors.

    Alone it has no search to see how threats combine. So its scores also pass through a head,
    in which each cell hears from those on its rays. It is symmetric by construction.
    """

    architecture, usual_hidden_size = "patterns", 16

    def __init__(self, config: GameConfig, hidden_size: int) -> None:
        super().__init__()
        check_hidden_size(hidden_size, _MAX_HEAD_WIDTH)
        if config.win_length > LONGEST_WIN:
            raise InputError(
                f"A pattern network sees rows of up to {LONGEST_WIN}, not {config.win_length}; "
                "use the lines architecture."
            )
        self.config = config
        self.table = PatternTable(config)
        self.hidden, self.hidden_bias = _weights(0.2, WIDTH, WIDTH), _weights(0.1, WIDTH)
        self.policy, self.policy_bias = _weights(0.02, WIDTH, WIDTH), _weights(0.1, WIDTH)
        self.value = _weights(0.1, WIDTH)
        self.head = _Head(config.board_size, hidden_size)
        self.centre_prior = constant(_centre_prior(config.board_size))

    def forward(self, inputs: Tensor) -> Tensor:
        return self.scores_and_value(inputs)[0]

    def scores_and_value(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        return self.scores_value_and_priors(inputs)[:2]

    def scores_value_and_priors(self, inputs: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Also return the logits by which the engine orders its moves."""
        features, urgencies = self.table(inputs)
        hidden = (POOLING * features.sum(dim=0) @ self.hidden + self.hidden_bias).relu()
        priors = (features * (hidden @ self.policy + self.policy_bias)).sum(dim=2)
        learnt = (priors + self.head(features, hidden)).clamp(-MOST_LOGIT, MOST_LOGIT)
        has_begun = -inputs.amin(dim=1)  # the first move is left to the prior
        scores = (has_begun * learnt + URGENT * urgencies).T + self.centre_prior
        return scores, (hidden @ self.value).tanh(), priors.T

    @torch.no_grad()
    def patterns(self) -> Patterns:
        """The trunk, for the engine."""
        weights = {
            "table": (self.table.weights() * STEPS).short(),
            "hidden": self.hidden * FILE_SCALE,
            "hidden_bias": self.hidden_bias.clone(),
            "policy": self.policy * FILE_SCALE,
            "policy_bias": self.policy_bias * FILE_SCALE,
            "value": self.value.clone(),
        }
        return patterns_of({name: part.numpy() for name, part in weights.items()}, self.config.rule)

    @torch.no_grad()
    def start_from_trunk(self, patterns: Patterns) -> None:
        self.table.set_weights(torch.tensor(patterns["table"]) / UNIT)
        for name, weights in self.named_parameters(recurse=False):
            weights.copy_(torch.tensor(patterns[name]))

    def start_from(self, weights: Mapping[str, Tensor]) -> None:
        """Take the weights of any game's network. Renju's has a table for each colour."""
        tables = {
            name: weights[name].mean(dim=0).expand_as(own)
            for name, own in self.table.named_parameters(prefix="table")
            if name in weights and len(weights[name]) != len(own)
        }
        self.load_state_dict({**weights, **tables})


class _Head(nn.Module):
    """Its matrices are `[output, input]`, and its features `[channel, cell, batch]`."""

    def __init__(self, size: int, width: int) -> None:
        super().__init__()
        self._star_sum = StarSum(size, width)
        self.from_cell, self.from_board = _weights(0.1, width, WIDTH), _weights(0.02, width, WIDTH)
        self.bias = _weights(0.01, width, 1)
        self.rings = _weights(0.15, _ROUNDS, width, RINGS)
        self.from_star = _weights(width**-0.5, _ROUNDS, width, width)
        self.from_self = nn.Parameter(torch.eye(width).repeat(_ROUNDS, 1, 1))
        self.round_biases = _weights(0.01, _ROUNDS, width, 1)
        self.output = _weights(0.02, 1, width)

    def forward(self, features: Tensor, hidden: Tensor) -> Tensor:
        shape = -1, *features.shape[:2]
        board = self.from_board @ hidden.T + self.bias
        cells = ((self.from_cell @ features.flatten(0, 1).T).view(shape) + board[:, None]).relu_()
        for each in range(_ROUNDS):
            heard = self._star_sum(cells, self.rings[each]).flatten(1)
            kept = torch.addmm(self.round_biases[each], self.from_self[each], cells.flatten(1))
            cells = kept.addmm_(self.from_star[each], heard).relu_().view(shape)
        return (self.output @ cells.flatten(1)).view(shape[1:])


def _weights(deviation: float, *shape: int) -> nn.Parameter:
    return nn.Parameter(deviation * torch.randn(shape))


def _centre_prior(size: int) -> Tensor:
    """Far from the marks and the edges all cells look alike, as on an empty board."""
    offsets = torch.arange(size) - (size - 1) / 2
    return -_CENTRE_PULL * torch.hypot(offsets[:, None], offsets).flatten()

"""The pattern network, in the form that learns. docs/formats.md says what it computes."""

import copy
from typing import ClassVar, NamedTuple, Self

import torch
from numpy.typing import ArrayLike
from torch import Tensor, nn

from tictactoe_game import GameConfig, InputError
from tictactoe_policy._networks.base import (
    Network,
    ValuedNetwork,
    check_hidden_size,
    constant,
    drawn,
)
from tictactoe_policy._networks.patterns.axes import LONGEST_WIN, axes_of
from tictactoe_policy._networks.patterns.cells import Cells
from tictactoe_policy._networks.patterns.mixer import Mixer
from tictactoe_policy._networks.patterns.table import STEPS, FeatureTable, PatternTable
from tictactoe_runtime.patterns import (
    MOST_CHANNELS,
    POOLING,
    UNIT,
    WIDTH,
    Patterns,
    patterns_of,
)

# Whatever it has learnt, a win comes first, and then a block.
MOST_LOGIT, URGENT = 24.0, 50.0

FILE_SCALE = UNIT / STEPS
"""A file's features are this many times smaller, so what reads them is as much larger."""

_FILE_SCALES = dict.fromkeys(
    ("hidden", "policy", "policy_bias", "from_cell", "from_lines"), FILE_SCALE
)
_CENTRE_PULL = 0.002


class Estimate(NamedTuple):
    logits: Tensor  # [batch, cell]
    values: Tensor


class PatternNetwork(ValuedNetwork):
    """Its trunk is a table of patterns, pooled into a value and priors.

    Its head corrects both, by what each cell hears from the others on its lines. It is symmetric
    by construction, and its weights fit any board.
    """

    architecture, usual_hidden_size = "patterns", 16
    trunk_share: ClassVar[float] = 0.1  # of the loss
    looks_only_near: ClassVar[bool] = True

    def __init__(self, config: GameConfig, hidden_size: int) -> None:
        super().__init__()
        check_hidden_size(hidden_size, MOST_CHANNELS)
        if config.win_length > LONGEST_WIN:
            raise InputError(
                f"A pattern network sees rows of up to {LONGEST_WIN}, not {config.win_length}; "
                "use the lines architecture."
            )
        self.config, self.channels = config, hidden_size
        self.table = FeatureTable(config)
        self.hidden, self.hidden_bias = drawn(0.2, WIDTH, WIDTH), drawn(0.1, WIDTH)
        self.policy, self.policy_bias = drawn(0.02, WIDTH, WIDTH), drawn(0.1, WIDTH)
        self.value = drawn(0.1, WIDTH)
        self.head = self._new_head(hidden_size)
        self.centre_prior = constant(_centre_prior(config.board_size))
        self._urgencies = constant(axes_of(config).urgencies, torch.float32)

    def forward(self, inputs: Tensor) -> Tensor:
        return self.scores_and_value(inputs)[0]

    def scores_and_value(
        self, inputs: Tensor, is_first: ArrayLike | None = None
    ) -> tuple[Tensor, Tensor]:
        cells = Cells(self.config, inputs, is_first, self.looks_only_near)
        (logits, values), _ = self._estimates(cells)
        has_begun = inputs.abs().amax(dim=1, keepdim=True)  # the first move is left to the prior
        urgencies = cells.on_boards(self._urgencies[cells.patterns].amax(dim=0), 0)
        learnt = has_begun * logits.clamp(-MOST_LOGIT, MOST_LOGIT)
        return learnt + URGENT * urgencies + self.centre_prior, values

    def estimates(
        self, inputs: Tensor, is_first: ArrayLike | None = None
    ) -> tuple[Estimate, Estimate]:
        """Those of the whole network, and of its trunk alone."""
        return self._estimates(Cells(self.config, inputs, is_first, self.looks_only_near))

    @torch.no_grad()
    def largest_sums(self, inputs: Tensor) -> Tensor:
        """Each board's largest logit, if no terms cancelled. Rounding errors grow with that."""
        cells = Cells(self.config, inputs, None, self.looks_only_near)
        terms = torch.cat([terms for terms, _ in self._trunk_and_head(cells)], dim=1)
        return cells.on_boards(terms.abs().sum(dim=1), 0).amax(dim=1)

    @torch.no_grad()
    def in_double(self) -> Self:
        """A copy in float64. Its tables are set afresh, or a tie could round the other way."""
        precise = copy.deepcopy(self).double()
        for (_, table), (_, own) in zip(precise._tables(), self._tables(), strict=True):
            table.set_steps(STEPS * own.weights().double().numpy())
        return precise

    @torch.no_grad()
    def patterns(self) -> Patterns:
        """The weights that the engine searches with."""
        weights = {name: each * _FILE_SCALES.get(name, 1) for name, each in self._layers()}
        weights |= {name: (each.weights() * STEPS).short() for name, each in self._tables()}
        arrays = {name: part.cpu().numpy() for name, part in weights.items()}
        return patterns_of(arrays, self.config.rule)

    @torch.no_grad()
    def set_patterns(self, patterns: Patterns) -> None:
        """The reverse of `patterns`. To a trunk alone, its own head adds nothing yet."""
        for name, table in self._tables():
            if name in patterns:
                table.set_steps(patterns[name])
        for name, weights in self._layers():
            if name in patterns:
                weights.copy_(torch.tensor(patterns[name]) / _FILE_SCALES.get(name, 1))
            elif name.startswith("head_"):
                weights.zero_()

    @torch.no_grad()
    def start_from(self, source: Network) -> None:
        """From a network of another kind it takes the trunk."""
        if type(source) is not type(self) and (trunk := source.patterns()):
            self.set_patterns(trunk)
            return
        theirs = source.state_dict()
        for name, own in self.named_parameters():  # renju has each table once for each colour
            if own.dim() == 4 and name in theirs and len(theirs[name]) != len(own):
                theirs[name] = theirs[name].mean(dim=0).expand_as(own)
        self.load_state_dict(theirs)

    def _new_head(self, width: int) -> nn.Module:
        return Mixer(self.config, width)

    def _tables(self) -> list[tuple[str, PatternTable]]:
        gates = [("gates", self.head.gates)] if isinstance(self.head, Mixer) else []
        return [("table", self.table), *gates]

    def _layers(self) -> list[tuple[str, nn.Parameter]]:
        """The rest of what the engine uses."""
        modules = [self, self.head] if isinstance(self.head, Mixer) else [self]
        return [each for module in modules for each in module.named_parameters(recurse=False)]

    def _estimates(self, cells: Cells) -> tuple[Estimate, Estimate]:
        (prior_terms, values), (head_terms, to_values) = self._trunk_and_head(cells)
        priors = prior_terms.sum(dim=1)
        logits = priors + head_terms.sum(dim=1)
        return (
            Estimate(cells.on_boards(logits, -MOST_LOGIT), (values + to_values).tanh()),
            Estimate(cells.on_boards(priors, -MOST_LOGIT), values.tanh()),
        )

    def _trunk_and_head(self, cells: Cells) -> tuple[tuple[Tensor, Tensor], tuple[Tensor, Tensor]]:
        """What each gives: terms of the cells' logits, and a part of the boards' values."""
        features = cells.look_up_sums(self.table()).relu_()
        pooled = POOLING * cells.board_sums(features)
        hidden = torch.addmm(self.hidden_bias, pooled, self.hidden).relu()
        weights = torch.addmm(self.policy_bias, hidden, self.policy)
        trunk = features * cells.spread(weights), hidden @ self.value
        return trunk, self.head(cells, features, hidden)


def _centre_prior(size: int) -> Tensor:
    """Far from the marks and the edges all cells look alike, as on an empty board."""
    offsets = torch.arange(size) - (size - 1) / 2
    return -_CENTRE_PULL * torch.hypot(offsets[:, None], offsets).flatten()

"""The line network, which passes messages between a game's winning lines and its cells."""

from typing import cast

import torch
from numpy.typing import ArrayLike
from torch import Tensor, nn

from tictactoe_game import GameConfig, Rule
from tictactoe_policy._networks.base import ValuedNetwork, check_hidden_size, constant
from tictactoe_policy._networks.lines.links import LinkSum

_MAX_WIDTH = 512
_MOST_MISSING = 8
_LAYER_COUNT = 4
_TAKEN_PENALTY = 1e4

# So that sums over a line's cells, and over a cell's lines, stay near 1 in any game.
GATHER_SCALE, SCATTER_SCALE = 1 / 2, 1 / 4
VALUE_SCALE = 8


class LineNetwork(ValuedNetwork):
    """Embeds what each winning line lacks, then passes messages between lines and cells.

    It is symmetric by construction, and its weights fit any game, so one game can start from
    another's. If it `puts_threats_first`, then whatever it has learnt, a win comes first and then
    a block. It cannot tell an overline, so that is only for freestyle.
    """

    architecture, usual_hidden_size = "lines", 32

    def __init__(self, config: GameConfig, hidden_size: int) -> None:
        super().__init__()
        check_hidden_size(hidden_size, _MAX_WIDTH)
        self._win_length = config.win_length
        self.puts_threats_first = config.rule is Rule.FREESTYLE
        self.over_cells, self.over_lines = LinkSum(config), LinkSum(config, to_cells=True)
        self.gather = LinkSum(config, GATHER_SCALE)
        self.scatter = LinkSum(config, SCATTER_SCALE, to_cells=True)
        self.line_states = constant(_line_states(config.win_length))
        self.embedding = nn.Parameter(torch.randn(2 * _MOST_MISSING, hidden_size))
        # A learnt path from each line straight to its cells' scores. On a crowded board, the
        # rounds alone now and then drown out a plain win or block.
        self.line_worth = nn.Parameter(torch.zeros(2 * _MOST_MISSING, 1))
        self.rounds = nn.ModuleList(_Round(hidden_size) for _ in range(_LAYER_COUNT))
        self.policy_head = nn.Linear(hidden_size, 1)
        self.value_head = nn.Linear(hidden_size, 1)
        for weight in (*self.policy_head.parameters(), *self.value_head.parameters()):
            nn.init.normal_(weight, std=0.01)

    def forward(self, inputs: Tensor) -> Tensor:
        return self._with_threats_first(inputs, self.scores_and_features(inputs)[0])

    def scores_and_value(
        self, inputs: Tensor, is_first: ArrayLike | None = None
    ) -> tuple[Tensor, Tensor]:
        scores, move_values = self.scores_and_move_values(inputs)
        return self._with_threats_first(inputs, scores), state_value(inputs, scores, move_values)

    def scores_and_move_values(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        """The scores as they are learnt, and each move's expected result, from -1 to 1."""
        scores, cells = self.scores_and_features(inputs)
        with torch.autocast("cpu", enabled=False):
            return scores, self.move_values(cells).T.contiguous()

    def message_rounds(self) -> "list[_Round]":
        return cast("list[_Round]", list(self.rounds))

    def move_values(self, features: Tensor) -> Tensor:
        values: Tensor = self.value_head(features).squeeze(-1)
        return (values / VALUE_SCALE).tanh()

    def scores_and_features(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        own, other, states = self._marks_and_states(inputs)
        with torch.autocast("cpu", enabled=False):
            worth = nn.functional.embedding(states, self.line_states @ self.line_worth)
        lines = nn.functional.embedding(states, self.line_states @ self.embedding)
        empty = (1 - own - other).to(lines.dtype)

        cells = self.scatter(lines).relu() * empty
        for message_round in self.message_rounds():
            lines, cells = message_round(lines, cells, empty, self.gather, self.scatter)

        with torch.autocast("cpu", enabled=False):
            cells = cells.float()
            scores = self.policy_head(cells) + self.over_lines(worth)
        return scores.squeeze(2).T.contiguous(), cells

    def _marks_and_states(self, inputs: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        marks = inputs.T.contiguous().unsqueeze(2)
        own, other = marks.relu(), (-marks).relu()
        with torch.autocast("cpu", enabled=False):
            states = self.over_cells(own * (self._win_length + 1) + other).squeeze(2).long()
        return own, other, states

    def _with_threats_first(self, inputs: Tensor, scores: Tensor) -> Tensor:
        if not self.puts_threats_first:
            return scores
        lacking_one = self.line_states[:, ::_MOST_MISSING].sign()
        lines = nn.functional.embedding(self._marks_and_states(inputs)[2], lacking_one)
        return threats_first(scores, self.over_lines(lines).permute(1, 2, 0))


class _Round(nn.Module):
    """Cells tell their lines, lines tell their cells, and every cell hears of the best cell."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.to_lines = nn.Linear(width, width, bias=False)
        self.from_lines = nn.Linear(width, width, bias=False)
        self.from_board = nn.Linear(width, width)
        self.update = nn.Linear(width, width, bias=False)
        nn.init.normal_(self.update.weight, std=0.3 / width**0.5)

    def forward(
        self, lines: Tensor, cells: Tensor, empty: Tensor, gather: LinkSum, scatter: LinkSum
    ) -> tuple[Tensor, Tensor]:
        lines = (gather(self.to_lines(cells)) + lines).relu_()
        heard = self.from_lines(scatter(lines))
        heard = heard + self.from_board(cells.amax(dim=0))
        return lines, cells + self.update((cells + heard).relu_()) * empty


def threats_first(scores: Tensor, lines: Tensor) -> Tensor:
    """`lines[batch, side, cell]` counts those that lack one mark: the mover's, and the other's."""
    urgency = (lines.clamp(max=1) * torch.tensor([[2.0], [1.0]], device=lines.device)).sum(dim=1)
    spread = scores.amax(dim=1, keepdim=True) - scores.amin(dim=1, keepdim=True)
    return scores + urgency * (spread + 1)


def state_value(inputs: Tensor, scores: Tensor, move_values: Tensor) -> Tensor:
    """The mover's expected result: its moves' values, weighed by their chances."""
    chances = (scores - _TAKEN_PENALTY * inputs.abs()).softmax(dim=1)
    return (chances * move_values).sum(dim=1)


def _line_states(win_length: int) -> Tensor:
    """`[pair of counts, feature]`: for each side that can still fill a line, how much it lacks."""
    states = torch.zeros(win_length + 1, win_length + 1, 2 * _MOST_MISSING)
    for marks in range(win_length):
        missing = win_length - marks
        feature = min(missing, _MOST_MISSING) - 1  # beyond that, only its strength differs
        states[marks, 0, feature] = 0.5 ** (missing / 2 - 1)
        states[0, marks, _MOST_MISSING + feature] = 0.5 ** (missing / 2 - 1)
    return states.flatten(0, 1)

"""A pattern network's head, in which threats combine.

A cell hears from the others along each of its axes, as far as its own pattern there lets it: an
open two cares what a third mark would lead to, and a dead line does not.
"""

import torch
from torch import Tensor, nn

from tictactoe_game import GameConfig
from tictactoe_policy._networks.base import drawn
from tictactoe_policy._networks.patterns.cells import Cells
from tictactoe_policy._networks.patterns.table import PatternTable
from tictactoe_runtime.patterns import POOLING, WIDTH


class Mixer(nn.Module):
    def __init__(self, config: GameConfig, channels: int) -> None:
        super().__init__()
        self.gates = PatternTable(config, channels)
        self.from_cell, self.from_board = drawn(0.1, WIDTH, channels), drawn(0.02, WIDTH, channels)
        self.message_bias = drawn(0.01, channels)
        self.from_self = nn.Parameter(torch.eye(channels))
        self.from_lines = drawn(channels**-0.5, channels, channels)
        self.mixed_bias = drawn(0.01, channels)
        self.from_mixed, self.from_hidden = drawn(0.1, channels, WIDTH), drawn(0.1, WIDTH, WIDTH)
        self.summary_bias, self.head_value = drawn(0.1, WIDTH), drawn(0.1, WIDTH)
        self.head_policy, self.head_policy_bias = (
            drawn(0.02, WIDTH, channels),
            drawn(0.05, channels),
        )

    def forward(self, cells: Cells, features: Tensor, hidden: Tensor) -> tuple[Tensor, Tensor]:
        """The terms that it adds to each cell's logit, and what it adds to each board's value."""
        of_board = cells.spread(torch.addmm(self.message_bias, hidden, self.from_board))
        messages = torch.addmm(of_board, features, self.from_cell).relu_()
        heard = cells.gated_line_sums(messages, cells.look_up(self.gates()))
        mixed = torch.addmm(self.mixed_bias, messages, self.from_self)
        mixed = mixed.addmm_(heard, self.from_lines).relu_()
        pooled = POOLING * cells.board_sums(mixed)
        summary = (pooled @ self.from_mixed + hidden @ self.from_hidden + self.summary_bias).relu()
        weights = torch.addmm(self.head_policy_bias, summary, self.head_policy)
        return mixed * cells.spread(weights), summary @ self.head_value

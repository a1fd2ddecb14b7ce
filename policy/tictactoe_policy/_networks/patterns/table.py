"""Weights that a pattern network looks up by the pattern of an axis."""

import numpy as np
import torch
from torch import Tensor, nn

from tictactoe_game import GameConfig
from tictactoe_policy._boards import Array
from tictactoe_policy._networks.base import constant
from tictactoe_policy._networks.patterns.axes import LONGEST_WIN, axes_of
from tictactoe_runtime.patterns import WIDTH
from tictactoe_runtime.rays import PAIRS, STRETCHES

STEPS = 256
"""A weight is a whole number of such parts, and at most `_MOST_STEPS`, as the engine needs."""

_MOST_STEPS = 2047


class PatternTable(nn.Module):
    """A row is worth what its open lines are, plus a correction of its own.

    So a row that training seldom meets still has sensible weights.
    """

    _by_lines_scale, _offset = 0.3, 0.05

    def __init__(self, config: GameConfig, width: int) -> None:
        super().__init__()
        axes = axes_of(config)
        colours = len(axes.patterns)
        self._rows, self._open_lines = constant(axes.rows), constant(axes.open_lines)
        self.by_lines = nn.Parameter(0.2 * torch.randn(colours, 2, LONGEST_WIN, width))
        self.corrections = nn.Parameter(0.01 * torch.randn(colours, 2, len(PAIRS), width))

    def forward(self) -> Tensor:
        """`[pattern, feature]`: the mover's row plus the other side's."""
        rows = self.weights().index_select(0, self._rows.flatten())
        return rows.view(*self._rows.shape, -1).sum(dim=1)

    def weights(self) -> Tensor:
        """The rows as a file keeps them. Gradients pass straight through the rounding."""
        steps = (self._unrounded().flatten(0, 2) * STEPS).clamp(-_MOST_STEPS, _MOST_STEPS)
        return (steps.detach().round() + (steps - steps.detach())) / STEPS

    @torch.no_grad()
    def set_steps(self, steps: Array) -> None:
        """From a file's rows. The open lines get the credit for as much as they can explain."""
        shape = self.corrections.shape
        rows = torch.tensor(np.resize(steps, shape)) / STEPS - self._offset
        open_lines = self._by_lines_scale * self._open_lines
        self.by_lines.copy_(open_lines.pinverse() @ rows)
        self.corrections.copy_(rows - open_lines @ self.by_lines)

    def _unrounded(self) -> Tensor:
        by_lines = self._by_lines_scale * self._open_lines @ self.by_lines
        return by_lines + self.corrections + self._offset


class FeatureTable(PatternTable):
    """A row without marks is never positive, so far from the marks a cell has no features."""

    _by_lines_scale, _offset = 1.0, -0.1

    def __init__(self, config: GameConfig) -> None:
        super().__init__(config, WIDTH)
        has_marks = [[any(STRETCHES[one] + STRETCHES[other])] for one, other in PAIRS]
        self._has_marks = constant(has_marks)

    def _unrounded(self) -> Tensor:
        rows = super()._unrounded()
        return torch.where(self._has_marks, rows, -rows.abs())

"""A pattern network's first layer: the features of a cell, from the patterns on its four axes."""

from functools import cache
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import embedding_bag

from tictactoe_game import GameConfig, Rule
from tictactoe_policy._boards import Array
from tictactoe_policy._networks.base import constant
from tictactoe_policy._networks.patterns.stars import RayCodes
from tictactoe_runtime.patterns import WIDTH
from tictactoe_runtime.rays import LENGTH, PAIRS, STRETCHES, is_exact_for, rays_of

LONGEST_WIN = LENGTH + 1

STEPS = 256
"""A weight is a whole number of such parts, and at most `_MOST_STEPS`, as the engine needs."""

_MOST_STEPS = 2047


class Axes(NamedTuple):
    """An axis is two opposite rays. All that the network can tell of one is its pattern."""

    patterns: Array  # by colour, kind and opposite kind, flattened
    rows: Array  # [pattern, side]: its rows of the table
    urgencies: Array  # by pattern: 2 if the mover wins there, 1 if the other side would


@cache
def axes_of(win_length: int, rule: Rule) -> Axes:
    rays = rays_of(rule)
    lengths = rays.runs[:, :, None] + 1 + rays.runs[:, None, :]
    is_exact = np.array(is_exact_for(rule))[:, :, None, None]
    wins = np.where(is_exact, lengths == win_length, lengths >= win_length)
    urgencies = np.maximum(2 * wins[:, 0], wins[:, 1])
    facts = np.stack([rays.rows[:, 0], rays.rows[:, 1], urgencies], axis=-1).reshape(-1, 3)
    distinct, patterns = np.unique(facts, axis=0, return_inverse=True)
    return Axes(patterns.ravel().astype(np.int16), distinct[:, :2], distinct[:, 2])


class PatternTable(nn.Module):
    """A row is worth what its open lines are, plus a correction of its own.

    So a row that training seldom meets still has sensible weights. A row without marks is never
    positive, so far from the marks a cell has no features, and the weights fit any board.
    """

    def __init__(self, config: GameConfig) -> None:
        super().__init__()
        rays, axes = rays_of(config.rule), axes_of(config.win_length, config.rule)
        self._colours, _, self._kind_count, _ = rays.rows.shape
        self._codes = RayCodes(config.board_size, rays.reach)
        self._kinds = constant(rays.kinds, torch.int32)
        self._patterns, self._rows = constant(axes.patterns, torch.int32), constant(axes.rows)
        self._urgencies = constant(axes.urgencies, torch.float32)
        self._open_lines = constant(_open_lines(config.win_length, config.rule))
        has_marks = [[any(STRETCHES[one] + STRETCHES[other])] for one, other in PAIRS]
        self._has_marks = constant(has_marks)
        self.by_lines = nn.Parameter(0.2 * torch.randn(self._colours, 2, LONGEST_WIN, WIDTH))
        self.corrections = nn.Parameter(0.01 * torch.randn(self._colours, 2, len(PAIRS), WIDTH))

    def forward(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        """Return the `[cell, batch, feature]` features, and the `[cell, batch]` urgencies."""
        marks = inputs.T.contiguous()
        kinds = _look_up(self._kinds, self._codes(marks))
        one, other = kinds[:, :4], kinds[:, 4:]
        colours = (-marks.sum(dim=0)).clamp(0, self._colours - 1).int()
        axes = (colours * self._kind_count + one) * self._kind_count + other
        patterns = _look_up(self._patterns, axes * (marks == 0)[:, None])  # 0 has no marks
        by_pattern = self.weights()[self._rows].sum(dim=1)
        sums = _sum_rows(by_pattern, patterns.mT.flatten(0, 1))
        return sums.relu_().view(*marks.shape, -1), _look_up(self._urgencies, patterns).amax(dim=1)

    def weights(self) -> Tensor:
        """The rows as a file keeps them. Gradients pass straight through the rounding."""
        rows = self._open_lines @ self.by_lines + self.corrections - 0.1
        rows = torch.where(self._has_marks, rows, -rows.abs()).flatten(0, 2)
        steps = (rows * STEPS).clamp(-_MOST_STEPS, _MOST_STEPS)
        return (steps.detach().round() + (steps - steps.detach())) / STEPS

    @torch.no_grad()
    def set_weights(self, rows: Tensor) -> None:
        self.by_lines.zero_()
        self.corrections.copy_(rows.view(-1, *self.corrections.shape[1:]) + 0.1)


def _sum_rows(table: Tensor, bags: Tensor) -> Tensor:
    if not table.is_cpu:
        return embedding_bag(bags, table, mode="sum")
    sums: Tensor = _SumOfRows.apply(table, bags)  # type: ignore[no-untyped-call]
    return sums


class _SumOfRows(torch.autograd.Function):
    """Its gradient is such a sum too, which on a CPU is far quicker than `embedding_bag`'s own."""

    @staticmethod
    def forward(context: Any, table: Tensor, bags: Tensor) -> Tensor:
        context.bags, context.row_count = bags.numpy(), len(table)
        return embedding_bag(bags, table.detach(), mode="sum")

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, None]:
        rows = context.bags.ravel().astype(np.int16)  # which numpy sorts by radix
        bags = torch.from_numpy(rows.argsort(kind="stable") // context.bags.shape[1])
        counts = np.bincount(rows, minlength=context.row_count)
        starts = torch.from_numpy(counts.cumsum() - counts)
        return embedding_bag(bags, gradients[0].contiguous(), starts, mode="sum"), None


def _look_up(table: Tensor, indices: Tensor) -> Tensor:
    return table.index_select(0, indices.flatten()).view(indices.shape)


@cache
def _open_lines(win_length: int, rule: Rule) -> Array:
    """`[colour, side, pair, marks that it lacks]`: lines, less those of an empty board."""
    counts = np.zeros((2, len(PAIRS), LONGEST_WIN), np.float32)
    for is_exact, (pair, (one, other)) in product((0, 1), enumerate(PAIRS)):
        cells, centre = [0, *STRETCHES[one][::-1], 0, *STRETCHES[other], 0], len(STRETCHES[one]) + 1
        for start in range(max(1, centre + 1 - win_length), centre + 1):
            end = start + win_length
            if end < len(cells) and not (is_exact and (cells[start - 1] or cells[end])):
                counts[is_exact, pair, win_length - 1 - sum(cells[start:end])] += 0.5
    empty = PAIRS.index((STRETCHES.index((0,) * LENGTH),) * 2)
    by_side: Array = (counts - counts[:, empty, None])[np.array(is_exact_for(rule), int)]
    return by_side

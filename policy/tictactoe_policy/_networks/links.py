"""Sums over a line's cells, and over a cell's lines: how a line network passes its messages."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from tictactoe_game import GameConfig
from tictactoe_policy._boards import Array, is_large
from tictactoe_runtime.rules import cell_lines

_Bags = tuple[Tensor, Tensor, Tensor]


class LinkSum(nn.Module):
    """Maps `[cell, batch, width]` to `[line, batch, width]`, or with `to_cells` the other way.

    On a small board that is one matrix product. On a large one the matrix is nearly all zeros.
    """

    matrix: Tensor

    def __init__(self, config: GameConfig, scale: float = 1, *, to_cells: bool = False) -> None:
        super().__init__()
        links = cell_lines(config) if to_cells else cell_lines(config).T
        self._count, self._bags = len(links), None
        if is_large(config):
            self._bags = _bags_of(links, scale), _bags_of(links.T, scale)
        else:
            self.register_buffer("matrix", torch.tensor(links.copy() * scale), persistent=False)

    def forward(self, features: Tensor) -> Tensor:
        rows = features.flatten(1)
        if self._bags:
            sums: Tensor = _SparseSum.apply(rows, *self._bags)  # type: ignore[no-untyped-call]
        else:
            sums = self.matrix.to(rows.dtype) @ rows
        return sums.reshape(self._count, -1, features.shape[2])


class _SparseSum(torch.autograd.Function):
    """Its gradient is the sum the other way, which is far quicker than `embedding_bag`'s own."""

    @staticmethod
    def forward(context: Any, rows: Tensor, bags: _Bags, reverse: _Bags) -> Tensor:
        context.reverse = reverse
        return _sum_bags(rows, bags)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, None, None]:
        return _sum_bags(gradients[0], context.reverse), None, None


def _sum_bags(rows: Tensor, bags: _Bags) -> Tensor:
    members, starts, weights = bags
    return nn.functional.embedding_bag(
        members, rows.contiguous(), starts, mode="sum", per_sample_weights=weights.to(rows.dtype)
    )


def _bags_of(links: Array, scale: float) -> _Bags:
    """The columns that are set in each row, end to end; where each row's begin; their weights."""
    rows, columns = links.nonzero()
    starts = np.searchsorted(rows, np.arange(len(links)))
    return torch.tensor(columns), torch.tensor(starts), torch.full(columns.shape, float(scale))

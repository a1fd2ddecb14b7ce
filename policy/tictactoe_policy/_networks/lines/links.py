"""Sums over a line's cells, and over a cell's lines: how a line network passes its messages."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from tictactoe_game import GameConfig
from tictactoe_policy._boards import Array, is_large
from tictactoe_policy._networks.base import constant
from tictactoe_runtime.rules import cell_lines


class LinkSum(nn.Module):
    """Maps `[cell, batch, width]` to `[line, batch, width]`, or with `to_cells` the other way.

    On a small board that is one matrix product. On a large one the matrix is nearly all zeros.
    """

    def __init__(self, config: GameConfig, scale: float = 1, *, to_cells: bool = False) -> None:
        super().__init__()
        links = cell_lines(config) if to_cells else cell_lines(config).T
        self._count, self._is_sparse = len(links), is_large(config)
        if self._is_sparse:
            self._along, self._back = _Bags(links, scale), _Bags(links.T, scale)
        else:
            self.matrix = constant(links.copy() * scale)

    def forward(self, features: Tensor) -> Tensor:
        rows = features.flatten(1)
        if self._is_sparse:
            sums: Tensor = _SparseSum.apply(rows, self._along, self._back)  # type: ignore[no-untyped-call]
        else:
            sums = self.matrix.to(rows.dtype) @ rows
        return sums.reshape(self._count, -1, features.shape[2])


class _Bags(nn.Module):
    """A sparse matrix: the columns that are set in each row, end to end, and where rows begin."""

    def __init__(self, links: Array, scale: float) -> None:
        super().__init__()
        rows, columns = links.nonzero()
        self._members = constant(np.ascontiguousarray(columns))
        self._starts = constant(np.searchsorted(rows, np.arange(len(links))))
        self._weights = constant(np.full(len(columns), scale, np.float32))

    def times(self, rows: Tensor) -> Tensor:
        weights = self._weights.to(rows.dtype)
        return nn.functional.embedding_bag(
            self._members, rows.contiguous(), self._starts, mode="sum", per_sample_weights=weights
        )


class _SparseSum(torch.autograd.Function):
    """Its gradient is the sum the other way, which is far quicker than `embedding_bag`'s own."""

    @staticmethod
    def forward(context: Any, rows: Tensor, along: _Bags, back: _Bags) -> Tensor:
        context.back = back
        return along.times(rows)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, None, None]:
        return context.back.times(gradients[0]), None, None

"""A cell's star: the cells along its eight rays. Here are a pattern network's sums over them.

Tensors have the batch last, so that each sum adds whole rows. That trains several times as fast as
the convolutions in which the network is exported.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import embedding_bag

from tictactoe_policy._boards import Array
from tictactoe_policy._networks.base import constant
from tictactoe_runtime.rays import LENGTH

DIRECTIONS = np.array([(0, 1), (1, 0), (1, 1), (1, -1), (0, -1), (-1, 0), (-1, -1), (-1, 1)])
"""Each of the last four is opposite one of the first four."""

RINGS = 2 * LENGTH
"""A ring is the four cells of a star that a symmetry makes alike."""


def ring_of(direction: Array, steps: Array) -> Array:
    """`steps` is 0 for a neighbour."""
    rings: Array = 2 * steps + direction // 2 % 2
    return rings


class RayCodes(nn.Module):
    """Maps `[cell, batch]` boards to the `[cell, direction, batch]` codes of their rays."""

    def __init__(self, size: int, reach: int) -> None:
        super().__init__()
        cells, directions, steps, members = _members(size, reach)
        bags = cells * len(DIRECTIONS) + directions
        self._members, self._place_values = constant(members), constant(4.0**steps, torch.float32)
        self._starts = constant(np.searchsorted(bags, np.arange(size * size * len(DIRECTIONS))))

    def forward(self, marks: Tensor) -> Tensor:
        codes = _sum_bags(marks + 2, self._members, self._starts, self._place_values)
        return codes.int().view(len(marks), len(DIRECTIONS), -1)


class StarSum(nn.Module):
    """Sums each channel of `[channel, cell, batch]` over stars, by `[channel, ring]` weights."""

    def __init__(self, size: int, channels: int) -> None:
        super().__init__()
        cells, directions, steps, members = _members(size, LENGTH)
        offsets = size * size * np.arange(channels)[:, None]
        starts = np.searchsorted((offsets + cells).ravel(), np.arange(channels * size * size))
        self._members, self._starts = constant((offsets + members).ravel()), constant(starts)
        self._rings = constant(ring_of(directions, steps))

    def forward(self, features: Tensor, weights: Tensor) -> Tensor:
        by_member = weights.index_select(1, self._rings).flatten()
        parts = features.flatten(0, 1), by_member, self._members, self._starts
        sums: Tensor = _SymmetricSum.apply(*parts)  # type: ignore[no-untyped-call]
        return sums.view(features.shape)


class _SymmetricSum(torch.autograd.Function):
    """Its gradient is the same sum, which is far quicker than `embedding_bag`'s own."""

    @staticmethod
    def forward(context: Any, rows: Tensor, weights: Tensor, *bags: Tensor) -> Tensor:
        with torch.enable_grad():
            context.weights, context.bags = weights.detach().requires_grad_(), bags
            context.sums = _sum_bags(rows.detach(), bags[0], bags[1], context.weights)
        sums: Tensor = context.sums.detach()
        return sums

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, Tensor, None, None]:
        members, starts = context.bags
        (by_weight,) = torch.autograd.grad(context.sums, context.weights, gradients)
        return _sum_bags(gradients[0], members, starts, context.weights), by_weight, None, None


def _sum_bags(rows: Tensor, members: Tensor, starts: Tensor, weights: Tensor) -> Tensor:
    return embedding_bag(members, rows.contiguous(), starts, mode="sum", per_sample_weights=weights)


def _members(size: int, reach: int) -> tuple[Array, Array, Array, Array]:
    """For each cell of each star: the centre, the direction, steps beyond a neighbour, the cell."""
    places = np.stack(np.divmod(np.arange(size * size), size), axis=1)[:, None, None]
    beyond = places + DIRECTIONS[:, None] * np.arange(1, reach + 1)[:, None]
    cells, directions, steps = ((beyond >= 0) & (beyond < size)).all(axis=3).nonzero()
    return cells, directions, steps, beyond[cells, directions, steps] @ (size, 1)

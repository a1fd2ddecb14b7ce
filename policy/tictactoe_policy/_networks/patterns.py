"""A pattern network in the form that learns. docs/formats.md says what it computes."""

import math
from typing import Any

import numba
import numpy as np
import torch
from torch import Tensor, nn

from tictactoe_policy._boards import Array
from tictactoe_runtime.patterns import SHAPES, Patterns, pack, unpack

_RAYS, _, _WIDTH = SHAPES["own"]
_REACH, _POOLING = 4, 1 / 16
_AXES = ((0, 1), (1, 0), (1, 1), (1, -1))


class PatternNetwork(nn.Module):
    """A pair of rays is worth what its open lines are, plus a correction of its own.

    So a pair that training seldom meets still gets sensible weights.
    """

    def __init__(self, win_length: int) -> None:
        super().__init__()
        self._line_counts = _line_counts(win_length)
        self.by_lines = _weights(0.2, 2, win_length, _WIDTH)
        self.corrections = _weights(0.01, 2, _RAYS, _RAYS, _WIDTH)
        self.hidden, self.hidden_bias = _weights(0.2, _WIDTH, _WIDTH), _weights(0.1, _WIDTH)
        self.policy, self.policy_bias = _weights(0.02, _WIDTH, _WIDTH), _weights(0.1, _WIDTH)
        self.value = _weights(0.1, _WIDTH)

    def forward(self, views: Array) -> tuple[Tensor, Tensor]:
        """Return the logits and the values of `[board, cell]` in the mover's view."""
        inputs = self._embeddings().flatten(0, 2), _rows_of(views), views == 0
        features = _Features.apply(*inputs)  # type: ignore[no-untyped-call]
        hidden = (_POOLING * features.sum(dim=1) @ self.hidden + self.hidden_bias).relu()
        weights = hidden @ self.policy + self.policy_bias
        return (weights[:, None] @ features.mT)[:, 0], (hidden @ self.value).tanh()

    def rounded(self) -> Patterns:
        """Its weights, as a file would keep them."""
        own, other = self._embeddings()
        parts = {"own": own, "other": other, **dict(self.named_parameters())}
        return unpack(pack({name: parts[name].detach().numpy() for name in SHAPES}))

    def _embeddings(self) -> Tensor:
        """The offset leaves a cell far from any mark with no features."""
        corrections = (self.corrections + self.corrections.transpose(1, 2)) / 2
        return self._line_counts @ self.by_lines[:, None] + corrections - 0.1


class _Features(torch.autograd.Function):
    """Each empty cell's features. `embedding_bag`'s own gradient takes several times as long."""

    @staticmethod
    def forward(context: Any, embeddings: Tensor, rows: Array, is_empty: Array) -> Tensor:
        bags = torch.from_numpy(rows).flatten(0, 1)
        sums = nn.functional.embedding_bag(bags, embeddings.detach(), mode="sum")
        features = sums.relu_().mul_(torch.from_numpy(is_empty).view(-1, 1))
        context.saved = bags.numpy(), features.numpy()
        return features.view(*is_empty.shape, _WIDTH)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, None, None]:
        by_cell = gradients[0].contiguous().view(-1, _WIDTH).numpy()
        return torch.from_numpy(_by_embedding(by_cell, *context.saved)), None, None


@numba.njit  # type: ignore[untyped-decorator]
def _by_embedding(gradients: Array, bags: Array, features: Array) -> Array:
    totals = np.zeros((2 * _RAYS**2, _WIDTH), np.float32)
    for cell in range(len(bags)):
        gradient, feature = gradients[cell], features[cell]
        for row in bags[cell]:
            total = totals[row]
            for lane in range(len(total)):
                total[lane] += gradient[lane] * (feature[lane] > 0)
    return totals


def _weights(deviation: float, *shape: int) -> nn.Parameter:
    return nn.Parameter(deviation * torch.randn(shape))


def _line_counts(win_length: int) -> Tensor:
    """`[ray, opposite ray, marks]`: the open lines, less those that there are on an empty board."""
    rays = [[int(bit) for bit in f"{kind + 1:b}"[1:]] for kind in range(_RAYS)]
    counts = torch.zeros(_RAYS, _RAYS, win_length)
    for one, other in np.ndindex(_RAYS, _RAYS):
        cells = [*reversed(rays[one]), 0, *rays[other]]
        for start in range(len(cells) - win_length + 1):
            counts[one, other, min(sum(cells[start : start + win_length]), win_length - 1)] += 0.5
    empty = rays.index([0] * _REACH)
    return counts - counts[empty, empty]


def _rows_of(views: Array) -> Array:
    """`[board, cell, 8]`: the embeddings of each cell, for two sides on four axes."""
    size, rows = math.isqrt(views.shape[1]), []
    for side, sign in enumerate((1, -1)):
        boards = sign * views.astype(np.int8).reshape(-1, size, size)
        walled = np.pad(boards, ((0, 0), (_REACH, _REACH), (_REACH, _REACH)), constant_values=-1)
        for down, across in _AXES:
            one, other = _kinds(walled, down, across), _kinds(walled, -down, -across)
            rows.append((side * _RAYS + one) * _RAYS + other)
    return np.stack(rows, axis=-1).reshape(*views.shape, -1)


def _kinds(walled: Array, down: int, across: int) -> Array:
    size = walled.shape[1] - 2 * _REACH
    bits = np.ones((len(walled), size, size), np.int8)
    is_open = np.ones_like(bits, bool)
    for distance in range(1, _REACH + 1):
        top, left = _REACH + distance * down, _REACH + distance * across
        marks = walled[:, top : top + size, left : left + size]
        is_open &= marks >= 0
        bits += is_open * (bits + marks)
    return bits.astype(np.int32) - 1

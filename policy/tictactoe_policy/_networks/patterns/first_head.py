"""The pattern network of checkpoint format 3. The engine searches with its trunk alone.

Its head only sharpens the scores: twice over, each cell hears from those on its rays, by distance.
"""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import conv2d

from tictactoe_policy._networks.base import constant, drawn
from tictactoe_policy._networks.patterns.axes import DIRECTIONS
from tictactoe_policy._networks.patterns.cells import Cells
from tictactoe_policy._networks.patterns.network import PatternNetwork
from tictactoe_runtime.patterns import WIDTH
from tictactoe_runtime.rays import LENGTH

ROUNDS = 2


class FirstPatternNetwork(PatternNetwork):
    trunk_share, looks_only_near = 0.67, False

    def _new_head(self, width: int) -> nn.Module:
        return RingHead(self.config.board_size, width)


class RingHead(nn.Module):
    """A ring is the four cells that a symmetry makes alike. Its matrices are `[output, input]`."""

    def __init__(self, size: int, width: int) -> None:
        super().__init__()
        self.from_cell, self.from_board = drawn(0.1, width, WIDTH), drawn(0.02, width, WIDTH)
        self.bias = drawn(0.01, width, 1)
        self.rings = drawn(0.15, ROUNDS, width, 2 * LENGTH)
        self.from_star = drawn(width**-0.5, ROUNDS, width, width)
        self.from_self = nn.Parameter(torch.eye(width).repeat(ROUNDS, 1, 1))
        self.round_biases = drawn(0.01, ROUNDS, width, 1)
        self.output = drawn(0.02, 1, width)
        shapes, (rows, columns) = np.zeros((2, 3, 3), np.float32), 1 + DIRECTIONS.T
        shapes[np.arange(len(DIRECTIONS)) // 2 % 2, rows, columns] = 1
        self._size, self._straight_and_diagonal = size, constant(shapes.reshape(2, 9))

    def kernels(self) -> Tensor:
        """`[round, distance - 1]`: depthwise 3x3 kernels, to be dilated by that distance."""
        by_distance = self.rings.view(ROUNDS, -1, LENGTH, 2).transpose(1, 2)
        return (by_distance @ self._straight_and_diagonal).view(ROUNDS, LENGTH, -1, 1, 3, 3)

    def forward(self, cells: Cells, features: Tensor, hidden: Tensor) -> tuple[Tensor, float]:
        of_board = self.bias + self.from_board @ hidden[:, :, None]
        square = (self.from_cell @ cells.on_boards(features, 0).mT + of_board).relu()
        square = square.view(*square.shape[:2], self._size, self._size)
        for each, kernels in enumerate(self.kernels()):
            heard = torch.zeros_like(square)
            for far, kernel in enumerate(kernels, 1):
                heard += conv2d(square, kernel, padding=far, dilation=far, groups=len(kernel))
            kept = conv2d(
                square, self.from_self[each, ..., None, None], self.round_biases[each, :, 0]
            )
            square = (kept + conv2d(heard, self.from_star[each, ..., None, None])).relu()
        return cells.of_boards((self.output @ square.flatten(2)).mT), 0.0

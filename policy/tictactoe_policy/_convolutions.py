"""A line network of a large board, as it is exported: the same function, in convolutions.

onnxruntime has no quick sparse sum. It does fuse a chain of convolutions with their sums and ReLUs,
provided that every tensor in the chain comes out of a convolution. So even the lines' embedding and
the mask of empty cells are written as convolutions here.
"""

from functools import reduce

import torch
from torch import Tensor, nn
from torch.nn.functional import conv2d, max_pool2d

from tictactoe_game import GameConfig
from tictactoe_policy._networks import (
    GATHER_SCALE,
    SCATTER_SCALE,
    VALUE_SCALE,
    LineNetwork,
    state_value,
)

_CHANNEL_BLOCK = 16  # onnxruntime's quick kernels take channels in whole blocks


class ConvolutionalLines(nn.Module):
    """Tensors are `[batch, channel, row, column]`, with one of lines for each direction."""

    def __init__(self, network: LineNetwork, config: GameConfig) -> None:
        super().__init__()
        self._network, self._size = network, config.board_size
        length, width = config.win_length, network.embedding.shape[1]
        shapes = [torch.ones(1, length), torch.ones(length, 1), torch.eye(length)]
        shapes = [*shapes, shapes[2].flip(0)][: 4 if length > 1 else 1]
        signs, self._hinge_offsets, hinges = _hinges(length)
        states = network.line_states
        with torch.no_grad():
            self._embedding = _on_hinges(hinges, states @ network.embedding)
            self._line_worth = _on_hinges(hinges, states @ network.line_worth)
        self._to_hinges = [signs[:, :, None, None] * shape for shape in shapes]
        self._hinge_sums = [shape.repeat(len(signs), 1, 1, 1) for shape in shapes]
        self._gather = [shape.repeat(width, 1, 1, 1) * GATHER_SCALE for shape in shapes]
        self._scatter = [shape.repeat(width, 1, 1, 1) * SCATTER_SCALE for shape in shapes]
        self._to_empty = -torch.ones(width, 2, 1, 1), torch.ones(width)

    def forward(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        network = self._network
        board = inputs.reshape(inputs.shape[0], 1, self._size, self._size)
        marks = torch.cat([board.relu(), (-board).relu()], dim=1)
        empty = conv2d(marks, *self._to_empty)
        hinges = [conv2d(marks, kernel, self._hinge_offsets).relu() for kernel in self._to_hinges]
        lines = [conv2d(each, self._embedding) for each in hinges]
        cells = _scatter(lines, self._scatter).relu() * empty
        for layer in network.message_rounds():
            sent = _each_cell(layer.to_lines, cells)
            lines = [
                (conv2d(sent, kernel, groups=len(kernel)) + each).relu()
                for each, kernel in zip(lines, self._gather, strict=True)
            ]
            heard = _each_cell(layer.from_lines, _scatter(lines, self._scatter)) + cells
            heard = heard + _each_cell(layer.from_board, max_pool2d(cells, self._size))
            cells = cells + _each_cell(layer.update, heard.relu()) * empty

        worth = conv2d(_scatter(hinges, self._hinge_sums), self._line_worth)
        scores = (_each_cell(network.policy_head, cells) + worth).flatten(1)
        move_values = (_each_cell(network.value_head, cells).flatten(1) / VALUE_SCALE).tanh()
        return scores, state_value(inputs, scores, move_values)


def _each_cell(layer: nn.Linear, cells: Tensor) -> Tensor:
    return conv2d(cells, layer.weight[:, :, None, None], layer.bias)


def _scatter(lines: list[Tensor], kernels: list[Tensor]) -> Tensor:
    """A line's shape is its own mirror image, so the padded convolution is the transposed one."""
    sums = (
        conv2d(each, kernel, padding=[side - 1 for side in kernel.shape[2:]], groups=len(kernel))
        for each, kernel in zip(lines, kernels, strict=True)
    )
    return reduce(lambda total, each: each + total, sums)


def _hinges(win_length: int) -> tuple[Tensor, Tensor, Tensor]:
    """Features of a line that a convolution and a ReLU can make, and that span its embedding.

    Hinge m of a side is how far its marks exceed m - 1, or 0 if the other side has a mark there.
    Return the weights of the two sides' marks, the offsets, and `[pair of counts, hinge]`.
    """
    channels = -(-2 * win_length // _CHANNEL_BLOCK) * _CHANNEL_BLOCK
    signs, offsets = torch.zeros(channels, 2), torch.zeros(channels)
    for side in range(2):
        rows = slice(side * win_length, (side + 1) * win_length)
        signs[rows, side], signs[rows, 1 - side] = 1, -win_length - 1
        offsets[rows] = 1 - torch.arange(win_length)
    counts = torch.cartesian_prod(*[torch.arange(win_length + 1.0)] * 2)
    is_unfinished = counts.amax(dim=1, keepdim=True) < win_length
    return signs, offsets, (counts @ signs.T + offsets).relu() * is_unfinished


def _on_hinges(hinges: Tensor, table: Tensor) -> Tensor:
    """The 1x1 kernel that turns a line's hinges into its row of `table`."""
    weights: Tensor = torch.linalg.pinv(hinges.double()) @ table.double()
    return weights.T.float()[:, :, None, None].contiguous()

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
from tictactoe_policy._networks.lines.network import (
    GATHER_SCALE,
    SCATTER_SCALE,
    VALUE_SCALE,
    LineNetwork,
    state_value,
    threats_first,
)

_CHANNEL_BLOCK = 16  # onnxruntime's quick kernels take channels in whole blocks


class ConvolutionalLines(nn.Module):
    """Tensors are `[batch, channel, row, column]`, with one of lines for each direction."""

    def __init__(self, network: LineNetwork, config: GameConfig) -> None:
        super().__init__()
        self._network, self._size = network, config.board_size
        length, width = config.win_length, network.embedding.shape[1]
        self._win_length = length
        shapes = [torch.ones(1, length), torch.ones(length, 1), torch.eye(length)]
        shapes = [*shapes, shapes[2].flip(0)][: 4 if length > 1 else 1]
        signs, self._ramp_offsets, self._to_states = _state_detectors(length)
        self._embedding, self._line_worth = (
            _by_state(network.line_states @ weights, length, len(signs))
            for weights in (network.embedding, network.line_worth)
        )
        self._to_ramps = [signs[:, :, None, None] * shape for shape in shapes]
        self._state_counts = [shape.repeat(len(signs), 1, 1, 1) for shape in shapes]
        self._gather = [shape.repeat(width, 1, 1, 1) * GATHER_SCALE for shape in shapes]
        self._scatter = [shape.repeat(width, 1, 1, 1) * SCATTER_SCALE for shape in shapes]
        self._to_empty = -torch.ones(width, 2, 1, 1), torch.ones(width)

    def forward(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        network = self._network
        board = inputs.reshape(inputs.shape[0], 1, self._size, self._size)
        marks = torch.cat([board.relu(), (-board).relu()], dim=1)
        empty = conv2d(marks, *self._to_empty)
        ramps = (conv2d(marks, kernel, self._ramp_offsets).relu() for kernel in self._to_ramps)
        states = [conv2d(each, self._to_states).relu() for each in ramps]
        lines = [conv2d(each, self._embedding) for each in states]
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

        counts = _scatter(states, self._state_counts)
        worth = conv2d(counts, self._line_worth)
        scores = (_each_cell(network.policy_head, cells) + worth).flatten(1)
        move_values = (_each_cell(network.value_head, cells).flatten(1) / VALUE_SCALE).tanh()
        value, length = state_value(inputs, scores, move_values), self._win_length
        if network.puts_threats_first:
            scores = threats_first(scores, counts[:, length - 1 : 2 * length : length].flatten(2))
        return scores, value


def _each_cell(layer: nn.Linear, cells: Tensor) -> Tensor:
    return conv2d(cells, layer.weight[:, :, None, None], layer.bias)


def _scatter(lines: list[Tensor], kernels: list[Tensor]) -> Tensor:
    """A line's shape is its own mirror image, so the padded convolution is the transposed one."""
    sums = (
        conv2d(each, kernel, padding=[side - 1 for side in kernel.shape[2:]], groups=len(kernel))
        for each, kernel in zip(lines, kernels, strict=True)
    )
    return reduce(lambda total, each: each + total, sums)


def _state_detectors(win_length: int) -> tuple[Tensor, Tensor, Tensor]:
    """Two layers of whole numbers that set channel m of a side to 1 if it alone has m marks.

    The first gives a ramp for each m: by how much the side's marks exceed m - 1, if the line is
    open. The second takes twice the next ramp from each, which leaves only its first step.
    """
    channels = -(-2 * win_length // _CHANNEL_BLOCK) * _CHANNEL_BLOCK
    signs, offsets, steps = torch.zeros(channels, 2), torch.zeros(channels), torch.eye(channels)
    for side in range(2):
        rows = slice(side * win_length, (side + 1) * win_length)
        signs[rows, side], signs[rows, 1 - side] = 1, -win_length - 1
        offsets[rows] = 1 - torch.arange(win_length)
        steps[rows, rows] -= 2 * torch.ones(win_length - 1).diag(1)
    return signs, offsets, steps[:, :, None, None]


def _by_state(table: Tensor, win_length: int, channels: int) -> Tensor:
    """The 1x1 kernel from those channels to the rows of a `[pair of counts, feature]` table."""
    grid = table.detach().reshape(win_length + 1, win_length + 1, -1).clone()
    grid[0, 0] /= 2  # an empty line is open for both sides
    rows = torch.cat(
        [grid[:-1, 0], grid[0, :-1], grid.new_zeros(channels - 2 * win_length, table.shape[1])]
    )
    return rows.T[:, :, None, None].contiguous()

"""A pattern network's head in ONNX: the operators, and any weights beyond its `patterns`.

From the trunk's `features` and `hidden`, each makes a `board_value`, and `to_logits` to add.
"""

import numpy as np
import torch

from tictactoe_policy._boards import Array
from tictactoe_policy._networks.patterns.axes import AXES, DIRECTIONS
from tictactoe_policy._networks.patterns.first_head import ROUNDS, RingHead
from tictactoe_policy._networks.patterns.network import FILE_SCALE
from tictactoe_runtime.rays import LENGTH

_MIXER = """
    float_gates = Cast <to = 1> (patterns_gates)
    gates_by_side = Gather(float_gates, rows)
    gates_in_units = ReduceSum <keepdims = 0> (gates_by_side, second_axis)
    gate_of = Div(gates_in_units, unit)
    head_value_column = Unsqueeze(patterns_head_value, second_axis)
    from_mixed_sums = Mul(patterns_from_mixed, pooling_share)

    # Over plain rows, a Gemm takes in the Add before it and the Relu after it.
    b0 = Gemm(hidden, patterns_from_board, patterns_message_bias)
    b1 = Unsqueeze(b0, second_axis)
    seen_column = Transpose <perm = [0, 2, 1]> (seen)
    b2 = MatMul(seen_column, b1)
    of_board = Flatten <axis = 2> (b2)
    feature_rows = Flatten <axis = 2> (features)
    m0 = Gemm(feature_rows, patterns_from_cell, of_board)
    messages = Relu(m0)
    {lines}
    g1 = Add(gated0, gated1)
    g2 = Add(g1, gated2)
    gated = Add(g2, gated3)
    heard = Flatten <axis = 2> (gated)
    x0 = Gemm(messages, patterns_from_self, patterns_mixed_bias)
    x1 = Gemm(heard, patterns_from_lines, x0)
    x2 = Relu(x1)
    mixed = Reshape(x2, channel_rows)

    mixed_sum_row = MatMul(seen, mixed)
    mixed_sums = Flatten(mixed_sum_row)
    y0 = Gemm(hidden, patterns_from_hidden, patterns_summary_bias)
    y1 = Gemm(mixed_sums, from_mixed_sums, y0)
    summary = Relu(y1)
    board_value = Gemm(summary, head_value_column, trunk_value)
    z0 = Gemm(summary, patterns_head_policy, patterns_head_policy_bias)
    z1 = Unsqueeze(z0, second_axis)
    mixed_columns = Transpose <perm = [0, 2, 1]> (mixed)
    to_logits = MatMul(z1, mixed_columns)
"""
_GATED_LINE = """
    gate{n} = Gather(gate_of, p{n})
    gated{n} = Mul(line_rows{n}, gate{n})
"""

# On a small board, a matrix of the cells that hear each other is quicker than a convolution.
_LARGEST_BY_MATRIX = 10
_MESSAGE_ROWS = "message_rows = Reshape(messages, channel_rows)"
_LINE_BY_MATRIX = """
    hears{n} = Cast <to = 1> (along{n})
    line_rows{n} = MatMul(hears{n}, message_rows)
"""

_MESSAGE_PLANES = """
    message_square = Reshape(messages, channels_last)
    planes0 = Transpose <perm = [0, 3, 1, 2]> (message_square)
"""
_STRAIGHT_LINE = """
    line{n} = Conv <group = {channels}, pads = {pads}> (planes0, along{n})
"""

# Nine cells of a diagonal are three runs of three. The first sum goes one cell past the edge.
_DIAGONAL_LINE = """
    runs{n} = Conv <group = {channels}, pads = [2, 2, 2, 2]> (planes0, along{n})
    line{n} = Conv <group = {channels}, dilations = [3, 3], pads = [2, 2, 2, 2]> (runs{n}, along{n})
"""
_LINE_ROWS = """
    line_square{n} = Transpose <perm = [0, 2, 3, 1]> (line{n})
    line_rows{n} = Reshape(line_square{n}, channel_rows)
"""

_RING_HEAD = """
    board_value = Identity(trunk_value)
    c0 = MatMul(features, from_cell)
    b0 = Gemm(hidden, from_board, head_bias)
    b1 = Unsqueeze(b0, second_axis)
    c1 = Add(c0, b1)
    c2 = Relu(c1)
    c3 = Reshape(c2, channels_last)
    planes0 = Transpose <perm = [0, 3, 1, 2]> (c3)
    {rounds}
    head_square = Conv(planes{round_count}, output)
    to_logits = Reshape(head_square, line_shape)
"""
_RING = """
    ring{n}_{d} = Conv <group = {channels}, dilations = [{d}, {d}], pads = [{d}, {d}, {d}, {d}]>
        (planes{n}, rings{n}_{d})
"""
_ROUND = """
    near{n} = Add(ring{n}_2, ring{n}_1)
    middle{n} = Add(ring{n}_3, near{n})
    star{n} = Add(ring{n}_4, middle{n})
    kept{n} = Conv(planes{n}, from_self{n}, bias{n})
    heard{n} = Conv(star{n}, from_star{n})
    total{n} = Add(heard{n}, kept{n})
    planes{next} = Relu(total{n})
"""


def mixer_graph(size: int, channels: int) -> tuple[str, dict[str, Array]]:
    is_small = size <= _LARGEST_BY_MATRIX
    lines, weights = _lines_by_matrix(size) if is_small else _lines_by_convolution(channels)
    gates = "".join(_GATED_LINE.format(n=n) for n in range(AXES))
    return _MIXER.format(lines=lines + gates), weights


def _lines_by_matrix(size: int) -> tuple[str, dict[str, Array]]:
    places = np.indices((size, size)).reshape(2, -1).T
    offsets, lines, matrices = places - places[:, None], _MESSAGE_ROWS, {}
    for n, direction in enumerate(DIRECTIONS[:AXES]):
        steps = np.outer(range(-LENGTH, LENGTH + 1), direction)
        lines += _LINE_BY_MATRIX.format(n=n)
        matrices[f"along{n}"] = (offsets[:, :, None] == steps).all(axis=3).any(axis=2)
    return lines, matrices


def _lines_by_convolution(channels: int) -> tuple[str, dict[str, Array]]:
    lines, kernels = _MESSAGE_PLANES, {}
    for n, (down, across) in enumerate(DIRECTIONS[:AXES].tolist()):
        if down and across:
            kernel, line = np.eye(3)[::across], _DIAGONAL_LINE
        else:
            kernel, line = np.ones((1 + 2 * LENGTH * down, 1 + 2 * LENGTH * across)), _STRAIGHT_LINE
        pads = [LENGTH * down, LENGTH * across] * 2
        lines += (line + _LINE_ROWS).format(n=n, channels=channels, pads=pads)
        kernels[f"along{n}"] = np.tile(kernel.astype(np.float32), (channels, 1, 1, 1))
    return lines, kernels


@torch.no_grad()
def ring_head_graph(head: RingHead) -> tuple[str, dict[str, Array]]:
    rounds, channels = "", len(head.bias)
    weights = {
        "from_cell": head.from_cell.T * FILE_SCALE,
        "from_board": head.from_board.T,
        "head_bias": head.bias[:, 0],
        "output": head.output[:, :, None, None],
    }
    for n, kernels in enumerate(head.kernels()):
        for distance, kernel in enumerate(kernels, 1):
            rounds += _RING.format(n=n, d=distance, channels=channels)
            weights[f"rings{n}_{distance}"] = kernel
        rounds += _ROUND.format(n=n, next=n + 1)
        weights[f"bias{n}"] = head.round_biases[n, :, 0]
        for name in ("from_self", "from_star"):
            weights[f"{name}{n}"] = getattr(head, name)[n, :, :, None, None]
    text = _RING_HEAD.format(rounds=rounds, round_count=ROUNDS)
    return text, {name: each.detach().numpy() for name, each in weights.items()}

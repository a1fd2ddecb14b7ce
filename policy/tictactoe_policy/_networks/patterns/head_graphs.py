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
    seen = Reshape(seen_line, cell_column)

    # Over plain rows, a Gemm takes in the Add before it and the Relu after it.
    b0 = MatMul(hidden, patterns_from_board)
    b1 = Add(b0, patterns_message_bias)
    b2 = MatMul(seen, b1)
    of_board = Flatten <axis = 3> (b2)
    feature_rows = Flatten <axis = 3> (features)
    m0 = Gemm(feature_rows, patterns_from_cell, of_board)
    messages = Relu(m0)
    m1 = Reshape(messages, channels_last)
    planes0 = Transpose <perm = [0, 3, 1, 2]> (m1)
    {lines}
    straight = Add(gated0, gated1)
    diagonal = Add(gated2, gated3)
    gated = Add(straight, diagonal)
    heard = Flatten <axis = 3> (gated)
    x0 = Gemm(messages, patterns_from_self, patterns_mixed_bias)
    x1 = Gemm(heard, patterns_from_lines, x0)
    x2 = Relu(x1)
    mixed = Reshape(x2, channel_rows)

    seen_rows = Mul(seen_line, pooling)
    seen_pooling = Unsqueeze(seen_rows, second_axis)
    pooled_mixed = MatMul(seen_pooling, mixed)
    y0 = MatMul(pooled_mixed, patterns_from_mixed)
    y1 = MatMul(hidden, patterns_from_hidden)
    y2 = Add(y0, y1)
    y3 = Add(y2, patterns_summary_bias)
    summary = Relu(y3)
    to_value = MatMul(summary, patterns_head_value)
    board_value = Add(trunk_value, to_value)
    z0 = MatMul(summary, patterns_head_policy)
    z1 = Add(z0, patterns_head_policy_bias)
    z2 = Reshape(z1, channel_column)
    to_logits = MatMul(mixed, z2)
"""

_STRAIGHT_LINE = """
    line{n} = Conv <group = {channels}, pads = {pads}> (planes0, along{n})
"""

# Nine cells of a diagonal are three runs of three. The first sum goes one cell past the edge.
_DIAGONAL_LINE = """
    runs{n} = Conv <group = {channels}, pads = [2, 2, 2, 2]> (planes0, along{n})
    line{n} = Conv <group = {channels}, dilations = [3, 3], pads = [2, 2, 2, 2]> (runs{n}, along{n})
"""
_GATED_LINE = """
    line_square{n} = Transpose <perm = [0, 2, 3, 1]> (line{n})
    line_rows{n} = Reshape(line_square{n}, channel_rows)
    gate{n} = Gather(gate_of, p{n})
    gated{n} = Mul(line_rows{n}, gate{n})
"""

_RING_HEAD = """
    board_value = Identity(trunk_value)
    c0 = MatMul(features, from_cell)
    b0 = MatMul(hidden, from_board)
    b1 = Add(b0, head_bias)
    c1 = Add(c0, b1)
    c2 = Relu(c1)
    c3 = Reshape(c2, channels_last)
    planes0 = Transpose <perm = [0, 3, 1, 2]> (c3)
    {rounds}
    head_square = Conv(planes{round_count}, output)
    to_logits = Reshape(head_square, cell_column)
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


def mixer_graph(channels: int) -> tuple[str, dict[str, Array]]:
    lines, kernels = "", {}
    for n, (down, across) in enumerate(DIRECTIONS[:AXES].tolist()):
        if down and across:
            kernel, line = np.eye(3)[::across], _DIAGONAL_LINE
        else:
            kernel, line = np.ones((1 + 2 * LENGTH * down, 1 + 2 * LENGTH * across)), _STRAIGHT_LINE
        pads = [LENGTH * down, LENGTH * across] * 2
        lines += (line + _GATED_LINE).format(n=n, channels=channels, pads=pads)
        kernels[f"along{n}"] = np.tile(kernel.astype(np.float32), (channels, 1, 1, 1))
    return _MIXER.format(lines=lines), kernels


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

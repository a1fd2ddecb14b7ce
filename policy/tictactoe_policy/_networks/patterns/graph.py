"""A pattern network as it is exported: the same function, in standard ONNX operators.

It is written by hand so that the weights keep their names, by which the engine finds them, and so
that the table stays in integers. onnxruntime works out the parts that are constant as it loads.
"""

import numpy as np
import onnx
import onnx.parser

from tictactoe_policy._boards import Array
from tictactoe_policy._networks.patterns.network import (
    FILE_SCALE,
    MOST_LOGIT,
    URGENT,
    PatternNetwork,
)
from tictactoe_policy._networks.patterns.stars import DIRECTIONS, ring_of
from tictactoe_policy._networks.patterns.table import axes_of
from tictactoe_runtime.patterns import POOLING, UNIT, WIDTH, initializers_of
from tictactoe_runtime.rays import LENGTH, rays_of

_GRAPH = """
<ir_version: 8, opset_import: ["" : 18]>
patterns (float[batch, {cells}] board) => (float[batch, {cells}] scores, float[batch] value) {{
    table = Cast <to = 1> (patterns_table)
    by_side = Gather(table, rows)
    in_units = ReduceSum <keepdims = 0> (by_side, second_axis)
    by_pattern = Div(in_units, unit)
    pattern_of = Cast <to = 6> (axis_patterns)
    bonus_of = Mul(urgencies, urgent)

    # A cell's four patterns. A marked cell gets pattern 0, which has no features.
    line = Reshape(board, line_shape)
    square = Reshape(board, square_shape)
    digits = Add(square, two)
    rays1 = Conv <pads = [1, 1, 1, 1]> (digits, neighbours)
    rays2 = Conv <group = 8, pads = [1, 1, 1, 1]> (rays1, doubling1)
    {rays}
    codes = Cast <to = 6> (float_codes)
    code_list = Reshape(codes, any_length)
    kind_list = GatherElements(kind_of, code_list)
    kinds = Reshape(kind_list, rays_shape)
    ahead, behind = Split <axis = 1, num_outputs = 2> (kinds)
    {axes}
    is_empty = Equal(line, zero)
    empty = Cast <to = 6> (is_empty)
    empty_axes = Mul(axes, empty)
    axis_list = Reshape(empty_axes, any_length)
    pattern_list = GatherElements(pattern_of, axis_list)
    cell_patterns = Reshape(pattern_list, axes_shape)

    # The trunk. One axis at a time keeps a batch in the processor's cache.
    p0, p1, p2, p3 = Split <axis = 1, num_outputs = 4> (cell_patterns)
    r0 = Gather(by_pattern, p0)
    r1 = Gather(by_pattern, p1)
    s1 = Add(r0, r1)
    r2 = Gather(by_pattern, p2)
    s2 = Add(s1, r2)
    r3 = Gather(by_pattern, p3)
    s3 = Add(s2, r3)
    features = Relu(s3)
    pooled = MatMul(pooling, features)
    h0 = MatMul(pooled, patterns_hidden)
    h1 = Add(h0, patterns_hidden_bias)
    hidden = Relu(h1)
    v0 = MatMul(hidden, patterns_value)
    v1 = Reshape(v0, any_length)
    value = Tanh(v1)
    w0 = MatMul(hidden, patterns_policy)
    weights = Add(w0, patterns_policy_bias)
    column = Reshape(weights, column_shape)
    prior_rows = MatMul(features, column)
    priors = Reshape(prior_rows, board_shape)

    # The head
    c0 = MatMul(features, from_cell)
    b0 = MatMul(hidden, from_board)
    b1 = Add(b0, head_bias)
    c1 = Add(c0, b1)
    c2 = Relu(c1)
    c3 = Reshape(c2, channels_shape)
    cells0 = Transpose <perm = [0, 3, 1, 2]> (c3)
    {rounds}
    head_square = Conv(cells{round_count}, output)
    head = Reshape(head_square, board_shape)

    logits = Add(priors, head)
    learnt = Clip(logits, least_logit, most_logit)
    bonus_list = GatherElements(bonus_of, pattern_list)
    bonuses = Reshape(bonus_list, axes_shape)
    u0, u1, u2, u3 = Split <axis = 1, num_outputs = 4> (bonuses)
    largest = Max(u0, u1, u2, u3)
    bonus = Reshape(largest, board_shape)
    least_mark = ReduceMin(board, second_axis)
    negated = Mul(learnt, least_mark)
    with_bonus = Sub(bonus, negated)
    scores = Add(with_bonus, centre_prior)
}}
"""

# A ray is its near half, and as much again from where that ends.
_RAYS_OF_FOUR = """
    float_codes = Conv <group = 8, dilations = [2, 2], pads = [2, 2, 2, 2]>
        (rays2, doubling2, ray_offsets)
"""
_RAYS_OF_FIVE = """
    rays4 = Conv <group = 8, dilations = [2, 2], pads = [2, 2, 2, 2]> (rays2, doubling2)
    beyond = Conv <group = 8, pads = [1, 1, 1, 1]> (rays4, one_further, ray_offsets)
    float_codes = Add(beyond, rays1)
"""

_AXES = "axes = Add(ahead, behind)"
_AXES_BY_COLOUR = """
    lead = ReduceSum(line, board_axes)
    is_second = Less(lead, zero)
    colour_offset = Where(is_second, second_colour, first_colour)
    either_axes = Add(ahead, behind)
    axes = Add(either_axes, colour_offset)
"""

# A star is four 3x3 kernels, each more dilated than the last.
_RING = """
    ring{n}_{d} = Conv <group = {width}, dilations = [{d}, {d}], pads = [{d}, {d}, {d}, {d}]>
        (cells{n}, rings{n}_{d})
"""
_ROUND = """
    near{n} = Add(ring{n}_2, ring{n}_1)
    middle{n} = Add(ring{n}_3, near{n})
    star{n} = Add(ring{n}_4, middle{n})
    kept{n} = Conv(cells{n}, from_self{n}, bias{n})
    heard{n} = Conv(star{n}, from_star{n})
    total{n} = Add(heard{n}, kept{n})
    cells{next} = Relu(total{n})
"""


def graph_of(network: PatternNetwork) -> onnx.ModelProto:
    config, (round_count, width, _) = network.config, network.head.rings.shape
    rays, distances = rays_of(config.rule), range(1, LENGTH + 1)
    rounds = (
        "".join(_RING.format(n=n, d=d, width=width) for d in distances)
        + _ROUND.format(n=n, next=n + 1)
        for n in range(round_count)
    )
    model = onnx.parser.parse_model(
        _GRAPH.format(
            cells=config.cell_count,
            rays=_RAYS_OF_FOUR if rays.reach == LENGTH else _RAYS_OF_FIVE,
            axes=_AXES_BY_COLOUR if len(rays.rows) > 1 else _AXES,
            rounds="".join(rounds),
            round_count=round_count,
        )
    )
    trunk = initializers_of(network.patterns())
    tensors = trunk | _head_weights(network) | _look_ups(network) | _constants(network)
    used = {name for node in model.graph.node for name in node.input}
    model.graph.initializer.extend(
        onnx.numpy_helper.from_array(array, name) for name, array in tensors.items() if name in used
    )
    # onnxruntime fuses an Add with its convolution only if it knows that their shapes are the same.
    size = config.board_size
    model.graph.value_info.extend(
        onnx.helper.make_tensor_value_info(
            name, onnx.TensorProto.FLOAT, ["batch", channels, size, size]
        )
        for name, channels in (("square", 1), ("cells0", width))
    )
    return model


def _head_weights(network: PatternNetwork) -> dict[str, Array]:
    head = {name: weights.numpy() for name, weights in network.head.state_dict().items()}
    tensors = {
        "from_cell": head["from_cell"].T * np.float32(FILE_SCALE),
        "from_board": head["from_board"].T,
        "head_bias": head["bias"][:, 0],
        "output": head["output"][:, :, None, None],
    }
    for n, rings in enumerate(head["rings"]):
        tensors[f"bias{n}"] = head["round_biases"][n, :, 0]
        for name in ("from_self", "from_star"):
            tensors[f"{name}{n}"] = head[name][n, :, :, None, None]
        for steps in range(LENGTH):
            by_direction = rings[:, ring_of(np.arange(len(DIRECTIONS)), np.array(steps))]
            tensors[f"rings{n}_{steps + 1}"] = _kernels(by_direction)
    return tensors


def _kernels(weights: Array) -> Array:
    """A 3x3 kernel for each channel of `[channel, direction]`."""
    kernels, (rows, columns) = np.zeros((len(weights), 1, 3, 3), np.float32), 1 + DIRECTIONS.T
    kernels[:, 0, rows, columns] = weights
    return kernels


def _look_ups(network: PatternNetwork) -> dict[str, Array]:
    """A ray that points behind has its kind in the second half of `kind_of`."""
    config = network.config
    rays, axes = rays_of(config.rule), axes_of(config.win_length, config.rule)
    kinds, kind_count = rays.kinds.astype(np.int32), rays.rows.shape[-1]
    neighbours, itself = _kernels(np.eye(len(DIRECTIONS))), np.pad(np.ones((1, 1), np.float32), 1)
    return {
        "neighbours": neighbours,
        "doubling1": itself + 4 * neighbours,
        "doubling2": itself + 16 * neighbours,
        "one_further": 4 * neighbours,
        "ray_offsets": np.repeat(np.array([0, len(kinds)], np.float32), len(DIRECTIONS) // 2),
        "kind_of": np.concatenate([kinds * kind_count, kinds]),
        "first_colour": np.array(0, np.int32),
        "second_colour": np.array(kind_count**2, np.int32),
        "axis_patterns": axes.patterns,
        "rows": axes.rows.astype(np.int32),
        "urgencies": axes.urgencies.astype(np.float32),
    }


def _constants(network: PatternNetwork) -> dict[str, Array]:
    size, cells = network.config.board_size, network.config.cell_count
    floats = {
        "zero": 0,
        "two": 2,
        "unit": UNIT,
        "urgent": URGENT,
        "least_logit": -MOST_LOGIT,
        "most_logit": MOST_LOGIT,
        "pooling": [[POOLING] * cells],
        "centre_prior": network.centre_prior.numpy(),
    }
    integers = {
        "any_length": [-1],
        "second_axis": [1],
        "board_axes": [1, 2],
        "board_shape": [-1, cells],
        "square_shape": [-1, 1, size, size],
        "rays_shape": [-1, len(DIRECTIONS), cells],
        "axes_shape": [-1, len(DIRECTIONS) // 2, cells],
        "column_shape": [-1, 1, WIDTH, 1],
        "channels_shape": [-1, size, size, network.head.rings.shape[1]],
        "line_shape": [-1, 1, cells],
    }
    return {name: np.array(x, np.float32) for name, x in floats.items()} | {
        name: np.array(x, np.int64) for name, x in integers.items()
    }

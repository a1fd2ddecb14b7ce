"""A pattern network as it is exported: the same function, in standard ONNX operators.

It is written by hand so that the weights keep their names, by which the engine finds them, and so
that the table stays in integers. onnxruntime works out the parts that are constant as it loads.
"""

import numpy as np
import onnx
import onnx.parser

from tictactoe_policy._boards import Array
from tictactoe_policy._networks.patterns.axes import AXES, DIRECTIONS, axes_of
from tictactoe_policy._networks.patterns.first_head import RingHead
from tictactoe_policy._networks.patterns.head_graphs import mixer_graph, ring_head_graph
from tictactoe_policy._networks.patterns.network import MOST_LOGIT, URGENT, PatternNetwork
from tictactoe_runtime.patterns import NEAR, POOLING, UNIT, initializers_of
from tictactoe_runtime.rays import LENGTH, rays_of

_GRAPH = """
<ir_version: 8, opset_import: ["" : 18]>
patterns (float[batch, {cells}] board) => (float[batch, {cells}] scores, float[batch] value) {{
    table = Cast <to = 1> (patterns_table)
    rows = Cast <to = 6> (table_rows)
    by_side = Gather(table, rows)
    in_units = ReduceSum <keepdims = 0> (by_side, second_axis)
    by_pattern = Div(in_units, unit)
    pattern_of = Cast <to = 6> (axis_patterns)
    bonus_of = Cast <to = 1> (bonuses)
    value_column = Unsqueeze(patterns_value, second_axis)
    kind_of = Cast <to = 6> (ray_kinds)

    # A cell's four patterns. One that is not looked at gets pattern 0 on every axis: that has
    # no features, and the least logit for its bonus.
    square = Reshape(board, square_shape)
    marks = Abs(square)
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
    {is_seen}
    seen_cells = Cast <to = 6> (is_seen)
    seen_square = Cast <to = 1> (is_seen)
    seen = Reshape(seen_square, line_shape)
    seen_axes = Mul(axes, seen_cells)
    axis_list = Reshape(seen_axes, any_length)
    pattern_list = GatherElements(pattern_of, axis_list)
    cell_patterns = Reshape(pattern_list, axes_shape)

    # The trunk. onnxruntime runs an operator's last-written input first, so in this order it
    # adds each axis as it gathers it, and a batch stays in the processor's cache.
    p0, p1, p2, p3 = Split <axis = 1, num_outputs = 4> (cell_patterns)
    r0 = Gather(by_pattern, p0)
    r1 = Gather(by_pattern, p1)
    r2 = Gather(by_pattern, p2)
    r3 = Gather(by_pattern, p3)
    s1 = Add(r0, r1)
    s2 = Add(s1, r2)
    s3 = Add(s2, r3)
    features = Relu(s3)
    pooled = MatMul(pooling, features)
    h0 = Gemm(pooled, patterns_hidden, patterns_hidden_bias)
    hidden = Relu(h0)
    trunk_value = MatMul(hidden, value_column)
    w0 = Gemm(hidden, patterns_policy, patterns_policy_bias)
    weights = Unsqueeze(w0, second_axis)
    feature_columns = Transpose <perm = [0, 2, 1]> (features)
    priors = MatMul(weights, feature_columns)

    {head}
    value_list = Reshape(board_value, any_length)
    value = Tanh(value_list)
    logits = Add(priors, to_logits)
    clipped = Clip(logits, least_logit, most_logit)
    learnt_line = Mul(clipped, seen)
    learnt = Reshape(learnt_line, board_shape)
    most_urgent = Max(p0, p1, p2, p3)
    urgent_list = Reshape(most_urgent, any_length)
    bonus_list = GatherElements(bonus_of, urgent_list)
    bonus = Reshape(bonus_list, board_shape)
    with_bonus = Add(learnt, bonus)
    has_begun = ReduceMax <keepdims = 0> (marks, square_axes)
    once_begun = Mul(with_bonus, has_begun)
    scores = Add(once_begun, centre_prior)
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
    lead = ReduceSum(square, square_axes)
    is_untold = Equal(is_first, zero)
    colour = Where(is_untold, lead, is_first)
    is_second = Less(colour, zero)
    colour_offset = Where(is_second, second_colour, first_colour)
    either_axes = Add(ahead, behind)
    axes = Add(either_axes, colour_offset)
"""

_EMPTY_CELLS = "is_seen = Equal(marks, zero)"

_NEAR_CELLS = """
    near_along_rows = MatMul(marks, band)
    marks_nearby = MatMul(band, near_along_rows)
    too_many = Mul(marks, most_nearby)
    is_seen = Greater(marks_nearby, too_many)
"""


def graph_of(network: PatternNetwork) -> onnx.ModelProto:
    config, rays = network.config, rays_of(network.config.rule)
    if isinstance(network.head, RingHead):
        head, weights = ring_head_graph(network.head)
    else:
        head, weights = mixer_graph(config.board_size, network.channels)
    model = onnx.parser.parse_model(
        _GRAPH.format(
            cells=config.cell_count,
            rays=_RAYS_OF_FOUR if rays.reach == LENGTH else _RAYS_OF_FIVE,
            axes=_AXES_BY_COLOUR if len(rays.rows) > 1 else _AXES,
            is_seen=_NEAR_CELLS if network.looks_only_near else _EMPTY_CELLS,
            head=head,
        )
    )
    tensors = initializers_of(network.patterns()) | _look_ups(network) | _constants(network)
    used = {name for node in model.graph.node for name in node.input}
    model.graph.initializer.extend(
        onnx.numpy_helper.from_array(array, name)
        for name, array in (tensors | weights).items()
        if name in used
    )
    # onnxruntime fuses an Add with its convolution only if it knows that their shapes are the same.
    size = config.board_size
    model.graph.value_info.extend(
        onnx.helper.make_tensor_value_info(
            name, onnx.TensorProto.FLOAT, ["batch", channels, size, size]
        )
        for name, channels in (("square", 1), ("planes0", network.channels))
        if name in used
    )
    return model


def _kernels(weights: Array) -> Array:
    """A 3x3 kernel for each channel of `[channel, direction]`."""
    kernels, (rows, columns) = np.zeros((len(weights), 1, 3, 3), np.float32), 1 + DIRECTIONS.T
    kernels[:, 0, rows, columns] = weights
    return kernels


def _look_ups(network: PatternNetwork) -> dict[str, Array]:
    """A ray that points behind has its kind in the second half of `ray_kinds`.

    An axis between two walls gets pattern 0 to itself: no cell that is looked at has four such.
    """
    config = network.config
    rays, axes = rays_of(config.rule), axes_of(config)
    kinds, kind_count = rays.kinds.astype(np.int16), rays.rows.shape[-1]
    neighbours, itself = _kernels(np.eye(len(DIRECTIONS))), np.pad(np.ones((1, 1), np.float32), 1)
    return {
        "neighbours": neighbours,
        "doubling1": itself + 4 * neighbours,
        "doubling2": itself + 16 * neighbours,
        "one_further": 4 * neighbours,
        "ray_offsets": np.repeat(np.array([0, len(kinds)], np.float32), AXES),
        "ray_kinds": np.concatenate([kinds * kind_count, kinds]),
        "first_colour": np.array(0, np.int32),
        "second_colour": np.array(kind_count**2, np.int32),
        "axis_patterns": np.append(0, 1 + axes.patterns.flat[1:]).astype(np.int16),
        "table_rows": np.vstack([axes.rows[0], axes.rows]).astype(np.int16),
        "bonuses": np.append(-MOST_LOGIT, URGENT * axes.urgencies).astype(np.int8),
    }


def _constants(network: PatternNetwork) -> dict[str, Array]:
    size, cells = network.config.board_size, network.config.cell_count
    floats = {
        "zero": 0,
        "two": 2,
        "unit": UNIT,
        "most_nearby": (2 * NEAR + 1) ** 2,
        "least_logit": -MOST_LOGIT,
        "most_logit": MOST_LOGIT,
        "pooling": [POOLING] * cells,
        "pooling_share": POOLING,
        "band": abs(np.arange(size) - np.arange(size)[:, None]) <= NEAR,
        "centre_prior": network.centre_prior.numpy(),
    }
    integers = {
        "any_length": [-1],
        "second_axis": [1],
        "square_axes": [2, 3],
        "board_shape": [-1, cells],
        "square_shape": [-1, 1, size, size],
        "rays_shape": [-1, len(DIRECTIONS), size, size],
        "axes_shape": [-1, AXES * cells],
        "channels_last": [-1, size, size, network.channels],
        "channel_rows": [-1, cells, network.channels],
        "line_shape": [-1, 1, cells],
    }
    return {name: np.array(x, np.float32) for name, x in floats.items()} | {
        name: np.array(x, np.int64) for name, x in integers.items()
    }

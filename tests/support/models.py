"""ONNX files such as another tool might write, whose answers are known by construction."""

import hashlib

import numpy as np
from onnx import TensorProto, helper, numpy_helper


def favourite_cell_model(
    cell,
    size=3,
    win_length=None,
    *,
    batch="batch",
    nan_with_marks=None,
    value=None,
    value_per_mark=0,
    **metadata,
):
    """A model that scores one cell 1 and the rest 0. Metadata set to None is left out."""
    cells = size * size
    constants = {"zero": 0, "bias": np.eye(cells)[cell]}
    nodes = [helper.make_node("Mul", ["board", "zero"], ["nothing"])]
    if nan_with_marks:  # 0 / (marks - n)
        constants |= {"ones": np.ones((cells, 1)), "n": nan_with_marks}
        nodes = [
            helper.make_node("Mul", ["board", "zero"], ["zeros"]),
            helper.make_node("Abs", ["board"], ["marks"]),
            helper.make_node("MatMul", ["marks", "ones"], ["count"]),
            helper.make_node("Sub", ["count", "n"], ["gap"]),
            helper.make_node("Div", ["zeros", "gap"], ["nothing"]),
        ]
    nodes.append(helper.make_node("Add", ["nothing", "bias"], ["scores"]))
    if value is not None:
        constants |= {"per_mark": np.full((cells, 1), value_per_mark), "base": value}
        nodes += [
            helper.make_node("Abs", ["board"], ["taken"]),
            helper.make_node("MatMul", ["taken", "per_mark"], ["gain"]),
            helper.make_node("Add", ["gain", "base"], ["value"]),
        ]
        metadata = {"has_value": 1} | metadata
    return _model(nodes, constants, size, win_length, batch, **metadata)


def laborious_model(rounds, *, per_mark=False, width=256):
    """A 3x3 model that favours cell 4, after that many products of two matrices for each board.

    With `per_mark`, it is that many for each mark past the seventh, and none before.
    """
    node, info = helper.make_node, helper.make_tensor_value_info
    body = helper.make_graph(
        [node("MatMul", ["held", "unit"], ["next"]), node("Identity", ["go"], ["go_on"])],
        "round",
        [
            info("index", TensorProto.INT64, []),
            info("go", TensorProto.BOOL, []),
            info("held", TensorProto.FLOAT, None),
        ],
        [info("go_on", TensorProto.BOOL, []), info("next", TensorProto.FLOAT, None)],
    )
    nodes = [
        node("Abs", ["board"], ["marks"]),
        node("MatMul", ["marks", "weights"], ["weighed"]),
        node("Add", ["weighed", "base"], ["effort"]),
        node("Relu", ["effort"], ["efforts"]),
        node("ReduceSum", ["efforts"], ["total"], keepdims=0),
        node("Cast", ["total"], ["count"], to=TensorProto.INT64),
        node("Loop", ["count", "", "unit"], ["product"], body=body),
        node("ReduceMin", ["product"], ["zero"], keepdims=0),
        node("Mul", ["board", "zero"], ["nothing"]),
        node("Add", ["nothing", "bias"], ["scores"]),
    ]
    constants = {"unit": np.eye(width), "bias": np.eye(9)[4]}
    constants["weights"] = np.full((9, 1), rounds * per_mark)
    constants["base"] = -7 * rounds if per_mark else rounds
    return _model(nodes, constants, 3)


def batch_dependent_model():
    """On 3x3 it favours cell 1 over cell 2 by a hair when alone, and cell 2 in any company."""
    node = helper.make_node
    nodes = [
        node("Mul", ["board", "zero"], ["nothing"]),
        node("Size", ["board"], ["cells"]),
        node("Cast", ["cells"], ["count"], to=TensorProto.FLOAT),
        node("Min", ["count", "two_boards"], ["company"]),
        node("Mul", ["company", "nudge"], ["nudged"]),
        node("Add", ["nudged", "bias"], ["row"]),
        node("Add", ["nothing", "row"], ["scores"]),
    ]
    cell = np.eye(9)
    bias = (1 + 13.5e-4) * cell[1] + cell[2]
    return _model(nodes, {"zero": 0, "two_boards": 18, "nudge": 1e-4 * cell[2], "bias": bias}, 3)


def wide_model(width):
    """A 3x3 model of 4 * width**2 bytes."""
    shapes = {"first": (9, width), "second": (width, width), "third": (width, 9)}
    nodes = [
        helper.make_node("MatMul", ["board", "first"], ["a"]),
        helper.make_node("Relu", ["a"], ["b"]),
        helper.make_node("MatMul", ["b", "second"], ["c"]),
        helper.make_node("MatMul", ["c", "third"], ["scores"]),
    ]
    return _model(nodes, {k: np.full(v, 1e-3, np.float32) for k, v in shapes.items()}, 3)


def _model(nodes, constants, size, win_length=None, batch="batch", **metadata):
    cells = size * size
    outputs = {"scores": cells} | ({"value": 1} if nodes[-1].output == ["value"] else {})
    graph = helper.make_graph(
        nodes,
        "favourite",
        [helper.make_tensor_value_info("board", TensorProto.FLOAT, [batch, cells])],
        [
            helper.make_tensor_value_info(k, TensorProto.FLOAT, [batch, n])
            for k, n in outputs.items()
        ],
        [numpy_helper.from_array(np.asarray(v, np.float32), k) for k, v in constants.items()],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=9)
    properties = {"format_version": 1, "board_size": size, "win_length": win_length or size}
    properties |= metadata
    helper.set_model_props(
        model, {f"tictactoe.{k}": str(v) for k, v in properties.items() if v is not None}
    )
    return model.SerializeToString()


def version_of(content):
    return hashlib.sha256(content).hexdigest()[:12]


def put(path, content):
    """Replace a file in one step."""
    draft = path.with_name(".draft")
    draft.write_bytes(content)
    draft.replace(path)
    return path

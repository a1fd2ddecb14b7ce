"""ONNX files such as another tool might write, whose answers are known by construction."""

import hashlib

import numpy as np
from onnx import TensorProto, helper, numpy_helper


def favourite_cell_model(
    cell, size=3, win_length=None, *, batch="batch", nan_with_marks=None, **metadata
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
    graph = helper.make_graph(
        [*nodes, helper.make_node("Add", ["nothing", "bias"], ["scores"])],
        "favourite",
        [helper.make_tensor_value_info("board", TensorProto.FLOAT, [batch, cells])],
        [helper.make_tensor_value_info("scores", TensorProto.FLOAT, [batch, cells])],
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

"""`--describe`: what an ONNX file holds, and what keeps it from being served."""

import math
import shlex
from collections.abc import Iterator
from pathlib import Path

import onnx

from tictactoe_export._foreign import metadata_of, read_graph, side_files
from tictactoe_export._graph import fed_inputs, stated_shape
from tictactoe_game import InputError
from tictactoe_runtime import OnnxPolicy
from tictactoe_runtime.contract import HISTORY_NAME, INPUT_NAME, OUTPUT_NAME, open_session

_LONGEST_TEXT = 60


def describe(path: Path) -> str:
    model = read_graph(path)
    opsets = (f"{_plain(each.domain)} {each.version}".strip() for each in model.opset_import)
    sections = {
        "Inputs": [_tensor(each) for each in fed_inputs(model)],
        "Outputs": [_tensor(each) for each in model.graph.output],
        "Metadata": [f"{_plain(p.key)} = {_plain(p.value)}" for p in model.metadata_props],
        "Graph": [
            f"{len(model.graph.node):,} nodes, "
            f"{sum(math.prod(each.dims) for each in model.graph.initializer):,} weights, "
            f"opset {', '.join(opsets)}"
        ],
    }
    try:
        policy = OnnxPolicy.load(path)
    except InputError as error:
        reasons = list(_obstacles(path, model)) or [str(error)]
        sections |= {"It cannot be served as it is": reasons, **_remedy(path, model)}
    else:
        facts = [
            f"it plays {policy.config.name}",
            f"it has {'a' if policy.has_value else 'no'} value",
        ]
        facts += [f"it needs the last {policy.history} moves"] * bool(policy.history)
        sections["It can be served"] = facts
    return "\n".join(
        "\n  ".join([f"{title}:", *(lines or ["none"])]) for title, lines in sections.items()
    )


def _obstacles(path: Path, model: onnx.ModelProto) -> Iterator[str]:
    """The server stops at the first. These are the usual ones, all at once."""
    try:
        open_session(path, side_files=True)
    except InputError as error:
        yield str(error).rstrip(".")
    if files := side_files(path):
        yield f"its weights are in another file: {', '.join(_plain(each.name) for each in files)}"
    if not any(each.key.startswith("tictactoe.") for each in model.metadata_props):
        yield "its metadata does not name its game"
    else:
        try:
            metadata_of(model, path)
        except InputError as error:
            yield str(error).rstrip(".")
    inputs = [each for each in fed_inputs(model) if each.name != HISTORY_NAME]
    if len(inputs) != 1:
        yield f"it has {len(inputs)} inputs, where the server gives one board"
    elif inputs[0].name != INPUT_NAME or not _is_flat_floats(inputs[0]):
        yield f"its input is not {INPUT_NAME}, as float32 [batch, cells]"
    if inputs and (batch := next(iter(stated_shape(inputs[0])), None)):
        yield f"its batch size is fixed at {batch}"
    if not any(each.name == OUTPUT_NAME and _is_flat_floats(each) for each in model.graph.output):
        yield f"it has no output {OUTPUT_NAME}, as float32 [batch, cells]"


def _remedy(path: Path, model: onnx.ModelProto) -> dict[str, list[str]]:
    inputs = fed_inputs(model)
    if len(inputs) != 1:
        return {}
    side, planes = None, None
    match stated_shape(inputs[0])[1:]:
        case [count, rows, columns] if rows == columns:
            side, planes = rows, count
        case [rows, columns, count] if rows == columns:
            side, planes = rows, count
        case [rows, columns] if rows == columns:
            side, planes = rows, 1
        case [int(cells)] if math.isqrt(cells) ** 2 == cells:
            side, planes = math.isqrt(cells), 1
    flags = f"--board-size {side or 'N'} --win-length K"
    flags += "" if planes == 1 else f" --planes <its {planes or 'input'} planes>"
    return {
        "To convert it": [f"tictactoe-export {shlex.quote(str(path))} {flags} --output NEW.onnx"]
    }


def _is_flat_floats(tensor: onnx.ValueInfoProto) -> bool:
    is_float = tensor.type.tensor_type.elem_type == onnx.TensorProto.FLOAT
    return is_float and len(stated_shape(tensor)) in (0, 2)


def _tensor(tensor: onnx.ValueInfoProto) -> str:
    stated = tensor.type.tensor_type
    if stated.elem_type not in onnx.helper.get_all_tensor_dtypes():
        return f"{_plain(tensor.name)}: not a tensor"
    sizes = (str(size.dim_value or _plain(size.dim_param) or "?") for size in stated.shape.dim)
    kind = onnx.helper.tensor_dtype_to_np_dtype(stated.elem_type)
    return f"{_plain(tensor.name)}: {kind} [{', '.join(sizes)}]"


def _plain(text: str) -> str:
    """A file's text, cut short, and with nothing in it that a terminal would obey."""
    shown = "".join(each if each.isprintable() else "?" for each in str(text)[:_LONGEST_TEXT])
    return shown + (f"... ({len(text):,} characters)" if len(text) > _LONGEST_TEXT else "")

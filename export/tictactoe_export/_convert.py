"""A torch network as an ONNX graph."""

import io
import logging
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout

import onnx
import torch
from google.protobuf.message import Message
from torch import nn

from tictactoe_export._errors import UnfitModelError, gist
from tictactoe_export._graph import finished
from tictactoe_policy import TicTacToePolicy
from tictactoe_runtime.contract import INPUT_NAME, OUTPUT_NAME, VALUE_NAME, ModelMetadata

_OPSET = 18

_FIXED_BATCH = (
    "The module fixes its batch size when it is traced; "
    "take that from x.shape[0], and do not loop over the boards."
)

# What torch's exporter says of a module that it cannot take, and the cause and remedy.
_REFUSALS = {
    r"No ONNX function found for <\w+\(op='([\w.]+)'": (
        "The operator {} cannot be exported to ONNX; replace it with others."
    ),
    r"(?i)data-dependent": (
        "The module's control flow or shapes depend on its input's values, which cannot be "
        "exported; use torch.where in place of if, .item() or a boolean index."
    ),
    r"(?i)constraints violated|specialized it to|user-specified ranges": _FIXED_BATCH,
}


def to_onnx(policy: TicTacToePolicy) -> bytes:
    model = trace(policy.for_export().eval(), (policy.config.cell_count,), policy.has_value)
    facts = policy.config, policy.architecture, policy.parameter_count, policy.has_value
    return finished(model, ModelMetadata(*facts, policy.patterns))


def trace(module: nn.Module, board_shape: tuple[int, ...], has_value: bool) -> onnx.ModelProto:
    example = torch.zeros(2, *board_shape)  # an example of 1 would fix the batch size
    try:
        with _quiet_exporter():
            program = torch.onnx.export(
                module,
                (example,),
                input_names=[INPUT_NAME],
                output_names=[OUTPUT_NAME, VALUE_NAME] if has_value else [OUTPUT_NAME],
                dynamic_shapes=({0: "batch"},),
                opset_version=_OPSET,
                dynamo=True,
                verbose=False,
            )
    except Exception as error:  # the exporter runs the user's code
        raise _explained(error) from error
    assert program is not None  # only the older exporter returns nothing
    model: onnx.ModelProto = program.model_proto
    if model.graph.input[0].type.tensor_type.shape.dim[0].dim_value:
        raise UnfitModelError(_FIXED_BATCH)
    _strip_notes(model)
    return model


def _explained(error: BaseException) -> UnfitModelError:
    causes = [error]
    while cause := causes[-1].__cause__:
        causes.append(cause)
    for pattern, sentence in _REFUSALS.items():
        if match := re.search(pattern, "\n".join(map(str, causes))):
            return UnfitModelError(sentence.format(*match.groups()))
    return UnfitModelError(
        f"torch cannot export the module ({gist(causes[-1])}); "
        "keep its forward to plain tensor operations."
    )


def _strip_notes(message: Message) -> None:
    """The exporter's notes hold stack traces, with the paths of the machine that ran it."""
    for field, value in message.ListFields():
        if field.name in ("doc_string", "metadata_props"):
            message.ClearField(field.name)
        elif field.message_type:
            for child in [value] if isinstance(value, Message) else value:
                _strip_notes(child)


@contextmanager
def _quiet_exporter() -> Iterator[None]:
    """It warns of its own deprecations, and prints pages about a failure that we put in a line."""
    level, unheard = logging.root.manager.disable, io.StringIO()
    logging.disable()
    try:
        with (
            warnings.catch_warnings(action="ignore"),
            redirect_stdout(unheard),
            redirect_stderr(unheard),
        ):
            yield
    finally:
        logging.disable(level)

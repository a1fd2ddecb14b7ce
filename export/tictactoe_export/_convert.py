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

_FIXES_ITS_BATCH = r"(?i)constraints violated|specialized it to|user-specified ranges"

# What torch's exporter says of a module that it cannot take, and the cause and remedy.
_REFUSALS = {
    r"No ONNX function found for <\w+\(op='([\w.]+)'": (
        "The operator {} cannot be exported to ONNX; replace it with others."
    ),
    r"(?i)data-dependent": (
        "The module's control flow or shapes depend on its input's values, which cannot be "
        "exported; use torch.where in place of if, .item() or a boolean index."
    ),
}


class FixedBatchError(UnfitModelError):
    """Tracing the module fixes its batch size, as a loop over the boards does."""


def to_onnx(policy: TicTacToePolicy) -> bytes:
    model = policy.for_export()
    if isinstance(model, nn.Module):
        model = trace(model.eval(), (policy.config.cell_count,), policy.has_value)
    facts = policy.config, policy.architecture, policy.parameter_count, policy.has_value
    return finished(model, ModelMetadata(*facts, policy.patterns, plays_set_ups=True))


def trace(
    module: nn.Module, board_shape: tuple[int, ...], has_value: bool, fixed_batch: int | None = None
) -> onnx.ModelProto:
    example = torch.zeros(fixed_batch or 2, *board_shape)  # an example of 1 fixes the batch size
    outputs = [OUTPUT_NAME, VALUE_NAME] if has_value else [OUTPUT_NAME]
    is_script = any(isinstance(part, torch.jit.ScriptModule) for part in module.modules())
    export = _export_script if is_script else _export
    try:
        with quiet_torch():
            model = export(module, example, outputs, is_dynamic=not fixed_batch)
    except Exception as error:  # the exporter runs the user's code
        raise _explained(error) from error
    if not fixed_batch and model.graph.input[0].type.tensor_type.shape.dim[0].dim_value:
        raise FixedBatchError(FixedBatchError.__doc__)
    _strip_notes(model)
    return model


def _export(
    module: nn.Module, example: torch.Tensor, outputs: list[str], is_dynamic: bool
) -> onnx.ModelProto:
    program = torch.onnx.export(
        module,
        (example,),
        input_names=[INPUT_NAME],
        output_names=outputs,
        dynamic_shapes=({0: "batch"},) if is_dynamic else None,
        opset_version=_OPSET,
        dynamo=True,
        verbose=False,
    )
    assert program is not None  # only the older exporter returns nothing
    model: onnx.ModelProto = program.model_proto
    return model


def _export_script(
    module: nn.Module, example: torch.Tensor, outputs: list[str], is_dynamic: bool
) -> onnx.ModelProto:
    """Only torch's older exporter takes TorchScript."""
    content = io.BytesIO()
    torch.onnx.export(
        torch.jit.trace(module, example, check_trace=False),  # type: ignore[no-untyped-call]
        (example,),
        content,  # type: ignore[arg-type]
        input_names=[INPUT_NAME],
        output_names=outputs,
        dynamic_axes={INPUT_NAME: {0: "batch"}} if is_dynamic else None,
        opset_version=_OPSET,
        dynamo=False,
    )
    return onnx.load_from_string(content.getvalue())


def _explained(error: BaseException) -> UnfitModelError:
    causes = [error]
    while cause := causes[-1].__cause__:
        causes.append(cause)
    said = "\n".join(map(str, causes))
    for pattern, sentence in _REFUSALS.items():
        if match := re.search(pattern, said):
            return UnfitModelError(sentence.format(*match.groups()))
    if re.search(_FIXES_ITS_BATCH, said):
        return FixedBatchError(FixedBatchError.__doc__)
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
def quiet_torch() -> Iterator[None]:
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

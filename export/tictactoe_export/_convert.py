"""A torch network as the bytes of an ONNX file."""

import copy
import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import onnx
import torch
from google.protobuf.message import Message

from tictactoe_policy import TicTacToePolicy
from tictactoe_runtime.metadata import INPUT_NAME, OUTPUT_NAME, ModelMetadata

_OPSET = 18


def to_onnx(policy: TicTacToePolicy) -> bytes:
    example = torch.zeros(2, policy.config.cell_count)  # an example of 1 would fix the batch size
    with _quiet_exporter():
        program = torch.onnx.export(
            copy.deepcopy(policy.network).eval(),
            (example,),
            input_names=[INPUT_NAME],
            output_names=[OUTPUT_NAME],
            dynamic_shapes=({0: "batch"},),
            opset_version=_OPSET,
            dynamo=True,
            verbose=False,
        )
    assert program is not None  # only the older exporter returns nothing
    model = program.model_proto
    _strip_notes(model)
    metadata = ModelMetadata(policy.config, policy.architecture, policy.parameter_count)
    onnx.helper.set_model_props(model, metadata.to_properties())
    onnx.checker.check_model(model)
    content: bytes = model.SerializeToString(deterministic=True)
    return content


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
    """It warns of its own deprecations and of optional packages, which no user can act on."""
    logger = logging.getLogger("torch.onnx")
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logger.setLevel(level)

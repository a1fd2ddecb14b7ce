"""Turns a checkpoint, a torch module or program, or an ONNX file into a checked model file."""

from tictactoe_export._errors import ExportError
from tictactoe_export._export import (
    export_checkpoint,
    export_module,
    export_onnx,
    export_policy,
    export_program,
)

__all__ = [
    "ExportError",
    "export_checkpoint",
    "export_module",
    "export_onnx",
    "export_policy",
    "export_program",
]

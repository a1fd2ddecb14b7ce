"""Turns a checkpoint, a torch module or a foreign ONNX file into a checked model file."""

from tictactoe_export._errors import ExportError
from tictactoe_export._export import export_checkpoint, export_module, export_onnx, export_policy

__all__ = ["ExportError", "export_checkpoint", "export_module", "export_onnx", "export_policy"]

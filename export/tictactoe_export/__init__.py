"""Turns a checkpoint into an ONNX file that has been checked against it."""

from tictactoe_export._export import ExportError, export_checkpoint, export_policy

__all__ = ["ExportError", "export_checkpoint", "export_policy"]

"""Runs exported policies on onnxruntime, one board at a time or in batches."""

from tictactoe_runtime._batches import BatchResult, Evaluation
from tictactoe_runtime._bundled import bundled_models
from tictactoe_runtime._execution import ONE_CORE, Execution
from tictactoe_runtime._policy import ModelFileError, OnnxPolicy, version_of
from tictactoe_runtime._session import ModelOutputError

__all__ = [
    "ONE_CORE",
    "BatchResult",
    "Evaluation",
    "Execution",
    "ModelFileError",
    "ModelOutputError",
    "OnnxPolicy",
    "bundled_models",
    "version_of",
]

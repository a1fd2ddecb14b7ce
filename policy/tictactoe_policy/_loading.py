"""A policy from either kind of file."""

from pathlib import Path
from typing import TYPE_CHECKING

import tictactoe_policy
from tictactoe_runtime import OnnxPolicy

if TYPE_CHECKING:
    from tictactoe_policy import TicTacToePolicy


def load_policy(path: Path) -> "OnnxPolicy | TicTacToePolicy":
    """The package imports torch, which takes seconds, only when a checkpoint needs it."""
    if path.suffix.lower() == ".onnx":
        return OnnxPolicy.load(path)
    return tictactoe_policy.TicTacToePolicy.load(path)

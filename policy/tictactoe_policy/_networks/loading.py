"""A policy from either kind of file."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

import tictactoe_policy
from tictactoe_game import InputError
from tictactoe_runtime import OnnxPolicy, bundled_models

if TYPE_CHECKING:
    from tictactoe_policy import TicTacToePolicy

_CHECKPOINTS = Path(__file__).parents[1] / "checkpoints"


def find_model(name: str) -> Path:
    """A file, or else a bundled model."""
    path = Path(name) if Path(name).is_file() else bundled_models().get(name)
    if path is None:
        names = ", ".join(bundled_models())
        raise InputError(f"The file {name} does not exist; the bundled models are {names}.")
    return path


def load_checkpoint(name: str | os.PathLike[str]) -> "TicTacToePolicy":
    """A file, or else a bundled model as a network that can learn."""
    load = tictactoe_policy.TicTacToePolicy.load
    if Path(name).is_file() or str(name) not in bundled_models():
        return load(name)
    model = OnnxPolicy.bundled(str(name))
    if model.patterns:  # its ONNX file has every weight, so it ships with no checkpoint
        return tictactoe_policy.TicTacToePolicy._of_patterns(model.config, model.patterns)
    return load(_CHECKPOINTS / f"{name}.pt")


def load_policy(path: Path) -> "OnnxPolicy | TicTacToePolicy":
    """The package imports torch, which takes seconds, only when a checkpoint needs it."""
    if path.suffix.lower() == ".onnx":
        return OnnxPolicy.load(path)
    return tictactoe_policy.TicTacToePolicy.load(path)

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
    """A file, or else what a bundled model was exported from. Large boards share gomoku's."""
    load = tictactoe_policy.TicTacToePolicy.load
    if Path(name).is_file() or str(name) not in bundled_models():
        return load(name)
    if (path := _CHECKPOINTS / f"{name}.pt").exists():
        return load(path)
    return load(_CHECKPOINTS / "15x15-k5.pt").on_board(OnnxPolicy.bundled(str(name)).board_size)


def load_policy(path: Path) -> "OnnxPolicy | TicTacToePolicy":
    """The package imports torch, which takes seconds, only when a checkpoint needs it."""
    if path.suffix.lower() == ".onnx":
        return OnnxPolicy.load(path)
    return tictactoe_policy.TicTacToePolicy.load(path)

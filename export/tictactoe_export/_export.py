"""Convert, verify, then write. torch is imported late, so the command can name a missing extra."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

import tictactoe_policy
from tictactoe_game import InputError
from tictactoe_support.files import check_writable, write_atomically

if TYPE_CHECKING:
    from tictactoe_policy import TicTacToePolicy
    from tictactoe_runtime import OnnxPolicy

_Path = str | os.PathLike[str]


class ExportError(RuntimeError):
    """The converted model does not behave as the checkpoint does, so nothing was written."""


def export_checkpoint(checkpoint: _Path, output: _Path) -> "OnnxPolicy":
    """Export the policy in a checkpoint file; see `export_policy`."""
    check_writable(output)
    if Path(output).exists() and Path(output).samefile(checkpoint):
        raise InputError(f"The output would overwrite the checkpoint {checkpoint}; name another.")
    return export_policy(tictactoe_policy.TicTacToePolicy.load(checkpoint), output)


def export_policy(policy: "TicTacToePolicy", output: _Path) -> "OnnxPolicy":
    """Write one self-contained file, once onnxruntime has matched torch. Return it, loaded."""
    from tictactoe_export._convert import to_onnx
    from tictactoe_export._verify import first_difference
    from tictactoe_runtime import OnnxPolicy

    check_writable(output)
    content = to_onnx(policy)
    exported = OnnxPolicy(content, Path(output).stem)
    if difference := first_difference(policy, exported):
        raise ExportError(
            f"onnxruntime does not match torch, so nothing was written: {difference}."
        )
    write_atomically(output, content)
    return exported

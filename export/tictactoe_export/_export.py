"""Convert, verify, then write. torch is imported late, so the command can name a missing extra."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import tictactoe_policy
from tictactoe_game import GameConfig, InputError
from tictactoe_support.files import check_writable, write_atomically

if TYPE_CHECKING:
    from torch import nn

    from tictactoe_export._meaning import Scores
    from tictactoe_export._verify import Conversion
    from tictactoe_policy import TicTacToePolicy
    from tictactoe_runtime import OnnxPolicy

_Path = str | os.PathLike[str]


def export_checkpoint(checkpoint: _Path, output: _Path) -> "OnnxPolicy":
    """Export the policy in a checkpoint file; see `export_policy`."""
    check_output(output, checkpoint, "checkpoint")
    return export_policy(tictactoe_policy.TicTacToePolicy.load(checkpoint), output)


def export_policy(policy: "TicTacToePolicy", output: _Path) -> "OnnxPolicy":
    """Write one self-contained file, once onnxruntime has matched torch. Return it, loaded."""
    from tictactoe_export._convert import to_onnx
    from tictactoe_export._verify import Conversion

    check_writable(output)
    return _write(Conversion(to_onnx(policy), policy.predict), output)


def export_module(
    module: "nn.Module",
    config: GameConfig,
    output: _Path,
    *,
    planes: Sequence[str] | None = None,
    scores: "Scores | None" = None,
    value_range: tuple[float, float] | None = None,
) -> "OnnxPolicy":
    """Export any module, as it behaves in evaluation mode; see `export_policy`.

    It takes `[batch, N*N]` boards in the mover's view, or with `planes` `[batch, plane, N, N]`.
    It returns a score for each cell, or a pair of those and the mover's expected result.
    `scores` says whether they are "logits" or "probabilities", and `value_range` gives the values
    of a sure loss and a sure win. Both are needed only where the module does not make it plain.
    """
    from tictactoe_export._meaning import Meaning
    from tictactoe_export._module import convert_module
    from tictactoe_export._planes import Encoding

    check_writable(output)
    told = Meaning(scores, value_range)
    return _write(convert_module(module, Encoding.of(config, planes), told), output)


def export_onnx(
    source: _Path,
    config: GameConfig,
    output: _Path,
    *,
    planes: Sequence[str] | None = None,
    scores: "Scores | None" = None,
    value_range: tuple[float, float] | None = None,
) -> "OnnxPolicy":
    """Adopt an ONNX file from elsewhere, whose input and outputs are as for `export_module`."""
    from tictactoe_export._foreign import convert_foreign, side_files
    from tictactoe_export._meaning import Meaning
    from tictactoe_export._planes import Encoding

    check_output(output, source, "original")
    for side_file in side_files(Path(source)):
        check_output(output, side_file, "weights")
    told = Meaning(scores, value_range)
    return _write(convert_foreign(Path(source), Encoding.of(config, planes), told), output)


def check_output(output: _Path, source: _Path, role: str) -> None:
    check_writable(output)
    if Path(output).exists() and Path(source).exists() and Path(output).samefile(source):
        raise InputError(f"The output would overwrite the {role} {source}; name another.")


def _write(conversion: "Conversion", output: _Path) -> "OnnxPolicy":
    from tictactoe_export._verify import verified

    exported = verified(conversion, Path(output).stem)
    write_atomically(output, conversion.content)
    return exported

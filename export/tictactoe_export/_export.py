"""Convert, verify, then write. torch is imported late, so the command can name a missing extra."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

import tictactoe_policy
from tictactoe_export._io_spec import IoSpec, check_io_spec
from tictactoe_game import GameConfig, InputError
from tictactoe_support.files import check_writable, write_atomically

if TYPE_CHECKING:
    from torch import nn

    from tictactoe_export._verify import Conversion
    from tictactoe_policy import TicTacToePolicy
    from tictactoe_runtime import OnnxPolicy

_Path = str | os.PathLike[str]


def export_checkpoint(
    checkpoint: _Path, output: _Path, *, board_size: int | None = None, quantize: bool = False
) -> "OnnxPolicy":
    """Export the policy in a checkpoint file; see `export_policy`.

    A pattern or line network can be exported for another `board_size` than it was trained on.
    """
    check_output(output, checkpoint, "checkpoint")
    policy = tictactoe_policy.TicTacToePolicy.load(checkpoint)
    policy = policy if board_size is None else policy.on_board(board_size)
    return export_policy(policy, output, quantize=quantize)


def export_policy(
    policy: "TicTacToePolicy", output: _Path, *, quantize: bool = False
) -> "OnnxPolicy":
    """Write one self-contained file, once onnxruntime has matched torch. Return it, loaded.

    With `quantize` it is in 8 bits, and its `trade_off` says how fast and how alike it is. One that
    is no faster, or plays clearly worse, is refused.
    """
    from tictactoe_export._convert import to_onnx
    from tictactoe_export._verify import Conversion

    check_writable(output)
    reference = policy.as_reference()
    conversion = Conversion(
        to_onnx(policy),
        lambda positions: reference.predict(positions.views),
        largest_sums=policy.largest_sums,
    )
    return _write(conversion, output, quantize)


def export_module(
    module: "nn.Module",
    config: GameConfig,
    output: _Path,
    *,
    quantize: bool = False,
    **io_spec: Unpack[IoSpec],
) -> "OnnxPolicy":
    """Export any module, as it behaves in evaluation mode; see `export_policy`.

    It takes `[batch, N*N]` boards in the mover's view, or the `planes` that are named. Among its
    outputs are a score for each cell, and perhaps the mover's expected result. The others
    are needed only where the module does not make them plain.
    """
    from tictactoe_export._module import convert_module, evaluating

    _check_flags(config, io_spec)
    check_writable(output)
    with evaluating(module) as network:
        return _write(convert_module(network, config, io_spec), output, quantize)


def export_program(
    source: _Path,
    config: GameConfig,
    output: _Path,
    *,
    quantize: bool = False,
    **io_spec: Unpack[IoSpec],
) -> "OnnxPolicy":
    """Export a TorchScript file, a `.pt2` or a `.zip` of stable-baselines3; see `export_module`.

    Each can run code when it is loaded, so name only a file that you trust.
    """
    from tictactoe_export._module import convert_module, evaluating
    from tictactoe_export._programs import load_program

    _check_flags(config, io_spec)
    check_output(output, source, "original")
    module, input_shape = load_program(Path(source))
    with evaluating(module) as network:
        return _write(convert_module(network, config, io_spec, input_shape), output, quantize)


def export_onnx(
    source: _Path,
    config: GameConfig,
    output: _Path,
    *,
    quantize: bool = False,
    **io_spec: Unpack[IoSpec],
) -> "OnnxPolicy":
    """Adopt an ONNX file from elsewhere, whose input and outputs are as for `export_module`."""
    from tictactoe_export._foreign import as_served, convert_foreign, side_files

    _check_flags(config, io_spec)
    check_output(output, source, "original")
    for side_file in side_files(Path(source)):
        check_output(output, side_file, "weights")
    if quantize and not any(io_spec.values()) and (served := as_served(Path(source), config)):
        return _write(served, output, quantize)
    return _write(convert_foreign(Path(source), config, io_spec), output, quantize)


def _check_flags(config: GameConfig, io_spec: IoSpec) -> None:
    from tictactoe_export._planes import encodings_for

    check_io_spec(io_spec)
    encodings_for(config, io_spec)  # which names a slip in the planes


def check_output(output: _Path, source: _Path, role: str) -> None:
    check_writable(output)
    if Path(output).exists() and Path(source).exists() and Path(output).samefile(source):
        raise InputError(f"The output would overwrite the {role} {source}; name another.")


def _write(conversion: "Conversion", output: _Path, quantize: bool) -> "OnnxPolicy":
    from tictactoe_export._quantize import whole_file
    from tictactoe_export._trade_off import quantized
    from tictactoe_export._verify import verified

    content, exported = conversion.content, verified(conversion, Path(output).stem)
    if quantize:
        content, exported = quantized(conversion.graph or whole_file(content), exported)
    write_atomically(output, content)
    return exported

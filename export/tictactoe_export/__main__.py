"""The `tictactoe-export` command."""

import json
from pathlib import Path
from typing import TYPE_CHECKING

import click

from tictactoe_export import ExportError, export_checkpoint, export_module, export_onnx
from tictactoe_export._export import check_output
from tictactoe_game import GameConfig, InputError
from tictactoe_support.commands import EXIT_FAILURE, errors_as_sentences, fail, require_extra

if TYPE_CHECKING:
    from tictactoe_runtime import OnnxPolicy

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_FIELDS = (
    "name",
    "version",
    "board_size",
    "win_length",
    "architecture",
    "parameter_count",
    "has_value",
)


@click.command(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="tictactoe-service")
@click.argument("file", type=_FILE, required=False)
@click.option(
    "--output",
    type=click.Path(path_type=Path),
    required=True,
    help="The file to write, such as models/mine.onnx. Its stem is the model's name.",
)
@click.option("--module", help="In place of FILE: a class or function, such as my_nets:Small.")
@click.option("--weights", type=_FILE, help="The module's state dict.")
@click.option("--board-size", type=int, help="The side, for a module or an ONNX file.")
@click.option("--win-length", type=int, help="Marks in a row.  [default: the side]")
@click.option("--planes", help="Such as own,other.  [default: the model takes flat boards]")
def cli(
    file: Path | None,
    output: Path,
    module: str | None,
    weights: Path | None,
    board_size: int | None,
    win_length: int | None,
    planes: str | None,
) -> None:
    """Make a model file that can be served, and write it only if it matches its source.

    FILE is a checkpoint of tictactoe-policy, or an ONNX file from elsewhere.
    """
    require_extra("train", "torch", "onnx", "onnxscript", "onnxruntime", "numba")
    if bool(file) == bool(module):
        raise InputError("Name a checkpoint, an ONNX file or a --module, and only one of them.")
    if weights and not module:
        raise InputError("--weights goes with --module.")
    if board_size is not None:
        config = GameConfig(board_size, win_length)
        names = planes.split(",") if planes is not None else None
        if file:
            model = export_onnx(file, config, output, planes=names)
        else:
            model = _export_named(str(module), weights, config, output, names)
    elif file and file.suffix.lower() != ".onnx" and (win_length, planes) == (None, None):
        model = export_checkpoint(file, output)
    else:
        raise InputError(
            "A module or an ONNX file needs --board-size; a checkpoint, no flag for its game."
        )
    click.echo(json.dumps({field: getattr(model, field) for field in _FIELDS}))


def _export_named(
    name: str, weights: Path | None, config: GameConfig, output: Path, planes: list[str] | None
) -> "OnnxPolicy":
    from tictactoe_export._loading import load_weights, make_module

    module = make_module(name)
    if weights:
        check_output(output, weights, "weights")
        load_weights(module, weights)
    return export_module(module, config, output, planes=planes)


def main() -> None:
    try:
        with errors_as_sentences():
            cli()
    except ExportError as error:
        fail(error, EXIT_FAILURE)


if __name__ == "__main__":
    main()

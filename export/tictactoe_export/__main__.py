"""The `tictactoe-export` command."""

import json
import logging
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from tictactoe_export import ExportError, export_checkpoint, export_module, export_onnx
from tictactoe_export._export import check_output
from tictactoe_game import GameConfig, InputError
from tictactoe_support.commands import EXIT_FAILURE, errors_as_sentences, fail, require_extra

if TYPE_CHECKING:
    from torch import nn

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


def _two_numbers(
    _context: click.Context, _option: click.Parameter, text: str | None
) -> tuple[float, ...] | None:
    return None if text is None else tuple(map(click.FLOAT, text.split(",")))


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
@click.option("--untrained", is_flag=True, help="Export a class without --weights all the same.")
@click.option("--board-size", type=int, help="The side, for a module or an ONNX file.")
@click.option(
    "--win-length", type=int, help="Marks in a row.  [default: the side up to 8x8, else 5]"
)
@click.option("--planes", help="Such as own,other.  [default: the model takes flat boards]")
@click.option(
    "--scores",
    type=click.Choice(["logits", "probabilities"]),
    help="What the model gives for each cell.  [default: told from the model]",
)
@click.option(
    "--value-range",
    metavar="LOSS,WIN",
    callback=_two_numbers,
    help="The value's ends, such as 0,1 or -1,1.  [default: told from the model]",
)
def cli(
    file: Path | None,
    output: Path,
    module: str | None,
    weights: Path | None,
    untrained: bool,
    board_size: int | None,
    win_length: int | None,
    **habits: Any,
) -> None:
    """Make a model file that can be served, and write it only if it matches its source.

    FILE is a checkpoint of tictactoe-policy, or an ONNX file from elsewhere.
    """
    require_extra("train", "torch", "onnx", "onnxscript", "onnxruntime", "numba")
    if bool(file) == bool(module):
        raise InputError("Name a checkpoint, an ONNX file or a --module, and only one of them.")
    if (weights or untrained) and not module:
        raise InputError("--weights and --untrained go with --module.")
    if weights and untrained:
        raise InputError("Give --weights or --untrained, not both.")
    _show_what_is_taken()
    is_described = any(flag is not None for flag in (win_length, *habits.values()))
    if board_size is not None:
        config = GameConfig(board_size, win_length)
        if file:
            model = export_onnx(file, config, output, **habits)
        else:
            network = _named_module(str(module), weights, untrained, output)
            model = export_module(network, config, output, **habits)
    elif file and file.suffix.lower() != ".onnx" and not is_described:
        model = export_checkpoint(file, output)
    else:
        raise InputError(
            "A module or an ONNX file needs --board-size; a checkpoint, no flag but --output."
        )
    click.echo(json.dumps({field: getattr(model, field) for field in _FIELDS}))


def _named_module(name: str, weights: Path | None, untrained: bool, output: Path) -> "nn.Module":
    from tictactoe_export._loading import load_weights, make_module

    module = make_module(name, must_be_trained=not (weights or untrained))
    if weights:
        check_output(output, weights, "weights")
        load_weights(module, weights)
    return module


def _show_what_is_taken() -> None:
    log = logging.getLogger("tictactoe_export")
    log.addHandler(logging.StreamHandler())
    log.setLevel(logging.INFO)
    log.propagate = False  # the user's module may set up logging of its own


def main() -> None:
    try:
        with errors_as_sentences():
            cli()
    except ExportError as error:
        fail(error, EXIT_FAILURE)


if __name__ == "__main__":
    main()

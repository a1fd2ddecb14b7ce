"""The `tictactoe-export` command."""

import json
import logging
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from tictactoe_export import (
    ExportError,
    export_checkpoint,
    export_module,
    export_onnx,
    export_program,
)
from tictactoe_export._errors import log
from tictactoe_export._export import check_output
from tictactoe_export._formats import PROGRAMS, Format, format_of
from tictactoe_export._io_spec import CHOICES
from tictactoe_game import GameConfig, InputError, Rule
from tictactoe_support.commands import (
    EXIT_FAILURE,
    collect_seldom,
    errors_as_sentences,
    fail,
    require_extra,
)
from tictactoe_support.release import DISTRIBUTION

if TYPE_CHECKING:
    from torch import nn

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
    "history",
)


def _two_numbers(
    _context: click.Context, _option: click.Parameter, text: str | None
) -> tuple[float, ...] | None:
    return None if text is None else tuple(map(click.FLOAT, text.split(",")))


@click.command(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name=DISTRIBUTION)
@click.argument("file", type=_FILE, required=False)
@click.option(
    "--output",
    type=click.Path(path_type=Path),
    help="The file to write, such as models/mine.onnx. Its stem is the model's name.",
)
@click.option(
    "--describe", is_flag=True, help="Only say what an ONNX FILE holds, and what it lacks."
)
@click.option(
    "--quantize", is_flag=True, help="Write it in 8 bits, if that is faster and plays alike."
)
@click.option(
    "--module", help="In place of FILE: a class or function, such as 'my_nets:Net(15, blocks=4)'."
)
@click.option("--weights", type=_FILE, help="A file that holds the module's state dict.")
@click.option(
    "--weights-key", metavar="KEY", help="Where in that file, if it has several that fit."
)
@click.option("--untrained", is_flag=True, help="Export random weights all the same.")
@click.option("--board-size", type=int, help="The side.  [default: a checkpoint's own]")
@click.option(
    "--win-length", type=int, help="Marks in a row.  [default: the side up to 8x8, else 5]"
)
@click.option(
    "--rule",
    type=click.Choice([rule.value for rule in Rule], case_sensitive=False),
    help="What wins, and what is forbidden.  [default: freestyle]",
)
@click.option(
    "--planes",
    help="Such as own,other,last,first or own+other@0..7,first.  [default: the signed board]",
)
@click.option("--channels-last", is_flag=True, help="The planes are the input's last axis.")
@click.option(
    "--bottom-up",
    type=click.Choice(CHOICES["bottom_up"]),
    help="What has its rows from the bottom up.",
)
@click.option("--scores-output", metavar="NAME", help="The scores' name, or their place from 0.")
@click.option(
    "--scores",
    type=click.Choice(CHOICES["scores"]),
    help="What the model gives for each cell.  [default: told from the model]",
)
@click.option(
    "--pass-logit",
    type=click.Choice(CHOICES["pass_logit"]),
    help="Where a score for passing is, if there is one.  [default: last]",
)
@click.option("--value-output", metavar="NAME", help="The value's name, its place from 0, or none.")
@click.option(
    "--value-order",
    metavar="RESULTS",
    help="For a value of several numbers, such as win,draw,loss.  [default: told from the model]",
)
@click.option(
    "--value-range",
    metavar="LOSS,WIN",
    callback=_two_numbers,
    help="The value's ends, such as 0,1 or -1,1.  [default: told from the model]",
)
def cli(
    file: Path | None,
    output: Path | None,
    describe: bool,
    quantize: bool,
    module: str | None,
    weights: Path | None,
    weights_key: str | None,
    untrained: bool,
    board_size: int | None,
    win_length: int | None,
    rule: str | None,
    **io_spec: Any,
) -> None:
    """Make a model file that can be served, and write it only if it matches its source.

    FILE is a checkpoint of tictactoe-policy, or from elsewhere an ONNX file, TorchScript, a .pt2
    or a .zip of stable-baselines3. The last three are programs, and can run code when loaded:
    name only those that you trust.
    """
    require_extra("train", "torch", "onnx", "onnxscript", "onnxruntime", "numba", "safetensors")
    if bool(file) == bool(module):
        raise InputError("Name a FILE or a --module, and only one of them.")
    if describe:
        click.echo(_description(file, output))
        return
    if output is None:
        raise InputError("Name the file to write, as with --output mine.onnx.")
    _check_weight_flags(module, weights, weights_key, untrained)
    config = None if board_size is None else GameConfig(board_size, win_length, rule or "freestyle")
    is_described = any((win_length, rule, *io_spec.values()))
    with _showing_what_is_taken(), redirect_stdout(sys.stderr):  # the user's code may print
        if file and quantize and not (config or is_described):
            config = _game_served_by(file)
        if config is None or (file and _is_our_checkpoint(file)):
            checkpoint = _as_checkpoint(file, is_described)
            model = export_checkpoint(checkpoint, output, board_size=board_size, quantize=quantize)
        elif file:
            model = _exporter_of(file)(file, config, output, quantize=quantize, **io_spec)
        else:
            network = _named_module(str(module), weights, weights_key, untrained, output)
            model = export_module(network, config, output, quantize=quantize, **io_spec)
    summary = {field: getattr(model, field) for field in _FIELDS} | {"rule": model.config.rule}
    if trade_off := getattr(model, "trade_off", None):
        summary["quantized"] = asdict(trade_off)
    click.echo(json.dumps(summary))


def _game_served_by(file: Path) -> GameConfig | None:
    from tictactoe_export._foreign import game_served_by

    return game_served_by(file) if format_of(file) is Format.OTHER else None


def _description(file: Path | None, output: Path | None) -> str:
    from tictactoe_export._describe import describe

    if not file or output:
        raise InputError("--describe takes an ONNX file, and writes none; leave out the rest.")
    if (kind := format_of(file)) is not Format.OTHER:
        raise InputError(f"--describe takes an ONNX file, and {file} is {kind.value}.")
    return describe(file)


def _check_weight_flags(
    module: str | None, weights: Path | None, key: str | None, untrained: bool
) -> None:
    if (weights or untrained) and not module:
        raise InputError("--weights and --untrained go with --module.")
    if weights and untrained:
        raise InputError("Give --weights or --untrained, not both.")
    if key is not None and not weights:
        raise InputError("--weights-key goes with --weights.")


def _is_our_checkpoint(file: Path) -> bool:
    from tictactoe_policy import TicTacToePolicy

    with suppress(InputError):
        return bool(TicTacToePolicy.load(file))
    return False


def _as_checkpoint(file: Path | None, is_described: bool) -> Path:
    if not file or is_described or file.suffix.lower() == ".onnx" or format_of(file) in PROGRAMS:
        raise InputError(
            "A module, or a file from elsewhere, needs --board-size; "
            "a checkpoint of tictactoe-policy takes only --output, --board-size and --quantize."
        )
    return file


def _exporter_of(file: Path) -> Callable[..., "OnnxPolicy"]:
    kind = format_of(file)
    if kind in PROGRAMS:
        return export_program
    if kind is Format.OTHER:
        return export_onnx
    from tictactoe_export._weights import state_dicts_in

    state_dicts_in(file)  # says what it is, if it is not even weights
    raise InputError(
        f"{file} holds weights, but not their network; name that with --module, and give "
        f"--weights {file}."
    )


def _named_module(
    name: str, weights: Path | None, key: str | None, untrained: bool, output: Path
) -> "nn.Module":
    from tictactoe_export._construction import make_module
    from tictactoe_export._weights import load_weights

    del sys.argv[1:]  # a training script may parse them as it is imported
    module = make_module(name, must_be_trained=not (weights or untrained))
    if weights:
        check_output(output, weights, "weights")
        load_weights(module, weights, key)
    return module


@contextmanager
def _showing_what_is_taken() -> Iterator[None]:
    # The user's module may set up logging of its own, which would show each line again.
    log.handlers, log.propagate = [logging.StreamHandler()], False
    log.setLevel(logging.INFO)
    try:
        yield
    finally:
        log.handlers, log.propagate = [], True
        log.setLevel(logging.NOTSET)


def main() -> None:
    collect_seldom()
    try:
        with errors_as_sentences():
            cli()
    except ExportError as error:
        fail(error, EXIT_FAILURE)


if __name__ == "__main__":
    main()

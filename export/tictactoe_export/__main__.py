"""The `tictactoe-export` command."""

import json
from pathlib import Path

import click

from tictactoe_export import ExportError, export_checkpoint
from tictactoe_support.commands import EXIT_FAILURE, errors_as_sentences, fail, require_extra


@click.command(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="tictactoe-service")
@click.argument("checkpoint", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option(
    "--output",
    type=click.Path(path_type=Path),
    required=True,
    help="The file to write, such as models/mine.onnx. Its stem is the model's name.",
)
def cli(checkpoint: Path, output: Path) -> None:
    """Convert CHECKPOINT to ONNX, and write it only if onnxruntime matches torch."""
    require_extra("train", "torch", "onnx", "onnxscript", "onnxruntime", "numba")
    try:
        model = export_checkpoint(checkpoint, output)
    except ExportError as error:
        fail(error, EXIT_FAILURE)
    fields = ("name", "version", "board_size", "win_length", "architecture", "parameter_count")
    click.echo(json.dumps({field: getattr(model, field) for field in fields}))


def main() -> None:
    with errors_as_sentences():
        cli()


if __name__ == "__main__":
    main()

"""`tictactoe brain`."""

from contextlib import ExitStack
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from tictactoe_cli._options import (
    connect,
    connection_in,
    connection_options,
    level_option,
    search_engine_option,
    seed_option,
)
from tictactoe_game import FULL_STRENGTH, InputError
from tictactoe_game.checks import check_level
from tictactoe_gomocup import OwnEngine, Pipes, ServerEngine, Thinker, YixinBrain
from tictactoe_support.commands import require_extra

_ENGINE_MODULES = ("numba", "onnxruntime")


@click.command()
@click.option("--win-length", default=5, help="Marks in a row.")
@search_engine_option
@click.option(
    "--models",
    multiple=True,
    type=click.Path(exists=True, path_type=Path),
    envvar="TICTACTOE_MODELS",
    show_envvar=True,
    help="An ONNX file or a folder of them, to come before the bundled models. Repeatable.",
)
@level_option
@seed_option
@click.option(
    "--start-ms",
    type=click.IntRange(1, 3_600_000),
    default=2000,
    envvar="TICTACTOE_START_MS",
    show_envvar=True,
    help="How long the first START may wait for the engine to load.",
)
@connection_options
def brain(
    win_length: int,
    engine: str | None,
    models: tuple[Path, ...],
    level: int | None,
    seed: int | None,
    start_ms: int,
    **options: Any,
) -> None:
    """Play for a Gomocup (Piskvork) manager, on standard input and output.

    The engine runs in this process, unless an address names a server.
    """
    level = FULL_STRENGTH if level is None else level
    check_level(level)
    connection = connection_in(options)
    has_engine = all(map(find_spec, _ENGINE_MODULES))
    with ExitStack() as stack:
        if connection["local"] or (has_engine and not connection["address"]):
            require_extra("server", *_ENGINE_MODULES)
            thinker: Thinker = OwnEngine(models, engine, level, seed)
        elif (
            click.get_current_context().get_parameter_source("models")
            is ParameterSource.COMMANDLINE
        ):
            raise InputError("--models is for the engine in this process; a server has its own.")
        else:
            thinker = ServerEngine(stack.enter_context(connect(connection)), engine, level, seed)
        YixinBrain(thinker, Pipes.standard(), win_length, start_ms).run()

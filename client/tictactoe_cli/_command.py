"""The group of subcommands, and how it fails."""

import io
import sys
from collections.abc import Iterator, Mapping
from importlib import import_module

import click

from tictactoe_cli._options import connection_options
from tictactoe_client import BadInputError, TicTacToeError
from tictactoe_support.commands import EXIT_BAD_INPUT, EXIT_FAILURE, errors_as_sentences, fail
from tictactoe_support.release import DISTRIBUTION

_QUERIES = "move", "scores", "branch", "analyze", "swap2", "solve", "models", "health"
_OTHERS = "play", "review", "convert", "brain"


class _Subcommands(Mapping[str, click.Command]):
    """Each is imported only when it is asked for."""

    def __getitem__(self, name: str) -> click.Command:
        if name not in (*_QUERIES, *_OTHERS):
            raise KeyError(name)
        module = import_module(f"tictactoe_cli._{'queries' if name in _QUERIES else name}")
        command: click.Command = getattr(module, name)
        return command

    def __iter__(self) -> Iterator[str]:
        return iter((*_QUERIES, *_OTHERS))

    def __len__(self) -> int:
        return len(_QUERIES) + len(_OTHERS)


@click.group(
    commands=_Subcommands(),
    context_settings={"help_option_names": ["-h", "--help"], "show_default": True},
)
@click.version_option(package_name=DISTRIBUTION)
@connection_options
def cli(**_connection: object) -> None:
    """Ask a tictactoe-server for moves and analysis.

    Write a board row by row, such as XO./.X./O.. or 1,-1,0,0,1,0,-1,0,0, or as the moves
    that reach it, such as h8 i9 j10. Or pipe it in.
    """


def run(arguments: list[str] | None) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a comment may have any character
    try:
        with errors_as_sentences():
            cli(arguments)
    except TicTacToeError as error:
        where = f" The request's id is {error.request_id}." if error.reason == "INTERNAL" else ""
        fail(
            f"{error}{where}", EXIT_BAD_INPUT if isinstance(error, BadInputError) else EXIT_FAILURE
        )

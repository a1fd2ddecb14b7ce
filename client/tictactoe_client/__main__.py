"""The `tictactoe` command."""

import io
import sys

import click

from tictactoe_client._cli import brain, convert, play, queries, review
from tictactoe_client._cli.options import connection_options
from tictactoe_client._errors import BadInputError, TicTacToeError
from tictactoe_support.commands import EXIT_BAD_INPUT, EXIT_FAILURE, errors_as_sentences, fail
from tictactoe_support.release import DISTRIBUTION


@click.group(
    commands=[*queries.COMMANDS, play.play, review.review, convert.convert, brain.brain],
    context_settings={"help_option_names": ["-h", "--help"], "show_default": True},
)
@click.version_option(package_name=DISTRIBUTION)
@connection_options
def cli(**_connection: object) -> None:
    """Ask a tictactoe-server for moves and analysis.

    Write a board row by row, such as XO./.X./O.. or 1,-1,0,0,1,0,-1,0,0, or as the moves
    that reach it, such as h8 i9 j10. Or pipe it in.
    """


def main(arguments: list[str] | None = None) -> None:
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


def pbrain() -> None:
    """`pbrain-tictactoe`, for managers that start a bare program."""
    main(["brain", "--local", *sys.argv[1:]])


if __name__ == "__main__":
    main()

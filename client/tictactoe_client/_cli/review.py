"""`tictactoe review`."""

import sys
from typing import Any, BinaryIO

import click

from tictactoe_client._cli.options import (
    json_option,
    search_engine_option,
    with_client,
    with_limits,
)
from tictactoe_client._cli.output import (
    printable,
    show,
    show_json,
)
from tictactoe_client._cli.review_view import review_view
from tictactoe_client._client import Client
from tictactoe_game import InputError
from tictactoe_game.atn import MAX_ATN_BYTES, check_atn_size
from tictactoe_support.files import decode


@click.command()
@click.argument("file", type=click.File("rb"))
@search_engine_option
@click.option("--model", help="The model that leads --engine guided.  [default: the game's own]")
@with_limits
@click.option("--all-boards", is_flag=True, help="Draw every move, not only the slips.")
@json_option
@click.option("--atn", "as_atn", is_flag=True, help="Print the game again, annotated.")
@with_client
def review(
    client: Client, file: BinaryIO, all_boards: bool, as_json: bool, as_atn: bool, **options: Any
) -> None:
    """Judge each move of the game in an ATN FILE, or in standard input if FILE is -."""
    if as_json and as_atn:
        raise InputError("Choose --json or --atn, not both.")
    text = decode(file.read(4 * MAX_ATN_BYTES))  # past the limit in any encoding, if it is cut
    check_atn_size(text)
    answer = client.review_game(text, **options)
    if as_json:
        show_json(answer)
    elif as_atn:
        atn = printable(answer.annotated_atn) if sys.stdout.isatty() else answer.annotated_atn
        click.echo(atn.encode(), nl=False)
    else:
        show(*review_view(answer, all_boards))

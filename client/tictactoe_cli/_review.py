"""`tictactoe review`."""

import sys
from dataclasses import asdict
from typing import Any, BinaryIO

import click

from tictactoe_api.v1 import move_service_pb2 as pb
from tictactoe_cli._game_files import SETTINGS, games_in, text_of, warn_of_doubts, warn_of_losses
from tictactoe_cli._options import (
    can_redraw,
    encoding_option,
    json_option,
    record_options,
    search_engine_option,
    with_client,
    with_limits,
)
from tictactoe_cli._output import CUT_SHORT, printable, show, show_json
from tictactoe_cli._review_view import review_view
from tictactoe_client import Client
from tictactoe_game import InputError
from tictactoe_game.atn import GameRecord, write_atn
from tictactoe_records import Format, left_out


@click.command()
@click.argument("file", type=click.File("rb"))
@record_options
@encoding_option
@search_engine_option
@click.option("--model", help="The model that leads the search.  [default: the game's own]")
@with_limits
@click.option("--all-boards", is_flag=True, help="Draw every move, not only the slips.")
@json_option
@click.option("--atn", "as_atn", is_flag=True, help="Print the games in ATN, annotated.")
@with_client
def review(
    client: Client,
    file: BinaryIO,
    encoding: str | None,
    all_boards: bool,
    as_json: bool,
    as_atn: bool,
    **options: Any,
) -> None:
    """Judge each move of the games in FILE, or in standard input if FILE is -.

    It reads ATN, SGF, PSQ, RIF and lists of moves.
    """
    if as_json and as_atn:
        raise InputError("Choose --json or --atn, not both.")
    games = games_in(client, text_of(file, encoding), options)
    warn_of_doubts(games, {name: options.pop(name) for name in SETTINGS})
    if as_atn:
        warn_of_losses((lost for game in games for lost in left_out(game, Format.ATN)), Format.ATN)
    for number, game in enumerate(games, 1):
        name = f"Game {number} of {len(games)}" if len(games) > 1 else ""
        answer = _review(client, game, name or "Moves", options)
        del answer.warnings[:]  # for those of the file, with its lines
        answer.warnings.extend(pb.AtnWarning(**asdict(warning)) for warning in game.warnings)
        gap = "\n" * (number > 1)
        if as_json:
            show_json(answer)
        elif as_atn:
            atn = printable(answer.annotated_atn) if sys.stdout.isatty() else answer.annotated_atn
            click.echo((gap + atn).encode(), nl=False)
        else:
            title = [click.style(gap + name, bold=True)] if name else []
            show(*title, *review_view(answer, all_boards))


def _review(
    client: Client, game: GameRecord, title: str, options: dict[str, Any]
) -> pb.ReviewGameResponse:
    if can_redraw(sys.stderr):
        from tictactoe_cli._live import follow_review

        reviews = client.stream_review(write_atn(game), **options)
        answer = follow_review(reviews, title, len(game.moves))
    else:
        answer = client.review_game(write_atn(game), **options)
    if answer.effort.is_cut_short:
        click.echo(f"Warning: {CUT_SHORT}", err=True)
    return answer

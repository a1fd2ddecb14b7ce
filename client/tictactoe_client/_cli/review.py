"""`tictactoe review`."""

import sys
from textwrap import indent
from typing import BinaryIO

import click

from tictactoe_api.v1 import move_service_pb2 as pb
from tictactoe_client._cli.options import json_option, with_client, with_limits
from tictactoe_client._cli.output import (
    draw_position,
    harmless,
    outcome_name,
    position_of,
    show,
    show_json,
    side_name,
    standing,
)
from tictactoe_client._client import Client
from tictactoe_client._fields import Budget
from tictactoe_game import InputError, Position
from tictactoe_game.atn import MAX_ATN_BYTES, check_atn_size
from tictactoe_support.files import decode


@click.command()
@click.argument("file", type=click.File("rb"))
@with_limits
@json_option
@click.option("--atn", "as_atn", is_flag=True, help="Print the game again, annotated.")
@with_client
def review(client: Client, file: BinaryIO, limits: Budget, as_json: bool, as_atn: bool) -> None:
    """Judge each move of the game in an ATN FILE, or in standard input if FILE is -."""
    if as_json and as_atn:
        raise InputError("Choose --json or --atn, not both.")
    text = decode(file.read(4 * MAX_ATN_BYTES))  # past the limit in any encoding, if it is cut
    check_atn_size(text)
    answer = client.review_game(text, limits=limits)
    if as_json:
        show_json(answer)
    elif as_atn:
        atn = harmless(answer.annotated_atn) if sys.stdout.isatty() else answer.annotated_atn
        click.echo(atn.encode(), nl=False)
    else:
        show(*_view(answer))


def _view(answer: pb.ReviewGameResponse) -> list[str]:
    end = position_of(answer.state)
    position = Position.empty(end.config, end.first_player)
    lines = [harmless(f"{header.key}: {header.value}") for header in answer.headers]
    for ply, move in enumerate(answer.moves):
        position = position.play(move.move)
        player, square = side_name(move.player), position.config.square_name(move.move)
        title = f"{ply // 2 + 1}{'...' if ply % 2 else '.'} {player}{square}{move.suffix}"
        title = click.style(title, bold=True, fg="red" if move.is_blunder else None)
        lines += ["", f"{title}  ({outcome_name(move.outcome)} for {player})"]
        if move.comment:
            lines.append(indent(harmless(move.comment), "   "))
        lines.append(draw_position(position, move.move))
    blunders = sum(move.is_blunder for move in answer.moves)
    result = f" Result: {answer.result}." if answer.result else ""
    return [*lines, "", f"{standing(end)}{result} Blunders: {blunders}."]

"""The subcommands that make one call and print its answer."""

import json
import re
import sys
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

import click
from google.protobuf.message import Message

from tictactoe_cli import _views as views
from tictactoe_cli._boards import read_board
from tictactoe_cli._options import (
    board_command,
    can_redraw,
    clock_options,
    json_option,
    level_option,
    search_engine_option,
    seed_option,
    stacked,
    with_client,
    with_limits,
)
from tictactoe_cli._output import show, show_json
from tictactoe_client import Client
from tictactoe_game import InputError, Position, config_for
from tictactoe_game.checks import check_level
from tictactoe_support.commands import EXIT_FAILURE

_Answer = TypeVar("_Answer", bound=Message)
_Words = tuple[str, ...]

_file_options = stacked(
    click.option(
        "--file", type=click.File("rb"), help="A board on each line: text, CSV or JSON Lines."
    ),
    click.option("--columns", help="The board's place in a wider table: 1-9, TL-BR or a name."),
)


def _show(answer: _Answer, view: Callable[[_Answer], list[str]], as_json: bool) -> None:
    if as_json:
        show_json(answer)
    else:
        show(*view(answer))


def _cells_of(board: Position | tuple[int, ...]) -> tuple[int, ...]:
    return board.cells if isinstance(board, Position) else board


def _board_or_file(
    client: Client, board: _Words, as_json: bool, options: dict[str, Any]
) -> Position | tuple[int, ...] | None:
    """Return the one board, or else answer `--file`. Only the call's own `options` are left."""
    file, columns = options.pop("file"), options.pop("columns")
    if file is None:
        if columns is not None:
            raise InputError("--columns goes with --file.")
        return read_board(client, board, options)
    if board:
        raise InputError("Give a board or --file, not both.")
    from tictactoe_cli._file_answers import answer_file  # Rich is slow to import

    if options.get("level") is not None:
        check_level(options["level"])
    encoding = options.pop("encoding")
    command = str(click.get_current_context().command.name)
    answer_file(client, command, options, file, columns, encoding, as_json)
    return None


@board_command(
    click.option(
        "--engine",
        type=click.Choice(["policy", "search", "guided"]),
        help="[default: policy; with a limit, the strongest search]",
    ),
    level_option,
    seed_option,
    clock_options,
    with_limits,
    _file_options,
)
def move(client: Client, board: _Words, as_json: bool, **options: Any) -> None:
    """Choose a move."""
    if cells := _board_or_file(client, board, as_json, options):
        _show(client.choose_move(cells, **options), views.move_view, as_json)


@board_command(_file_options)
def scores(client: Client, board: _Words, as_json: bool, **options: Any) -> None:
    """Show a model's score for each cell, as a heat map."""
    if cells := _board_or_file(client, board, as_json, options):
        answer = client.move_scores(cells, **options)
        _show(answer, lambda answer: views.scores_view(_cells_of(cells), answer), as_json)


@board_command(
    click.option(
        "--weighting", type=click.Choice(["uniform", "games", "policy"]), default="uniform"
    ),
    click.option("--temperature", type=float, help="For the policy weighting.  [default: 1]"),
    seed_option,
)
def branch(client: Client, board: _Words, as_json: bool, **options: Any) -> None:
    """Draw a random legal move."""
    cells = read_board(client, board, options)
    _show(client.quantum_branch(cells, **options), views.move_view, as_json)


@board_command(
    search_engine_option,
    click.option(
        "--lines",
        type=click.IntRange(1),
        default=5,
        help="How many of the best moves get a search and a line of their own.",
    ),
    click.option(
        "--only",
        "only_moves",
        metavar="SQUARES",
        multiple=True,
        callback=lambda _context, _option, given: [
            int(word) if word.isdecimal() else word
            for word in re.findall(r"[^\s,]+", " ".join(given))
        ],
        help="Search just these moves, such as h8 or h8,i9. Repeatable.",
    ),
    seed_option,
    with_limits,
    _file_options,
)
def analyze(client: Client, board: _Words, as_json: bool, **options: Any) -> None:
    """Search for the best moves, and show a line of play for each."""
    if not (cells := _board_or_file(client, board, as_json, options)):
        return
    view = partial(views.analysis_view, most_lines=len(options["only_moves"]) or options["lines"])
    if can_redraw(sys.stdout) and not as_json:
        from tictactoe_cli._live import follow_analysis

        follow_analysis(client.stream_analysis(cells, **options), view)
    else:
        _show(client.analyze(cells, **options), view, as_json)


@board_command(seed_option, clock_options, with_limits)
def swap2(client: Client, board: _Words, as_json: bool, **options: Any) -> None:
    """Take a step of the Swap2 opening: set three stones, or answer three or five."""
    cells = read_board(client, board, options) if board else ""
    options.pop("encoding", None)
    _show(client.choose_swap2(cells, **options), views.swap2_view, as_json)


@board_command()
def solve(client: Client, board: _Words, as_json: bool, **options: Any) -> None:
    """Count every game that can follow, on a board up to 4x4."""
    cells = read_board(client, board, options, usual_size=3)
    answer = client.count_games(cells, **options)
    config = config_for(len(_cells_of(cells)))
    _show(answer, lambda answer: views.census_view(config, answer), as_json)


@click.command()
@json_option
@with_client
def models(client: Client, as_json: bool) -> None:
    """List the served models."""
    _show(client.list_models(), views.models_view, as_json)


@click.command()
@json_option
@with_client
def health(client: Client, as_json: bool) -> None:
    """Say whether the server is ready, and exit with 1 if it is not."""
    is_ready = client.is_ready()
    status = "SERVING" if is_ready else "NOT_SERVING"
    click.echo(json.dumps({"status": status}) if as_json else status)
    if not is_ready:
        raise SystemExit(EXIT_FAILURE)

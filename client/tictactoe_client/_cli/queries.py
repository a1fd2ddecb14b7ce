"""The subcommands that make one call and print its answer."""

import json
from collections.abc import Callable
from typing import Any, BinaryIO, TypeVar

import click
from google.protobuf.message import Message

from tictactoe_client._cli import views
from tictactoe_client._cli.options import (
    board_command,
    json_option,
    level_option,
    read_board,
    search_engine_option,
    seed_option,
    stacked,
    with_client,
    with_limits,
)
from tictactoe_client._cli.output import show, show_json
from tictactoe_client._client import Client
from tictactoe_game import InputError, config_for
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


def _answers_file(
    client: Client, board: _Words, options: dict[str, Any], as_json: bool, *, scores: bool
) -> bool:
    """Answer `--file`, if it is given. Either way, take its options out of `options`."""
    file: BinaryIO | None = options.pop("file")
    columns = options.pop("columns")
    if file is None:
        if columns is not None:
            raise InputError("--columns goes with --file.")
        return False
    if board:
        raise InputError("Give a board or --file, not both.")
    limits = options.pop("limits", {}).values()
    singular = [options.pop("level", None), options.pop("seed", None), *limits]
    if options.pop("engine", "policy") != "policy" or any(value is not None for value in singular):
        raise InputError("--file takes a model's best moves: no search, limit, level or seed.")
    from tictactoe_client._cli.file_answers import answer_file  # Rich is slow to import

    answer_file(client, file, columns, scores=scores, as_json=as_json, **options)
    return True


@board_command(
    click.option("--engine", type=click.Choice(["policy", "search", "guided"]), default="policy"),
    level_option,
    seed_option,
    with_limits,
    _file_options,
)
def move(client: Client, board: _Words, as_json: bool, **options: Any) -> None:
    """Choose a move."""
    if not _answers_file(client, board, options, as_json, scores=False):
        _show(client.choose_move(read_board(board), **options), views.move_view, as_json)


@board_command(_file_options)
def scores(client: Client, board: _Words, as_json: bool, **options: Any) -> None:
    """Show a model's score for each cell, as a heat map."""
    if not _answers_file(client, board, options, as_json, scores=True):
        cells = read_board(board)
        answer = client.move_scores(cells, **options)
        _show(answer, lambda answer: views.scores_view(cells, answer), as_json)


@board_command(
    click.option(
        "--weighting", type=click.Choice(["uniform", "games", "policy"]), default="uniform"
    ),
    click.option("--temperature", type=float, help="For the policy weighting.  [default: 1]"),
    seed_option,
)
def branch(client: Client, board: _Words, as_json: bool, **options: Any) -> None:
    """Draw a random legal move."""
    _show(client.quantum_branch(read_board(board), **options), views.move_view, as_json)


@board_command(search_engine_option, with_limits)
def analyze(client: Client, board: _Words, as_json: bool, **options: Any) -> None:
    """Judge every move by search, and show the main line."""
    _show(client.analyze(read_board(board), **options), views.analysis_view, as_json)


@board_command()
def solve(client: Client, board: _Words, as_json: bool, **options: Any) -> None:
    """Count every game that can follow, on a board up to 4x4."""
    cells = read_board(board)
    answer = client.count_games(cells, **options)
    _show(answer, lambda answer: views.census_view(config_for(len(cells)), answer), as_json)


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


COMMANDS = (move, scores, branch, analyze, solve, models, health)

"""`tictactoe convert`."""

import sys
from pathlib import Path
from typing import Any, BinaryIO

import click

from tictactoe_cli._game_files import warn, warn_of_doubts
from tictactoe_cli._options import encoding_option, record_options
from tictactoe_cli._output import printable
from tictactoe_game import InputError, LimitExceededError
from tictactoe_records import Format, decode_record, left_out, read_each, write_game
from tictactoe_support.commands import EXIT_BAD_INPUT
from tictactoe_support.files import check_writable, write_atomically

_MOST_BYTES = 20_000_000


@click.command()
@click.argument("file", type=click.File("rb"))
@click.option(
    "--to",
    type=click.Choice([each.value for each in Format], case_sensitive=False),
    required=True,
    help="The format to write.",
)
@click.option(
    "--output",
    "-o",
    type=click.Path(path_type=Path),
    help="Write this file.  [default: standard output]",
)
@record_options
@encoding_option
def convert(
    file: BinaryIO, to: str, output: Path | None, encoding: str | None, **settings: Any
) -> None:
    """Write the games in FILE, or in standard input if FILE is -, in another format.

    It reads ATN, SGF, PSQ and lists of moves, and needs no server.
    """
    if output:
        check_writable(output)
    if len(content := file.read(_MOST_BYTES + 1)) > _MOST_BYTES:
        raise LimitExceededError(f"A file to convert may be at most {_MOST_BYTES // 10**6} MB.")
    file.close()  # Windows cannot move it aside while it is open
    games, has_failed = [], False
    for game in read_each(decode_record(content, encoding), **settings):
        if isinstance(game, InputError):
            click.echo(printable(f"Error: {game}"), err=True)
            has_failed = True
        else:
            games.append(game)
    warn_of_doubts(games, settings)
    if lost := dict.fromkeys(each for game in games for each in left_out(game, to)):
        warn(f"{Format(to).in_words} has no place for: {', '.join(lost)}.")
    if games:
        _put("\n".join(write_game(game, to) for game in games), output)
    if has_failed:
        raise SystemExit(EXIT_BAD_INPUT)


def _put(text: str, output: Path | None) -> None:
    if not output:
        click.echo((printable(text) if sys.stdout.isatty() else text).encode(), nl=False)
    elif aside := write_atomically(output, text.encode(), keep_old=True):
        click.echo(f"What was in {output} is now in {aside}.", err=True)

"""`tictactoe convert`."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import Any, BinaryIO

import click

from tictactoe_cli._game_files import overruled_flags, warn, warn_of_losses
from tictactoe_cli._options import can_redraw, encoding_option, record_options
from tictactoe_cli._output import printable
from tictactoe_game import InputError
from tictactoe_game.atn import GameRecord
from tictactoe_records import Format, left_out, read_file, write_game
from tictactoe_support.commands import EXIT_BAD_INPUT
from tictactoe_support.files import check_writable, write_atomically

_MOST_BYTES = 20_000_000
_WRITTEN = [each.value for each in Format if each is not Format.RIF]


@click.command()
@click.argument("file", type=click.File("rb"))
@click.option(
    "--to",
    type=click.Choice(_WRITTEN, case_sensitive=False),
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

    It reads ATN, SGF, PSQ, RIF and lists of moves, and needs no server.
    """
    if output:
        check_writable(output)
    conversion = _Conversion(Format(to), settings)
    with _progress(
        file, can_redraw(sys.stderr) and bool(output or not sys.stdout.isatty())
    ) as on_progress:
        games = read_file(file, _MOST_BYTES, encoding=encoding, on_progress=on_progress, **settings)
        texts = conversion.texts(file, games)
        if first := next(texts, None):
            _put(chain([first], texts), output)
    warn_of_losses(conversion.losses, Format(to))
    if conversion.has_failed:
        raise SystemExit(EXIT_BAD_INPUT)


class _Conversion:
    """It holds no game but the next, and tells of doubts and errors as it meets them."""

    def __init__(self, to: Format, settings: dict[str, Any]) -> None:
        self._to, self._settings, self._overruled = to, settings, set[str]()
        self.losses: dict[str, None] = {}
        self.has_failed = False

    def texts(self, file: BinaryIO, games: Iterator[GameRecord | InputError]) -> Iterator[str]:
        with closing(file):  # Windows cannot move it aside while it is open
            first, gap = [*islice(games, 2)], ""
            for number, game in enumerate(chain(first, games), 1):
                try:
                    yield gap + self._text_of(game, number, is_one_of_many=len(first) > 1)
                    gap = "\n"
                except InputError as error:
                    click.echo(printable(f"Error: {error}"), err=True)
                    self.has_failed = True

    def _text_of(self, game: GameRecord | InputError, number: int, is_one_of_many: bool) -> str:
        if isinstance(game, InputError):
            raise game
        flags = [
            each for each in overruled_flags([game], self._settings) if each not in self._overruled
        ]
        self._overruled.update(flags)
        for doubt in (*flags, *game.warnings):
            warn(doubt)
        try:
            text = write_game(game, self._to, is_one_of_many=is_one_of_many)
        except InputError as error:
            raise InputError(f"Game {number} is left out. {error}") from None
        self.losses |= dict.fromkeys(left_out(game, self._to))
        return text


@contextmanager
def _progress(file: BinaryIO, is_watched: bool) -> Iterator[Callable[[int], object]]:
    if not is_watched:
        yield lambda _: None
        return
    from tictactoe_cli._live import progress_bar  # Rich is slow to import

    with progress_bar() as progress:
        size = os.fstat(file.fileno()).st_size // 1000
        bar = progress.add_task("Kilobytes", total=size or None, visible=False)
        yield lambda done: progress.update(bar, completed=done // 1000, visible=True)


def _put(texts: Iterable[str], output: Path | None) -> None:
    if not output:
        for text in texts:
            click.echo((printable(text) if sys.stdout.isatty() else text).encode(), nl=False)
    elif aside := write_atomically(output, map(str.encode, texts), keep_old=True):
        click.echo(f"What was in {output} is now in {aside}.", err=True)

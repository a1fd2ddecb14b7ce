"""Files of games: their bytes, and the formats that are known but not read."""

import re
from codecs import iterdecode
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import PurePath
from typing import BinaryIO

from tictactoe_game import GameConfig, InputError, LimitExceededError, Rule
from tictactoe_game.atn import GameRecord
from tictactoe_game.checks import never_cancel
from tictactoe_records._formats import Format, format_of
from tictactoe_records._reader import CHUNK, Reading
from tictactoe_support.files import decode

_SGF_CHARSET = re.compile(rb"\(\s*+;[^()]{0,2000}?(?<![A-Z])CA\[([-\w]{1,30})\]")

# What programs write under these names is nearly always the larger set that Windows has.
_WIDER_CHARSETS = {"gb2312": "gb18030", "gbk": "gb18030", "shift_jis": "cp932", "euc-kr": "cp949"}

_AS_SGF = "open it there, and save the game as SGF or copy its moves"
_BY_START = {
    b"\xffRenLib\xff": f"a library of RenLib's (.lib); {_AS_SGF}",
    b"PK\x03\x04": "a ZIP archive; unpack it",
    b"\x1f\x8b": "compressed by gzip; unpack it",
}
_BY_SUFFIX = {
    ".lib": _BY_START[b"\xffRenLib\xff"],
    ".pos": f"a position of RenLib's or Yixin-Board's (.pos); {_AS_SGF}",
    ".rec": "in Piskvork's older format (.rec); open it there, and save it as PSQ",
    ".bdt": f"a database of RenLib's (.bdt); {_AS_SGF}",
    ".db": f"a database of Yixin's or Rapfi's (.db); {_AS_SGF}",
}


def decode_record(content: bytes, encoding: str | None = None, name: str = "") -> str:
    """A file's text. A format that is known, by its start or its file's `name`, but is not read is
    an `InputError` that says what to save instead."""
    for start, what in _BY_START.items():
        if content.startswith(start):
            raise InputError(f"The file is {what}.")
    text = _text_of(content, encoding)
    if kind := _BY_SUFFIX.get(PurePath(name).suffix.lower()):
        _, first = next(Reading(text, None, None, None, None, never_cancel).games())
        if isinstance(first, InputError) or not first.moves:
            raise InputError(f"The file is {kind}.")
    return text


def _text_of(content: bytes, encoding: str | None) -> str:
    """SGF names its encoding. An editor that saves it again as UTF-8 leaves that name in."""
    if not encoding and (named := _SGF_CHARSET.search(content, 0, 4000)):
        charset = named[1].decode().lower()
        for each in ("utf-8", _WIDER_CHARSETS.get(charset, charset)):
            with suppress(ValueError, LookupError):
                return content.decode(each)
    return decode(content, encoding)


def read_file(
    file: BinaryIO,
    most_bytes: int,
    *,
    encoding: str | None = None,
    board_size: int | None = None,
    win_length: int | None = None,
    rule: Rule | str | None = None,
    usual: GameConfig | None = None,
    on_progress: Callable[[int], object] = lambda _: None,
) -> Iterator[GameRecord | InputError]:
    """`read_each`, from a file of up to `most_bytes`. A `.rif` is streamed, and may have any size.

    `on_progress` is told how many bytes of a `.rif` have been read.
    """
    settings, start = (board_size, win_length, rule, usual, never_cancel), file.read(CHUNK)
    opening = decode(start[:200])
    if format_of(opening) is Format.RIF:
        chunks = _chunks(start, file, on_progress)
        games = Reading(opening, *settings).games_of_a_database(
            iterdecode(chunks, encoding, "replace") if encoding else chunks
        )
    elif len(content := start + file.read(max(most_bytes + 1 - len(start), 0))) <= most_bytes:
        text = decode_record(content, encoding, str(getattr(file, "name", "")))
        games = Reading(text, *settings).games()
    else:
        raise LimitExceededError(
            f"A file of games may be at most {most_bytes // 10**6} MB; split it."
        )
    return (game for _, game in games)


def _chunks(chunk: bytes, file: BinaryIO, on_progress: Callable[[int], object]) -> Iterator[bytes]:
    done = 0
    while chunk:
        yield chunk
        on_progress(done := done + len(chunk))
        chunk = file.read(CHUNK)

"""The lines of a file of any length, however it was saved."""

import io
import re
from collections import deque
from collections.abc import Iterator
from itertools import islice
from typing import BinaryIO, cast

from tictactoe_game import InputError
from tictactoe_support.files import encoding_of

MAX_LINE = 1 << 16

_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_MOST_LINES_IN_A_FIELD = 50
_CLOSED_FIELD = re.compile(r'(?:^|(?<=[,;\t]))"(?:[^"]|"")*+"(?=[,;\t]|\Z)')
_OPEN_FIELD = re.compile(r'(?:^|[,;\t])"')


def numbered_records(file: BinaryIO) -> Iterator[tuple[int, str]]:
    """Yield each line with its number. Lines that a quoted CSV field spans come as one."""
    lines = enumerate(_lines(file), 1)
    ahead: deque[tuple[int, str]] = deque()
    while numbered := (ahead.popleft() if ahead else next(lines, None)):
        number, record = numbered
        if record.count('"') % 2 and _OPEN_FIELD.search(_CLOSED_FIELD.sub("", record)):
            ahead.extend(islice(lines, _MOST_LINES_IN_A_FIELD - len(ahead)))
            record = _joined(record, ahead)
        yield number, record


def _joined(record: str, ahead: deque[tuple[int, str]]) -> str:
    """A quote that is never properly closed is only a bad row, and takes no others with it."""
    whole = record
    for count, (_, line) in enumerate(ahead, 1):
        whole += "\n" + line
        if line.count('"') % 2 and '"' not in _CLOSED_FIELD.sub("", whole):
            for _ in range(count):
                ahead.popleft()
            return whole
    return record


def _lines(file: BinaryIO) -> Iterator[str]:
    """A line past the limit is cut one character after it."""
    buffered = cast("io.BufferedReader", file)
    start = buffered.peek(4)
    if start.startswith(_WORKBOOKS):
        raise InputError("The file is a workbook or an archive; save it as CSV.")
    text = io.TextIOWrapper(buffered, encoding_of(start), errors="replace")
    try:
        while line := text.readline(MAX_LINE + 1):
            rest = line
            while rest and not rest.endswith("\n"):
                rest = text.readline(MAX_LINE)
            yield line.removesuffix("\n").removesuffix("\x1a")
    finally:
        if not buffered.closed:
            text.detach()  # the file is the caller's to close

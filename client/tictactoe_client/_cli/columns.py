"""Table rows: splitting one into fields, and picking the board's fields by `--columns`."""

import csv
import re
from contextlib import suppress

from tictactoe_game import InputError
from tictactoe_game.checks import quote

_QUOTED = re.compile(r'"[^"]*"')
_DELIMITERS = set("\t;,")
_MOST_COLUMNS = 16_384  # a spreadsheet's


def split_fields(line: str, delimiter: str | None = None) -> list[str]:
    try:
        rows = csv.reader([line], delimiter=delimiter or delimiter_of(line), skipinitialspace=True)
        return next(rows, [])
    except csv.Error:
        return [line]


def delimiter_of(*lines: str) -> str:
    """The mark that most lines have. A comma is the last resort, as it may be a decimal mark."""
    divided = [bare for line in lines if _DELIMITERS & set(bare := _QUOTED.sub("", line))]
    for mark in "\t;":
        if 2 * sum(mark in line for line in divided) > len(divided):
            return mark
    return "," if divided else "|"


def column_indexes(spec: str, header: list[str]) -> list[int]:
    """Read `1-9`, `2,4,6`, `board` or `TL-BR`. Numbers count from 1, and come before names."""
    indexes: list[int] = []
    names = [name.strip().casefold() for name in header]
    for item in spec.split(","):
        indexes += _range_of(item.strip(), names)
    return indexes


def _range_of(item: str, names: list[str]) -> range:
    splits = [(item[: m.start()], item[m.end() :]) for m in re.finditer(r"[-:]|\.\.", item)]
    for first, last in [(item, item), *splits]:
        with suppress(ValueError):
            if span := range(_index_of(first, names), _index_of(last, names) + 1):
                return span
    raise InputError(
        f"--columns {quote(item)} is not a column's number (from 1), "
        "a name in the header row, or a rising range such as 1-9."
    )


def _index_of(column: str, names: list[str]) -> int:
    if column.isdecimal() and 0 < int(column) <= _MOST_COLUMNS:
        return int(column) - 1
    return names.index(column.strip().casefold() or "\0")

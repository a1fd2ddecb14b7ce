"""A file with a board on each line: as text, CSV or JSON Lines."""

import csv
import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from copy import copy
from functools import cached_property, lru_cache
from itertools import chain, islice, tee
from typing import Any, BinaryIO

from tictactoe_cli._columns import Layout, layout_of, plain_name
from tictactoe_cli._rows import (
    CELL_COUNTS,
    Row,
    could_be_data,
    is_cell,
    lists_cell_numbers,
    lists_squares,
    read_row,
    resembles_a_board,
)
from tictactoe_game import BoardSizeError, InputError, LimitExceededError
from tictactoe_game.checks import quote
from tictactoe_support.files import numbered_lines

_MAX_LINE = 1 << 16
_is_fence = re.compile(r"```\w*\s*").fullmatch  # of Markdown
_read_pairs = json.JSONDecoder(object_pairs_hook=tuple).decode
_write_json = json.JSONEncoder(ensure_ascii=False, check_circular=False).encode
_PREVIEW_LINES, _MOST_LINES_IN_A_FIELD, _MOST_NOTES = 40, 50, 20


class BoardFile:
    """Looks at the first lines to learn the layout, then streams the rows."""

    def __init__(
        self,
        file: BinaryIO,
        columns: str | None,
        note: Callable[[str], None],
        encoding: str | None = None,
    ) -> None:
        self._columns, self._note, self._layout_of = columns, note, lru_cache(64)(self._lay_out)
        lines = numbered_lines(file, encoding, _MAX_LINE)
        self._records, ahead = tee(_records(each for each in lines if not _is_fence(each[1])))
        filled = [record for record in islice(ahead, _PREVIEW_LINES) if "".join(record[2]).strip()]
        del ahead  # or it would keep every row
        if filled and filled[0][1].strip() == "[":
            raise InputError("The file is one JSON array; make it JSON Lines with: jq -c '.[]'")
        start = _start_of_data([row[1:] for row in filled])
        self._first_line, self._header = 0, tuple[str, ...]()
        for self._first_line, _, fields in filled[:start]:
            note(f"Line {self._first_line} is taken for a title or header.")
            self._header = max(tuple(fields), self._header, key=lambda row: sum(map(bool, row)))
        if sum(map(bool, self._header)) == 1 and columns is None:
            self._header = ()  # a title, or the name of the only column
        self._data = [fields for _, _, fields in filled[start:]]
        # If it is all cells, and leaves the empty ones blank, bare separators are the empty board.
        self._blank_widths = {
            len(row) for row in self._data if "" in row and all(map(is_cell, row))
        }
        if self._data and not filled[start][1].lstrip().startswith("{"):
            self._layout_of(self._header)  # a fault there is the file's, and no row's

    def __iter__(self) -> Iterator[Row]:
        for number, text, fields in self._records:
            is_row = "".join(fields).strip() or len(fields) in self._blank_widths & CELL_COUNTS
            if is_row and number > self._first_line:
                try:
                    yield self._read(number, text, fields)
                except InputError as error:
                    yield Row(number, error=type(error)(f"{error}{self._advice(text, fields)}"))

    def _read(self, number: int, text: str, fields: list[str]) -> Row:
        if len(text) > _MAX_LINE:
            raise LimitExceededError(f"A line may have at most {_MAX_LINE:,} characters.")
        is_object = text.lstrip().startswith("{")
        header, fields = _object_as_row(text) if is_object else (self._header, fields)
        board, settings = self._layout_of(header)
        if not board and is_object:
            raise InputError("The object has no board; name the board's key with --columns.")
        if not board:
            return _read_unnamed(number, text, fields)
        wanted = max(len(header), max(board) + 1)
        if max(board) >= len(fields) or (not self._columns and "".join(fields[wanted:]).strip()):
            raise BoardSizeError(f"The row has {len(fields)} columns, not {wanted}.")
        given = tuple((name, fields[i]) for i, name in settings.items() if i < len(fields))
        return read_row(number, [fields[index] for index in board], given)

    def _lay_out(self, header: tuple[str, ...]) -> Layout:
        board, settings = layout_of(header, self._columns)
        names = header if board and max(board) < len(header) else [""] * len(self._data[0])
        used = {*board, *settings}
        ignored = [quote(name or i + 1) for i, name in enumerate(names) if i not in used]
        if board and ignored and self._layout_of.cache_info().misses < _MOST_NOTES:
            self._note(f"Ignoring columns {', '.join(ignored)[:300]}. See --columns.")
        return board, settings

    def _advice(self, text: str, fields: list[str]) -> str:
        if "\ufffd" in text:
            return " The line is not UTF-8; name the file's --encoding, such as cp1252."
        if lists_cell_numbers(text):
            return " If this is a list of moves, write its squares, such as b2 a3."
        is_a_table = len(fields) not in {1, *CELL_COUNTS} and text.lstrip()[0] not in "{["
        if is_a_table and not self._layout_of(self._header)[0]:
            return f" If the board is part of a wider table, add --columns{self._board_columns}."
        return ""

    @cached_property
    def _board_columns(self) -> str:
        """Named only if the first rows leave no doubt: an index or a label may look like a cell."""
        kinds = "".join(
            "c"
            if all(map(is_cell, column))
            else "b"
            if all(map(resembles_a_board, column))
            else " "
            for column in zip(*self._data, strict=False)
        )
        spans = [match.span() for match in re.finditer("c{9,}|b", kinds)]
        if len(spans) != 1 or (count := spans[0][1] - spans[0][0]) not in {1, *CELL_COUNTS}:
            return ""
        return f" {spans[0][0] + 1}" + f"-{spans[0][1]}" * (count > 1)


def _start_of_data(rows: list[tuple[str, list[str]]]) -> int:
    """Squares are moves, unless they head columns of cells."""
    for index, (text, fields) in enumerate(rows):
        below = [field for row in rows[index + 1 :][:1] for field in row[1]]
        is_a_header = len(fields) > 8 and (
            sum(map(is_cell, below)) > 8 if below else len(set(fields)) in CELL_COUNTS
        )
        if could_be_data(text, fields) or (lists_squares(text, fields) and not is_a_header):
            return index
    return int(len(rows) == 1 and bool(layout_of(tuple(rows[0][1]), None)[0]))  # only a header


def _read_unnamed(number: int, text: str, fields: list[str]) -> Row:
    """Spreadsheets pad rows. If empty cells are blank too, nothing tells where a board starts."""
    try:
        return read_row(number, fields)
    except InputError:
        filled = [index for index, field in enumerate(fields) if field.strip()] or [0]
    if len(unpadded := fields[filled[0] : filled[-1] + 1]) == len(filled):
        with suppress(InputError):
            return read_row(number, unpadded)
    return read_row(number, [text])


def _object_as_row(text: str) -> tuple[tuple[str, ...], list[str]]:
    """Its keys and values. Those of a position within it count as its own."""
    try:
        keys, values = zip(*_flattened(_read_pairs(text)), strict=True)
    except (ValueError, RecursionError):
        raise InputError("The line is not a whole JSON object with a board.") from None
    return keys, list(values)


def _flattened(pairs: Any) -> Iterator[tuple[str, str]]:
    for key, value in pairs:
        if isinstance(value, tuple) and plain_name(key) in ("position", "state"):
            yield from _flattened(value)
        else:
            yield key, value if isinstance(value, str) else _write_json(value)


def _records(lines: Iterator[tuple[int, str]]) -> Iterator[tuple[int, str, list[str]]]:
    """A quoted field may span lines. One that is never closed is a bad row, and takes no others."""
    lines, preview = tee(lines)
    delimiter = _delimiter([text[:2000] for _, text in islice(preview, _PREVIEW_LINES)])
    del preview  # or it would keep every line
    for number, text in lines:
        is_object = text.lstrip().startswith("{")
        if is_object or not ('"' in text or " " in text):  # which leaves `csv` only the splitting
            yield number, text, [text] if is_object else text.split(delimiter)
            continue
        more = (f"\n{line}" for _, line in islice(copy(lines), _MOST_LINES_IN_A_FIELD))
        reader = csv.reader(
            chain([text.strip(" ")], more), delimiter=delimiter, skipinitialspace=True, strict=True
        )
        fields = [text]
        with suppress(csv.Error):
            fields = next(reader)
            list(islice(lines, max(reader.line_num - 1, 0)))
        yield number, text, fields


def _delimiter(lines: list[str]) -> str:
    """The one that sets the most cells and boards apart, and of those the most fields."""

    def worth(mark: str) -> tuple[int, int]:
        rows = (next(csv.reader([line], delimiter=mark)) for line in lines)
        words = [word for row in rows if row[1:] for word in row if word.strip()]
        return sum(is_cell(w) or resembles_a_board(w) for w in words), len(words) * (mark != " ")

    return max(",;\t| ", key=worth)

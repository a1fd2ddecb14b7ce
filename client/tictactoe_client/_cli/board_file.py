"""A file with a board on each line: as text, CSV or JSON Lines."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any, BinaryIO

from tictactoe_client._cli.columns import column_indexes, delimiter_of, split_fields
from tictactoe_client._cli.text_lines import MAX_LINE, numbered_records
from tictactoe_game import (
    BOARD_SIZES,
    BoardSizeError,
    InputError,
    LimitExceededError,
    board_size_of,
    parse_board,
    read_cells,
)

_CELL_COUNTS = {size * size for size in BOARD_SIZES}
_PREVIEW_LINES = 100
_MOST_HEADING_LINES = 20
_ONLY_SEPARATORS = re.compile(r'[\s,;"\ufeff]*')
_BOARD_CHARACTER = re.compile(r"[-xob012._+/|❌⭕⬜ ,\[\]]", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Row:
    """A board, or what is wrong with its line. A JSON object may name its own game."""

    line: int
    cells: tuple[int, ...] = ()
    error: InputError | None = None
    win_length: int | None = None
    first_player: str | None = None


class BoardFile:
    """Looks at the first lines to learn the layout, then streams the rows."""

    def __init__(self, file: BinaryIO, columns: str | None, note: Callable[[str], None]) -> None:
        self._columns = columns
        self._indexes: list[int] | None = None
        self._delimiter: str | None = None
        records = (item for item in numbered_records(file) if item[1].strip("\ufeff "))
        preview = list(islice(records, _PREVIEW_LINES))

        filled = [item for item in preview if not _ONLY_SEPARATORS.fullmatch(item[1])]
        if filled and filled[0][1].strip() == "[":
            raise InputError("The file is one JSON array; make it JSON Lines with: jq -c '.[]'")
        delimiter = delimiter_of(*(text for _, text in filled))
        is_data = [
            _looks_like_data(text, delimiter) or _looks_like_data(text, None)
            for _, text in filled[:_MOST_HEADING_LINES]
        ]
        headings = filled[: is_data.index(True) if any(is_data) else 0]
        data = [text for _, text in filled[len(headings) :]]
        if columns is not None and data and not data[0].lstrip().startswith("{"):
            self._delimiter = delimiter
            self._find_columns(columns, [text for _, text in headings])
        for number, _ in headings:
            note(f"Line {number} is taken for a title or header.")

        # A row of bare separators is the empty board if the file leaves empty cells blank.
        self._has_blank_cells = any(map(self._has_blank_cell, data))
        first_line = headings[-1][0] + 1 if headings else 1
        self._records = chain((item for item in preview if item[0] >= first_line), records)

    def __iter__(self) -> Iterator[Row]:
        for number, text in self._records:
            if _ONLY_SEPARATORS.fullmatch(text) and not self._is_empty_board(text):
                continue
            try:
                yield self._read(number, text)
            except InputError as error:
                yield Row(number, error=error)

    def _find_columns(self, columns: str, headings: list[str]) -> None:
        for heading in reversed(headings):
            with suppress(InputError):
                self._indexes = column_indexes(columns, split_fields(heading, self._delimiter))
                return
        self._indexes = column_indexes(columns, [])

    def _has_blank_cell(self, text: str) -> bool:
        with suppress(InputError):
            fields = self._fields(text)
            return len(fields) in _CELL_COUNTS and not all(map(str.strip, fields))
        return False

    def _is_empty_board(self, text: str) -> bool:
        return self._has_blank_cells and self._indexes is None and self._has_blank_cell(text)

    def _read(self, number: int, text: str) -> Row:
        if len(text) > MAX_LINE:
            raise LimitExceededError(f"A line may have at most {MAX_LINE:,} characters.")
        if text.lstrip().startswith("{"):
            return self._read_object(number, text)
        if self._indexes is not None:
            return Row(number, _read_fields(self._fields(text)))
        try:
            return Row(number, parse_board(text))
        except InputError as error:
            fields = self._fields(text)
            with suppress(InputError):
                return Row(number, _read_fields(fields))
            if place := _board_columns(fields):
                advice = f"If the board is part of a wider table, add --columns {place}."
                raise type(error)(f"{error} {advice}") from None
            raise

    def _fields(self, text: str) -> list[str]:
        fields = split_fields(text, self._delimiter)
        if self._indexes is None:
            return _without_padding(fields)
        if max(self._indexes) >= len(fields):
            raise BoardSizeError(
                f"The row has {len(fields)} columns, but --columns needs {max(self._indexes) + 1}."
            )
        return [fields[index] for index in self._indexes]

    def _read_object(self, number: int, text: str) -> Row:
        try:
            fields = json.loads(text)
        except (ValueError, RecursionError):
            raise InputError("The line is not a whole JSON object.") from None
        if isinstance(fields.get("position"), dict):
            fields = fields["position"]
        keys = (
            self._columns.split(",")
            if self._columns
            else ["cells" if "cells" in fields else "board"]
        )
        if not fields.keys() >= set(keys):
            raise InputError(f"The object has no {keys[0]!r}; name the board's key with --columns.")
        win_length, first_player = fields.get("win_length"), fields.get("first_player")
        if not isinstance(win_length, int | None) or not isinstance(first_player, str | None):
            raise InputError("win_length must be a whole number, and first_player X or O.")
        cells = _read_fields([_as_text(fields[key]) for key in keys])
        return Row(number, cells, None, win_length, first_player)


def _as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _read_fields(fields: list[str]) -> tuple[int, ...]:
    """One field is a board, a few are its rows, and more are its cells."""
    is_few = len(fields) < min(_CELL_COUNTS) and all(len(field) >= 3 for field in fields)
    if is_few or (
        all(len(field) >= len(fields) for field in fields) and not all(map(_is_cell, fields))
    ):
        return parse_board("\n".join(fields))
    cells = read_cells([field.replace(",", ".") for field in fields])
    board_size_of(len(cells))
    return cells


def _without_padding(fields: list[str]) -> list[str]:
    """Spreadsheets pad rows with empty columns. Only those that cannot be cells are dropped."""
    if len(fields) in _CELL_COUNTS and sum(len(field.strip()) >= 9 for field in fields) != 1:
        return fields
    filled = [index for index, field in enumerate(fields) if field.strip()]
    return fields[filled[0] : filled[-1] + 1] if filled else fields


def _is_cell(field: str) -> bool:
    with suppress(InputError):
        return bool(read_cells([field.replace(",", ".")]))
    return False


def _resembles_board(field: str) -> bool:
    return len(field) >= 6 and len(_BOARD_CHARACTER.findall(field)) >= 0.75 * len(field)


def _looks_like_data(text: str, delimiter: str | None) -> bool:
    """Whether a line is meant as a board, good or bad, and not as a title or header."""
    if text.lstrip().startswith(("{", "[")):
        return True
    fields = split_fields(text, delimiter)
    words = [field.strip() for field in fields if field.strip()]
    cells = sum(map(_is_cell, words))
    return (
        (len(fields) > 2 and 2 * cells > len(words))
        or (cells > 3 and _longest_run(fields)[1] >= min(_CELL_COUNTS))  # in a much wider table
        or (len(words) > 2 and all(_resembles_board(2 * word) for word in words))  # a row a field
        or any(_resembles_board(word) and not _is_date(word) for word in words)
    )


def _is_date(text: str) -> bool:
    return re.fullmatch(r"\d{1,4}([-./])\d\d?\1\d{1,4}", text) is not None and max(text) > "2"


def _longest_run(fields: list[str]) -> tuple[int, int]:
    """Return the start and the length of the longest run of fields that are cells."""
    pattern = "".join("c" if _is_cell(field) else " " for field in fields)
    run = max(re.finditer("c*", pattern), key=lambda match: len(match[0]))
    return run.start(), len(run[0])


def _board_columns(fields: list[str]) -> str | None:
    """Guess where the board is in a row that has more than a board."""
    if len(fields) < 2:
        return None
    for index, field in enumerate(fields):
        with suppress(InputError):
            if field.strip() and parse_board(field):
                return str(index + 1)
    start, length = _longest_run(fields)
    count = max((count for count in _CELL_COUNTS if count <= length), default=0)
    if not count:
        return None
    return f"{start + 1}-{start + count}" if count == length else f"FIRST-LAST, such as 1-{count}"

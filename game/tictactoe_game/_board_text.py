"""Boards as people type, paste and export them."""

import math
import re
from array import array
from collections.abc import Sequence
from functools import lru_cache
from typing import cast

from tictactoe_game._config import BOARD_SIZES, board_size_of
from tictactoe_game._errors import BoardSizeError, CellValueError, LimitExceededError, quote
from tictactoe_game._position import EMPTY, O, X

MAX_BOARD_TEXT = 16_384

_SYMBOLS = {
    **dict.fromkeys("x×✕✖✗❌", "X"),
    **dict.fromkeys("o○◯⭕", "O"),
    **dict.fromkeys([*".-_+*·b□⬜⬛", "", "null", "none"], "."),
}
_NUMBERS = {1.0: "1", -1.0: "-1", 2.0: "2", 0.0: "0"}
_CELLS = {"X": X, "O": O, ".": EMPTY, "1": X, "-1": O, "2": O, "0": EMPTY}
_USUAL_NUMBERS = {f"{space}{cell}": cell for cell in (X, O, EMPTY) for space in ("", " ")}
_USUAL_LETTERS = {"X": X, "O": O, ".": EMPTY, "x": X, "o": O, "b": EMPTY}
_INT8_OF_LETTER = bytes.maketrans(b"XO.", b"\1\xff\0")
_NUMBER = re.compile(r"[-+]?[0-9]+(\.[0-9]*)?(e[-+]?[0-9]+)?")
_CELL_COUNTS = {size * size for size in BOARD_SIZES}
_FEWEST_CELLS = min(_CELL_COUNTS)

# What editors and chat programs put in place of the plain characters.
_PLAIN = str.maketrans(
    {"\ufeff": "", "\ufe0f": "", "\u200b": "", "…": "..."}
    | dict.fromkeys("\u00a0\u202f", " ")
    | dict.fromkeys("−–—─", "-")
    | dict.fromkeys("“”‘’'", '"')
    | dict.fromkeys("│┃", "|")
    | dict.fromkeys("┌┬┐├┼┤└┴┘", "+")
)
_NESTED_ROW_BREAK = re.compile(r"[\])]\s*,?\s*[\[(]")
_GRID_RULE = re.compile(r"[ +|:=-]*(--|==|-\+-)[ +|:=-]*")


def parse_board(text: str) -> tuple[int, ...]:
    """Read a board such as `XO./.X./O..`, `1,-1,0,...` or a drawn grid, and return its cells.

    Only the form is checked here; `Position.from_cells` checks it against the rules.
    """
    if len(text) > MAX_BOARD_TEXT:
        raise LimitExceededError(f"A board's text may have at most {MAX_BOARD_TEXT} characters.")
    if cells := _as_programs_write(text):
        return cells
    text = "\n".join(text.translate(_PLAIN).splitlines()).strip("\n")
    if not text.strip() and len(text) not in _CELL_COUNTS:
        raise BoardSizeError("No board was given; write one such as XO./.X./O..")
    rows = _split_rows(text)
    cells = read_cells([token for row in rows for token in row])
    _check_shape(rows)
    return cells


def format_board(cells: Sequence[int]) -> str:
    """Write a board on one line, such as `XO./.X./O..`."""
    size = board_size_of(len(cells))
    marks = "".join(".XO"[cell] for cell in cells)
    return "/".join(marks[start : start + size] for start in range(0, len(marks), size))


def read_cells(tokens: Sequence[str]) -> tuple[int, ...]:
    """Read one token for each cell. The tokens must agree on how they write O and empty."""
    for usual in (_USUAL_NUMBERS, _USUAL_LETTERS):
        if None not in (cells := tuple(map(usual.get, tokens))):
            return cast("tuple[int, ...]", cells)
    readings = list(map(_read_token, tokens))
    if None in readings:
        index = readings.index(None)
        raise CellValueError(
            f"Cell {index} holds {quote(tokens[index].strip())}; write X, O or . (or 1, -1 or 0)."
        )
    spellings = set(readings)
    if "0" in spellings and spellings & {"X", "O"}:
        raise CellValueError("A zero among letters may mean O or empty; write O or . in its place.")
    if spellings >= {"-1", "2"}:
        raise CellValueError("The board has both -1 and 2, and each stands for O; use only one.")
    return tuple([_CELLS[reading] for reading in readings if reading])


def _as_programs_write(text: str) -> tuple[int, ...] | None:
    """`format_board`'s form and a JSON list, which fill long files, in a fraction of the time."""
    if text[:1] + text[-1:] == "[]":
        cells = tuple(map(_USUAL_NUMBERS.get, text[1:-1].split(",")))
        is_whole = len(cells) in _CELL_COUNTS and None not in cells
        return cast("tuple[int, ...]", cells) if is_whole else None
    marks = text.replace("/", "")
    if len(marks) not in _CELL_COUNTS or marks.strip("XO."):
        return None
    size = math.isqrt(len(marks))
    has_rows = len(text) == len(marks) + size - 1 and not text[size :: size + 1].strip("/")
    if text != marks and not has_rows:
        return None
    return tuple(array("b", marks.encode().translate(_INT8_OF_LETTER)))


@lru_cache(maxsize=256)
def _read_token(token: str) -> str | None:
    """Return the token's plain spelling: a key of `_CELLS`."""
    plain = token.translate(_PLAIN).strip().strip('"').strip().lower()
    if _NUMBER.fullmatch(plain):
        return _NUMBERS.get(float(plain))
    return _SYMBOLS.get(plain)


def _split_rows(text: str) -> list[list[str]]:
    bare = text.strip()
    if bare[:1] + bare[-1:] in ("[]", "()"):
        return _split_list(bare)
    if "|" in text:
        return _split_grid(text)
    lines = re.split(r"[\n/]", text)
    if "," in text and ";" in text:
        lines = re.split(r"[\n/;]", text)
    for separator in ",;\t":
        if separator in bare:
            return _drop_trailing_separators([line.split(separator) for line in lines if line])
    return _split_unseparated(lines)


def _split_list(text: str) -> list[list[str]]:
    """Split a JSON, Python or numpy list, flat or nested."""
    rows = []
    for row in _NESTED_ROW_BREAK.split(text):
        items = row.strip("[]() \t\n").removesuffix(",")
        rows.append(items.split(",") if "," in items else re.findall(r'"[^"]*"|\S+', items))
    if len(rows) == 1:
        strings = [item.strip().strip('"') for item in rows[0]]
        if _may_be_rows(strings) and all(len(string) >= BOARD_SIZES[0] for string in strings):
            return _split_unseparated(strings)
    return rows


def _split_grid(text: str) -> list[list[str]]:
    lines = [line for line in text.split("\n") if line.strip()]
    parts = text.strip("|").split("|")
    has_long_rows = min(map(len, parts)) >= _FEWEST_CELLS and _may_be_rows(parts)
    if len(lines) == 1 and (text.count("|") < _FEWEST_CELLS - 1 or has_long_rows):
        return _split_unseparated(parts)
    rows = [line.split("|") for line in lines if not _GRID_RULE.fullmatch(line)]
    framed = all(not row[0].strip() and not row[-1].strip() for row in rows)
    if framed and not _is_square(rows):
        return [row[1:-1] for row in rows]
    return rows


def _drop_trailing_separators(rows: list[list[str]]) -> list[list[str]]:
    """A separator at the end of a row is an empty cell only if the board needs it to be."""
    trimmed = [row if row[-1].strip() else row[:-1] for row in rows]
    return trimmed if _is_square(trimmed) and not _is_square(rows) else rows


def _split_unseparated(lines: list[str]) -> list[list[str]]:
    """Split rows whose cells are single characters, or stand between spaces."""
    words = [line.split() for line in lines if line.strip()]
    spaced_cells = [list(line) for line in lines if line]
    only_marks = all(char == " " or _read_token(char) in ("X", "O") for char in "".join(lines))
    if only_marks and not _is_square(words):
        if _is_square(spaced_cells):
            return spaced_cells
        # Editors trim spaces at the end.
        if len(lines) in BOARD_SIZES and " " in "".join(lines) and _may_be_rows(lines):
            return [list(line.ljust(len(lines))) for line in lines]
    if (
        len(words) == 1
        and len(words[0]) in BOARD_SIZES
        and len(words[0][0]) >= BOARD_SIZES[0]
        and _may_be_rows(words[0])
    ):
        return [_characters(word) for word in words[0]]
    return [row if len(row) > 1 else _characters(row[0]) for row in words]


def _may_be_rows(parts: Sequence[str]) -> bool:
    """Nine parts are the cells of 3x3 or the rows of 9x9, and only the latter are that long."""
    if len(parts) not in _CELL_COUNTS:
        return True
    words = [part.strip() for part in parts]
    is_number = any(_NUMBER.fullmatch(word) and not word.isdigit() for word in words)  # 1.000e+00
    return not is_number and max(map(len, words)) >= len(parts)


def _characters(word: str) -> list[str]:
    return re.findall(r"-1|.", word)


def _is_square(rows: list[list[str]]) -> bool:
    count = sum(map(len, rows))
    size = math.isqrt(count)
    if count not in _CELL_COUNTS:
        return False
    return len(rows) in (1, count) or all(len(row) == size for row in rows)


def _check_shape(rows: list[list[str]]) -> None:
    lengths = [len(row) for row in rows]
    if len(set(lengths)) > 1:
        listed = ", ".join(map(str, lengths[: BOARD_SIZES[-1] + 1]))
        raise BoardSizeError(f"The rows are of unequal length ({listed}); a board is square.")
    board_size_of(sum(lengths))
    if not _is_square(rows):
        raise BoardSizeError(f"The board has {len(rows)} rows of {lengths[0]}; a board is square.")

"""Cutting ATN into tokens. No pattern backtracks, so this takes linear time."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tictactoe_game._errors import InputError

_DASH = r"[-‐‑–—−]"
_DOTS = r"(?:\.{2,4}+|…)"
_BLANK = r"[^\S\n]"
_SHAPE = r"[XOxo][A-Za-z][0-9]{1,2}+(?!\w)"
_RESULT = rf"(?:1{_DASH}0|0{_DASH}1|1/2{_DASH}1/2|½{_DASH}½)(?=\.?+(?:\s|\Z))\.?"

_TOKEN = re.compile(
    rf"""
      (?P<header> \[ (?P<key>[^\[\]"“”\n]++)
          (?: "(?P<value>(?:[^"\\\n]|\\.)*+)" | “(?P<curly_value>[^”\n]*+)” ) {_BLANK}*+ \] )
    | (?P<result> {_RESULT} )
    | (?P<move> (?:(?P<number>[0-9]{{1,9}}+) {_BLANK}*+ (?:{_DOTS}|\.) \s*+)? (?:{_DOTS}\s*+)?
          (?P<played>{_SHAPE}) (?P<suffix>[\#!?]*+) [,;]? )
    | (?P<braced> \{{ (?P<text>(?:[^}}\\]|\\[\s\S])*+) \}} )
    """,
    re.VERBOSE,
)
_COMMENT_END = re.compile(
    rf"""\n | \Z | (?<=\s) (?: \{{ | {_RESULT}
        | [0-9]{{1,9}}+ {_BLANK}*+ (?:{_DOTS}|\.) {_BLANK}*+ (?:{_DOTS}{_BLANK}*+)? {_SHAPE} )""",
    re.VERBOSE,
)
_SPACE = re.compile(r"[\s\ufeff]*+")


class AtnError(InputError):
    """The text is not a legal game. `line` and `column` count from 1."""

    reason = "ATN_INVALID"

    def __init__(self, text: str, offset: int, problem: str) -> None:
        self.line = text.count("\n", 0, offset) + 1
        self.column = offset - text.rfind("\n", 0, offset)
        super().__init__(f"At line {self.line}, column {self.column}: {problem}")


class Token(NamedTuple):
    """`kind` is header, result, move, braced or text."""

    kind: str
    start: int
    text: str
    starts_line: bool
    match: re.Match[str] | None = None


def tokens(text: str) -> Iterator[Token]:
    """Yield every token. Free text runs to the line's end, or to a turn, result or brace."""
    end = 0
    while (start := _end_of(_SPACE.match(text, end))) < len(text):
        starts_line = end == 0 or text.find("\n", end, start) >= 0
        if match := _TOKEN.match(text, start):
            end = match.end()
            yield Token(str(match.lastgroup), start, match[0], starts_line, match)
        elif text[start] == "{":
            raise AtnError(text, start, "this { is never closed by a }.")
        else:
            stop = _COMMENT_END.search(text, start + 1)
            end = stop.start() if stop else len(text)
            yield Token("text", start, text[start:end].rstrip(), starts_line)


def _end_of(match: re.Match[str] | None) -> int:
    assert match  # the pattern also takes nothing
    return match.end()


def escape(text: str, special: str) -> str:
    return re.sub(rf"[\\{special}]", r"\\\g<0>", text)


def unescape(text: str, special: str) -> str:
    """A backslash before any other character is kept, as in a Windows path."""
    return re.sub(rf"\\([\\{special}])", r"\1", text)

"""Cutting ATN into tokens. No pattern backtracks, so this takes linear time."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from tictactoe_game._errors import InputError

_DASH = r"[-‐‑–—−]"
_DOTS = r"(?:\.{2,4}+|…)"
_BLANK = r"[^\S\n]"
_SHAPE = r"[XOxo][A-Za-z][0-9]{1,2}+(?!\w)"
_RESULT = rf"(?:1{_DASH}0|0{_DASH}1|1/2{_DASH}1/2|½{_DASH}½)(?=\.?+(?:\s|\Z))\.?"

_NUMBER = rf"[0-9]{{1,9}}+ {_BLANK}*+ (?:{_DOTS}|\.)"

_TOKEN = re.compile(
    rf"""
      (?P<header> \[ (?P<key>[^\[\]"“”\n]++)
          (?: "(?P<value>(?:[^"\\\n]++|\\.)*+)" | “(?P<curly_value>[^”\n]*+)” ) {_BLANK}*+ \] )
    | (?P<result> {_RESULT} )
    | (?P<move> (?:(?P<number>[0-9]{{1,9}}+) {_BLANK}*+ (?:{_DOTS}|\.) \s*+)? (?:{_DOTS}\s*+)?
          (?P<played>{_SHAPE}) (?P<suffix>[\#!?]*+) [,;]? )
    """,
    re.VERBOSE,
)

# A match holds the interpreter, so a comment is matched a short stretch at a time.
_STRETCH = "{0,256}+"
_IN_BRACES = re.compile(rf"(?:[^}}\\]|\\[\s\S]){_STRETCH}")
_FREE_TEXT = re.compile(
    rf"""(?: (?! (?<=\s) (?: \{{ | {_RESULT}
        | {_NUMBER} {_BLANK}*+ (?:{_DOTS}{_BLANK}*+)? {_SHAPE} )) . ){_STRETCH}""",
    re.VERBOSE,
)
_SPACE = re.compile(r"[\s\ufeff]{0,4096}+")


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


def tokens(text: str, checkpoint: Callable[[], None]) -> Iterator[Token]:
    """Yield every token. Free text runs to the line's end, or to a turn, result or brace."""

    def skip(pattern: re.Pattern[str], start: int) -> int:
        while (match := pattern.match(text, start)) and match.end() > start:
            checkpoint()
            start = match.end()
        return start

    end = 0
    while (start := skip(_SPACE, end)) < len(text):
        checkpoint()
        starts_line = end == 0 or text.find("\n", end, start) >= 0
        if match := _TOKEN.match(text, start):
            end = match.end()
            yield Token(str(match.lastgroup), start, match[0], starts_line, match)
        elif text[start] == "{":
            end = skip(_IN_BRACES, start + 1) + 1
            if text[end - 1 : end] != "}":
                raise AtnError(text, start, "this { is never closed by a }.")
            yield Token("braced", start, text[start:end], starts_line)
        else:
            end = skip(_FREE_TEXT, start + 1)
            yield Token("text", start, text[start:end].rstrip(), starts_line)


def escape(text: str, special: str) -> str:
    for character in "\\" + special:
        text = text.replace(character, "\\" + character)
    return text


def unescape(text: str, special: str) -> str:
    """A backslash before any other character is kept, as in a Windows path."""
    # A function, unlike a template, lets other threads run between the matches.
    return re.sub(rf"\\([\\{special}])", lambda match: match[1], text)

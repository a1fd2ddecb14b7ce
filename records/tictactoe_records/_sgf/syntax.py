"""SGF's grammar. sgfmill has one too, but it says neither where a token is nor why it stops."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tictactoe_game.atn.building import ParseError
from tictactoe_game.checks import quote

_VALUE = r"\[(?P<value>(?:[^\\\]]++|\\.)*+)\]"

# Older versions have small letters in names, which do not count. One site starts some with a digit.
_TOKEN = re.compile(rf"\s*+(?P<token>[();]|(?P<name>[0-9]?[A-Za-z]{{1,64}}+)|{_VALUE})", re.DOTALL)
_MAY_FOLLOW = {"": "(", "(": ";", ";": ";()N", ")": "()", "N": "V", "V": ";()NV"}


class Token(NamedTuple):
    """`name` is `(`, `)` or `;`; or a property's, and then this is one of its values."""

    offset: int
    name: str
    value: str = ""

    def __str__(self) -> str:
        return f"{self.name}[{self.value[:40]}]"

    @property
    def text(self) -> str:
        """An escaped line break is none, and any other kind of space is a plain one."""
        return re.sub(r"[\t\v\f]", " ", re.sub(r"\\\n|\\(.)", lambda m: m[1] or "", self.value))

    @property
    def line(self) -> str:
        return self.text.replace("\n", " ").strip()


def tokens_of_a_game(text: str, start: int, end: int) -> Iterator[Token]:
    """From a `(` to its `)`."""
    last, name, name_at, depth, last_branch = "", "", start, 0, 0
    while match := _TOKEN.match(text, start, end):
        kind = "N" if match["name"] else match["token"] if match["value"] is None else "V"
        if kind not in _MAY_FOLLOW[last]:
            break
        if kind == "N":
            name, name_at = (
                re.sub("[a-z]", "", match["name"]) or match["name"],
                match.start("token"),
            )
        elif kind == "V":
            yield Token(name_at if last == "N" else match.start("token"), name, match["value"])
        else:
            last_branch = match.start("token") if kind == "(" and depth else last_branch
            yield Token(match.start("token"), kind)
        last, start, depth = kind, match.end(), depth + (kind == "(") - (kind == ")")
        if not depth:
            return
    raise _what_stopped_it(text, name_at if last == "N" else start, end, last_branch)


def _what_stopped_it(text: str, start: int, end: int, last_branch: int) -> ParseError:
    rest = text[start:end].lstrip()
    if not rest or rest.startswith(("```", "~~~")):
        if last_branch:
            return ParseError(last_branch, "this (, or one before it, is never closed.")
        return ParseError(start, "the game is cut short: its ( is never closed.")
    at, found = end - len(rest), quote(rest[:20].partition("\n")[0])
    if "[" in rest and "]" not in rest:
        return ParseError(at, f"the [ of {found} is never closed.")
    return ParseError(at, f"{found} is out of place; a move is written as ;B[hh].")


def written(name: str, *values: str) -> str:
    return name + "".join("[{}]".format(re.sub(r"[\\\]]", r"\\\g<0>", each)) for each in values)

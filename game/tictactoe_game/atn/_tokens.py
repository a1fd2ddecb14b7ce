"""Cutting ATN into tokens. No pattern backtracks, so this takes linear time."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import NamedTuple

from tictactoe_game._cancelling import CancelCheck
from tictactoe_game.atn._builder import ParseError, Places

_LOOK_AHEAD = 1000

_DASH = r"[-‐‑–—−]"
_DOTS = r"(?:\.{2,4}+|…)"
_BLANK = r"[^\S\n]"
_SHAPE = r"[XOxo](?:[A-Za-z][0-9]{1,2}+|(?i:pass))(?!\w)"
_RESULT = rf"(?:1{_DASH}0|0{_DASH}1|1/2{_DASH}1/2|½{_DASH}½)(?=\.?+(?:\s|\Z))\.?"

_NUMBER = rf"[0-9]{{1,9}}+ {_BLANK}*+ (?:{_DOTS}|\.)"

_TURN = rf"{_NUMBER} {_BLANK}*+ (?:{_DOTS}{_BLANK}*+)? {_SHAPE}"
_SEMICOLON = r";(?!-?\))"  # but not a wink
_SEPARATOR = rf"(?: , | ; (?= {_BLANK}*+ (?: [\n{{] | \Z | {_SHAPE} | {_TURN} | {_RESULT} )))"

_TOKEN = re.compile(
    rf"""
      (?P<header> \[ (?P<key>[^\[\]"“”\n]++)
          (?: "(?P<value>(?:[^"\\\n]++|\\.)*+)" | “(?P<curly_value>[^”\n]*+)” ) {_BLANK}*+ \] )
    | (?P<result> {_RESULT} )
    | (?P<move> (?:(?P<number>[0-9]{{1,9}}+) {_BLANK}*+ (?:{_DOTS}|\.) \s*+)? (?:{_DOTS}\s*+)?
          (?P<played>{_SHAPE}) (?P<suffix>[\#!?]*+) {_SEPARATOR}? )
    | (?P<glyph> (?: \$[0-9]{{1,3}}+ | [!?]{{1,2}}+ | \#{{1,2}}+ ) (?!\S) )
    | (?P<star> \* (?={_BLANK}*+ (?:\n|\Z|\[)) )
    | (?P<remark> (?: {_SEMICOLON} | (?<![^\n]) % ) [^\n]*+ )
    | (?P<fence> (?: `{{3,}}+ | ~{{3,}}+ ) (?: {_BLANK}*+ [a-z]++ (?={_BLANK}*+ \n) )? )
    """,
    re.VERBOSE,
)

# A match holds the interpreter, so a comment is matched a short stretch at a time.
_STRETCH = "{0,256}+"
_IN_BRACES = re.compile(rf"(?:[^}}\\]|\\[\s\S]){_STRETCH}")
_FREE_TEXT = re.compile(
    rf"(?: (?! (?<=\s) (?: \{{ | {_SEMICOLON} | {_RESULT} | {_TURN} )) . ){_STRETCH}", re.VERBOSE
)
_SPACE = re.compile(r"[\s\ufeff]{0,4096}+")
_FENCE_LINE = re.compile(rf"^{_BLANK}*+(?:```|~~~)", re.MULTILINE)
_NUMBERED_MOVE = re.compile(
    rf"(?<!\S) (?P<number>[0-9]{{1,3}}+) \. {_BLANK}*+ {_SHAPE}", re.VERBOSE
)
_LINE = re.compile(
    rf"^{_BLANK}*+(?:(?P<header>\[[^\[\]\n]*+\])|(?P<turn_one>1\.(?!\.)))?.*+", re.MULTILINE
)
_HAS_A_MOVE = re.compile(r"[A-Za-z][0-9]|^\s*+1\.")

# What pairing the brackets of variations needs to see. A header ends any that are still open.
_LANDMARK = re.compile(rf"[()]|(?<!\S)\{{|^\[|(?<![A-Za-z]){_SHAPE}", re.MULTILINE)


class Token(NamedTuple):
    """`kind` is header, result, move, glyph, star, fence, braced, remark, variation or text.

    A remark runs from a `;` or `%` to the end of its line. `gap` is the space before the token.
    """

    kind: str
    start: int
    text: str
    gap: str
    match: re.Match[str] | None = None

    @property
    def starts_line(self) -> bool:
        return "\n" in self.gap

    @property
    def holds_a_numbered_move(self) -> bool:
        return bool(_NUMBERED_MOVE.search(self.text))


class Source:
    """The text of one or more games, and `defaults` for the headers that they leave out."""

    def __init__(
        self, text: str, checkpoint: CancelCheck, defaults: Mapping[str, str] | None = None
    ) -> None:
        self.defaults = defaults or {}
        self.text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
        self._checkpoint, self.place_of = checkpoint, Places(self.text)

    @cached_property
    def may_have_pgn(self) -> bool:
        return any(sign in self.text for sign in "($!?#;%`~")

    @cached_property
    def first_fence(self) -> int:
        """Where a Markdown code block opens, or 0. What comes before it is prose."""
        fence = _FENCE_LINE.search(self.text)
        return fence.start() if fence else 0

    def next_turn(self, offset: int) -> int | None:
        match = _NUMBERED_MOVE.search(self.text, offset, offset + _LOOK_AHEAD)
        return int(match["number"]) if match else None

    def game_after(self, start: int, slip: int) -> int:
        """Where the next game starts, after one that starts at `start` and cannot be read."""
        is_in_headers, has_begun = False, False
        for line in _LINE.finditer(self.text, start):
            self._checkpoint()
            opens_game = line["header"] or (line["turn_one"] and has_begun)
            if opens_game and line.start() > slip and not (is_in_headers and line["header"]):
                return line.start()
            is_in_headers = line[0].lstrip().startswith("[")
            has_begun = bool(not is_in_headers and (has_begun or _HAS_A_MOVE.search(line[0])))
        return len(self.text)

    def tokens(self, end: int, *, is_literal: bool) -> Iterator[Token]:
        """Yield every token from an offset. Free text ends with its line, or at a turn or result.

        Read literally, there are no variations or fences, and a glyph is a word like any other.
        """
        token = None
        while (start := self._skip(_SPACE, end)) < len(self.text):
            self._checkpoint()
            gap = self.text[end:start] if token else "\n"
            is_in_text = bool(is_literal and token and token.kind == "glyph" and "\n" not in gap)
            kind, end, match = self._token_at(start, is_literal, is_in_text)
            token = Token(kind, start, self.text[start:end].rstrip(), gap, match)
            end = start + len(token.text)
            yield token

    def _token_at(
        self, start: int, is_literal: bool, is_in_text: bool
    ) -> tuple[str, int, re.Match[str] | None]:
        if is_in_text and (end := self._skip(_FREE_TEXT, start)) > start:
            return "text", end, None
        match = _TOKEN.match(self.text, start)
        if match and not (is_literal and match["fence"]):
            return str(match.lastgroup), match.end(), match
        if self.text[start] == "{":
            end = self._skip(_IN_BRACES, start + 1, self._last_brace + 1) + 1
            if self.text[end - 1 : end] != "}":
                raise ParseError(start, "this { is never closed by a }.")
            return "braced", end, None
        if is_literal:
            return "text", self._skip(_FREE_TEXT, start + 1), None
        opens, closes = self._variations
        following = bisect_right(opens, start - 1)
        if opens[following] == start:
            return "variation", closes[start], None
        return "text", self._skip(_FREE_TEXT, start + 1, opens[following]), None

    def _skip(self, pattern: re.Pattern[str], start: int, limit: int | None = None) -> int:
        limit = len(self.text) if limit is None else limit
        while (match := pattern.match(self.text, start, limit)) and match.end() > start:
            self._checkpoint()
            start = match.end()
        return start

    @cached_property
    def _variations(self) -> tuple[list[int], dict[int, int]]:
        """Where each pair of brackets with a move in it opens, in order, and where each ends."""
        unclosed: list[int] = []
        closes, last_move, offset = {}, -1, 0
        while match := _LANDMARK.search(self.text, offset):
            self._checkpoint()
            offset = match.end()
            if match[0] == "(":
                unclosed.append(match.start())
            elif match[0] == "{":
                offset = self._skip(_IN_BRACES, offset)
            elif match[0] == "[":
                unclosed.clear()
            elif match[0] != ")":
                last_move = offset
            elif unclosed and (start := unclosed.pop()) < last_move and self.text[start - 1] != ":":
                closes[start] = offset
        return [*sorted(closes), len(self.text)], closes

    @cached_property
    def _last_brace(self) -> int:
        """Without it, each of many open braces would be followed to the end of the text."""
        return self.text.rfind("}")


def escape(text: str, special: str) -> str:
    for character in "\\" + special:
        text = text.replace(character, "\\" + character)
    return text


def unescape(text: str, special: str) -> str:
    """A backslash before any other character is kept, as in a Windows path."""
    # A function, unlike a template, lets other threads run between the matches.
    return re.sub(rf"\\([\\{special}])", lambda match: match[1], text)

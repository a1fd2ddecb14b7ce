"""A game as its text gives it, before the rules have seen it. Places are offsets in that text."""

import re
from dataclasses import dataclass, field

from tictactoe_game import BOARD_SIZES, Rule
from tictactoe_game.atn.building import GAME_HEADERS, ParseError, setting_in
from tictactoe_game.checks import quote

MOST_STONES = 3 * BOARD_SIZES[-1] ** 2 + 3
"""A line with so many, passes included, has gone wrong by the last. A reader need keep no more."""

Square = tuple[int, int]
"""A column and a row, from 0."""

_MOST_WARNINGS = 10_000  # of all the games that a draft may yet be split into

_KEYS = {key.lower(): key for key in GAME_HEADERS} | {
    "size": "BoardSize",
    "rules": "Rule",
    "black": "PlayerX",
    "white": "PlayerO",
    "blackelo": "EloX",
    "whiteelo": "EloO",
    "result": "Result",
}

# The first that fits counts. The numbers are Gomocup's, and the names those of renju's openings.
_RULES = {
    Rule.RENJU: re.compile(r"4|rif|.*(renju|soosyrv|taraguchi|yamaguchi|tarannikov).*"),
    Rule.EXACT: re.compile(r"1|.*(standard|exact).*"),
    Rule.FREESTYLE: re.compile(r"0|.*free.*|fastgame.*"),
}
_NO_RULE_IN_PARTICULAR = ("", "gomoku", "gobang", "swap2")

_RESULTS = {
    "1-0": re.compile(r"1[-:]0|b(lack)?(\+.*)?|black(wins|won).*"),
    "0-1": re.compile(r"0[-:]1|w(hite)?(\+.*)?|white(wins|won).*"),
    "1/2-1/2": re.compile(r"(1/2|½|0[.,]5)[-:]\1|0|draw|jigo"),
}
_NO_RESULT = ("", "*", "?", "void")


@dataclass(slots=True)
class Stone:
    """With no `square` it is a pass. One with a `problem` stands for text that is no move."""

    offset: int
    text: str
    square: Square | None
    player: int | None = None
    suffix: str = ""
    problem: str = ""
    comments: list[str] = field(default_factory=list)
    variations: list[list["Stone"]] = field(default_factory=list)
    time_ms: int | None = None
    time_left_ms: int | None = None


def stone_named(offset: int, name: str) -> Stone:
    """From `h8`, or from a word for a pass. Its row runs up."""
    if not name[1:].isdigit():
        return Stone(offset, name, None)
    row = 0 if name[1] == "0" else int(name[1:])  # 01 may be a slip for 10
    return Stone(offset, name, (ord(name[0].lower()) - ord("a"), row - 1))


@dataclass
class Draft:
    """After an `error`, its reader only looks for the start of the next game."""

    offset: int
    rows_run_up: bool = False
    is_gomoku: bool = True  # so that five win, also on a small board
    headers: list[tuple[str, str]] = field(default_factory=list)
    settings: dict[str, tuple[int, str]] = field(default_factory=dict)
    comments: list[str] = field(default_factory=list)
    set_up: list[Stone] = field(default_factory=list)  # one with no player clears its square
    stones: list[Stone] = field(default_factory=list)
    result: str = ""
    result_offset: int = 0
    is_result_sure: bool = True  # if not, the board overrules it in silence
    other_game: tuple[int, str] | None = (
        None  # where the text names one, and a doubt to that effect
    )
    warnings: list[tuple[int, str]] = field(default_factory=list)
    error: ParseError | None = None

    @property
    def is_overfull(self) -> bool:
        return len(self.stones) >= MOST_STONES

    def fail(self, offset: int, problem: str) -> None:
        self.error = self.error or ParseError(offset, problem)

    def warn(self, offset: int, problem: str) -> None:
        if len(self.warnings) < _MOST_WARNINGS:
            self.warnings.append((offset, problem))

    def add_comment(self, comment: str) -> None:
        if comment.strip():
            (self.stones[-1].comments if self.stones else self.comments).append(comment.strip())

    def add_header(self, offset: int, key: str, value: str) -> None:
        """It goes by ATN's name, and a setting or a result takes effect."""
        key, value = _KEYS.get(re.sub("[ _-]", "", key).lower(), key), value.strip()
        if key == "Result":
            self.set_result(offset, value)
        elif key == "Rule":
            self._set_rule(offset, value)
        elif key == "BoardSize":
            self._set_size(offset, value)
        elif setting_in(key, value)[0]:
            self.settings[key] = offset, value
        elif value:
            self.headers.append((key, value))

    def set_result(self, offset: int, text: str) -> None:
        plain = re.sub("[‐‑–—−]", "-", text.lower().replace(" ", ""))
        for result, pattern in _RESULTS.items():
            if pattern.fullmatch(plain):
                if self.result not in ("", result):
                    problem = f"{result} replaces the result that was given before, {self.result}."
                    self.warn(offset, problem)
                self.result, self.result_offset = result, offset
                return
        if plain not in _NO_RESULT:
            self.warn(offset, f"{quote(text)} is not 1-0, 0-1 or 1/2-1/2, so it sets no result.")

    def _set_size(self, offset: int, text: str) -> None:
        width, *height = map(str.strip, re.split("[:x×]", text))
        if height and height != [width]:
            self.fail(offset, f"the board is {quote(text)}, but only square boards are played.")
        self.settings["BoardSize"] = offset, width

    def _set_rule(self, offset: int, text: str) -> None:
        if rule := rule_in(text):
            self.settings["Rule"] = offset, rule.value
        elif text.lower() not in _NO_RULE_IN_PARTICULAR:
            self.headers.append(("RuleName", text))
            problem = f"{quote(text)} is not freestyle, exact or renju, so it sets no rule."
            self.warn(offset, problem)


def rule_in(name: str) -> Rule | None:
    plain = name[:100].lower()
    return next((rule for rule, pattern in _RULES.items() if pattern.fullmatch(plain)), None)

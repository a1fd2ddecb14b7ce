"""A game as its text gives it, before the rules have seen it. Places are offsets in that text."""

import re
from dataclasses import dataclass, field

from tictactoe_game import BOARD_SIZES, Rule
from tictactoe_game.checks import quote

SETTINGS = ("BoardSize", "WinLength", "FirstPlayer", "Rule")
"""The headers that say which game is played."""

MOST_STONES = BOARD_SIZES[-1] ** 2 + 1
"""A game with so many has gone wrong by the last of them, so a reader need keep no more."""

_MOST_WARNINGS = 10_000  # of all the games that a draft may yet be split into

_KEYS = {key.lower(): key for key in SETTINGS} | {
    "size": "BoardSize",
    "rules": "Rule",
    "black": "PlayerX",
    "white": "PlayerO",
    "blackelo": "EloX",
    "whiteelo": "EloO",
    "result": "Result",
}

# The numbers are Gomocup's. Renju's opening rules go by their authors' names.
_RULES = {
    Rule.FREESTYLE: re.compile(r"0|.*free.*|fastgame.*"),
    Rule.RENJU: re.compile(r"4|rif|.*(renju|soosyrv|taraguchi|yamaguchi|tarannikov).*"),
    Rule.EXACT: re.compile(r"1|.*(standard|exact).*"),
}
_NO_RULE_IN_PARTICULAR = ("", "gomoku", "gobang", "swap2")

_RESULTS = {
    "1-0": re.compile(r"1[-:]0|b(lack)?(\+.*)?"),
    "0-1": re.compile(r"0[-:]1|w(hite)?(\+.*)?"),
    "1/2-1/2": re.compile(r"(1/2|½|0[.,]5)[-:]\1|0|draw|jigo"),
}


class SlipError(Exception):
    """What keeps a game from being read."""

    def __init__(self, offset: int, problem: str) -> None:
        super().__init__(offset, problem)
        self.offset, self.problem = offset, problem


@dataclass(slots=True)
class Stone:
    """`column` and `row` count from 0. `player` is 0 where the text does not say.

    One with a `problem` stands for text that should have been a move.
    """

    offset: int
    text: str
    column: int
    row: int
    player: int = 0
    suffix: str = ""
    problem: str = ""
    comments: list[str] = field(default_factory=list)


@dataclass
class Draft:
    """After a `slip`, its reader only looks for the start of the next game."""

    offset: int
    rows_run_up: bool = False
    is_gomoku: bool = True  # so that five win, also on a small board
    headers: list[tuple[str, str]] = field(default_factory=list)
    settings: dict[str, tuple[int, str]] = field(default_factory=dict)
    comments: list[str] = field(default_factory=list)
    stones: list[Stone] = field(default_factory=list)
    result: str = ""
    result_offset: int = 0
    is_result_sure: bool = True  # if not, the board overrules it in silence
    unless_five_win: SlipError | None = None  # the text names another game
    warnings: list[tuple[int, str]] = field(default_factory=list)
    slip: SlipError | None = None

    @property
    def is_overfull(self) -> bool:
        return len(self.stones) >= MOST_STONES

    def fail(self, offset: int, problem: str) -> None:
        self.slip = self.slip or SlipError(offset, problem)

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
        elif key in SETTINGS:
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

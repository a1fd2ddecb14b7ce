"""The formats, and how a text shows which one it is in."""

import re
from enum import StrEnum

from tictactoe_game.checks import CancelCheck, never_cancel


class Format(StrEnum):
    """`MOVES` is any list of squares: `h8i9`, `h8, i9`, or numbered and with headers.

    `RIF`, RenjuNet's database, is only read.
    """

    ATN = "atn"
    SGF = "sgf"
    PSQ = "psq"
    MOVES = "moves"
    RIF = "rif"

    @property
    def in_words(self) -> str:
        return "a list of moves" if self is Format.MOVES else self.name


FENCE = r"(?:`{3,}+|~{3,}+)(?:[a-z]++(?=[^\S\n]*+\n))?"
"""Of a Markdown code block."""

_RIF = re.compile(r"\s*+<(?:\?xml|!DOCTYPE database|database)\b")
_FENCE_LINE = re.compile(r"^[^\S\n]*+(?:```|~~~)", re.MULTILINE)

# Headers and comments may hold anything, so they are matched only to be passed over.
_SIGN = re.compile(
    r"""
      (?P<sgf> \( \s{0,80}+ ; \s{0,80}+ (?: ; | [0-9]?[A-Za-z]{1,20}+ \s?+ \[ )
             | (?: ^ | (?<=\]) ) ;[BW]\[[a-t]{2}\] )
    | (?P<psq> (?i:piskvorky) [ ]{0,9}+ [0-9]{1,9}+ [x×] [0-9]
             | ^ (?: [0-9]{1,2}+ , [0-9]{1,2}+ , [0-9]{1,9}+ \n ){2} )
    | \[ [^\[\]"“\n]{1,200}+ ["“] (?: [^"”\\\n]++ | \\. )*+ ["”]? [ ]*+ \]?
    | \{ [^}]*+ \}?
    | ^ [ \t]*+ [;%\#] [^\n]*+
    | (?P<opens_line> (?: ^ | (?<=[\]}]) ) [^\w\n{(\[]{0,20}+ (?: [0-9]{1,3}+ [.):]? \s{0,9}+ )? )?
      (?<![A-Za-z])
      (?: (?P<atn> [XOxo] (?: [A-Za-z][0-9]{1,2}+ | pass\b ) ) | [A-Ta-t][0-9]{1,2}+ ) (?![0-9])
    """,
    re.VERBOSE | re.MULTILINE,
)


def format_of(text: str, checkpoint: CancelCheck = never_cancel) -> Format:
    """The first line of play decides. A text with none is taken for ATN."""
    text = plain_text(text)
    if _RIF.match(text):
        return Format.RIF
    fence = _FENCE_LINE.search(text)  # what comes before one is prose
    return (fence and _shown(text, fence.start(), checkpoint)) or (
        _shown(text, 0, checkpoint) or Format.ATN
    )


def plain_text(text: str) -> str:
    """With line ends as on Unix, and without the marks of a file's start and end."""
    return text.strip("\ufeff\x1a\0").replace("\r\n", "\n").replace("\r", "\n")


def _shown(text: str, start: int, checkpoint: CancelCheck) -> Format | None:
    in_passing = None
    for sign in _SIGN.finditer(text, start):
        checkpoint()
        if sign["sgf"] or sign["psq"]:
            return Format.SGF if sign["sgf"] else Format.PSQ
        if sign["opens_line"] is not None:
            return Format.ATN if sign["atn"] else Format.MOVES
        if sign["atn"]:
            in_passing = Format.ATN
        elif sign[0][0].isalpha():
            in_passing = in_passing or Format.MOVES
    return in_passing

"""Squares with no players: `h8i9`, `H8, I9`, or numbered and under headers, as PlayOK has them."""

import re
from collections.abc import Generator, Iterator

from tictactoe_game import Rule
from tictactoe_game.atn import GameRecord
from tictactoe_game.checks import CancelCheck, quote
from tictactoe_records._bare_lines import BareLines
from tictactoe_records._draft import MOST_STONES, Draft, Stone, stone_named
from tictactoe_records._formats import FENCE

_DASH = "[-‐‑–—−]"
_SQUARE = "[A-Za-z][0-9]{1,2}+(?![0-9])"
_BETWEEN = r"""\s,;|/>→"“”'‘’`\[\]\ufeff\u200b\x1a"""

_TOKEN = re.compile(
    rf"""
      (?P<header> \[ (?P<key>[^\[\]"“”\n]{{1,200}}+)
          ["“] (?P<value>[^\n]{{0,2000}}?) ["”] [ ]*+ \] )
    | (?P<fence> {FENCE} )
    | (?P<braced> \{{ (?: [^{{}}]*+ \}} | [^{{}}\n]*+ ) )
    | (?P<remark> (?: (?<![^\n]) [ \t]*+ (?:[\#%]|//) | ;(?=[ ]*+[^\W\d]{{2}}) ) [^\n]*+ )
    | (?P<result> (?: 1[:-]0 | 0[:-]1 | 1{_DASH}0 | 0{_DASH}1 | 1/2{_DASH}1/2 | ½{_DASH}½ | \* )
          (?![^\s,;"\[]) )
    | (?P<square> {_SQUARE} ) (?P<mark> [!?]{{1,2}}+ | \#{{0,2}}+ )
          (?= {_SQUARE} | [{_BETWEEN}{{(.-] | \Z )
    | (?P<number> [0-9]{{1,3}}+ ) (?: [.):…]++ | (?=[\s,;"]) )
    | (?P<swap> (?i: black | white | swap2?+ ) (?![\w:]) )
    | (?P<passed> (?i: pass ) (?![^{_BETWEEN}{{(.-]) | -- (?!-) (?<!---) )
    | (?P<space> \n | [{_BETWEEN}.-] )
    | (?P<aside> \( [^()]{{0,2000}}+ \) )
    | (?P<word> [^\s,;]++ )
    """,
    re.VERBOSE,
)
_LABEL = re.compile(r"([^\W\d][^\W\d_]*+(?: [^\W\d_]++){0,2}):(?!//) *+")
_PROSE = re.compile(r"[^\W\d]{3}|[^\W\d]{1,2} [^\W\d]{2}|[=_]{3}|[0-9]{4}")
_NUMBER = re.compile(r"(?<![^\W_])([0-9]{1,3})[.)]")
_SENTENCE = re.compile(r"\S++ (?!pass\b)[^\W\d]{2}")
_STARTS_WITH_A_MOVE = re.compile(rf"(?:[0-9]{{1,3}}[.) ] *)?{_SQUARE}")
_LONE_SQUARE = re.compile(rf"(?<![A-Za-z]){_SQUARE}")
_LAST_STONE_OF_A_SWAP, _PLAYOKS_GOMOKU = 5, "61,"
_STONES_AT_A_TIME = 4 * MOST_STONES // 3
_OTHER_SEAT = {"PlayerX": "PlayerO", "PlayerO": "PlayerX", "EloX": "EloO", "EloO": "EloX"}
_OTHER_SEAT |= {"1-0": "0-1", "0-1": "1-0"}


def read_move_lists(text: str, checkpoint: CancelCheck) -> Iterator[Draft]:
    game, offset = _Game(text, 0), 0
    while token := _TOKEN.match(text, offset):
        checkpoint()
        if game.is_ended_by(token):
            is_sudden = token["number"] and not game.has_ended
            yield from game.drafts()
            game = _Game(text, offset)
            if is_sudden:
                game.doubt_its_start(token)
        offset = game.read(token)
        if game.is_long:
            offset = yield from game.shed(offset)
    yield from game.drafts()


class _Game:
    """The text up to where a header, a result or a turn's number shows that a game starts."""

    def __init__(self, text: str, offset: int) -> None:
        self._text, self._draft = text, Draft(offset, rows_run_up=True, is_gomoku=False)
        self._starts_line = True
        self.has_ended = False
        self._has_layout = False  # headers or numbers
        self._swap_words = 0
        self._follows_a_swap = False
        self._numbered_by = {"turn", "move"}
        self._bare_lines = BareLines(text)
        self._has_shed = self._is_given_up = False

    @property
    def is_long(self) -> bool:
        return len(self._draft.stones) > _STONES_AT_A_TIME

    def shed(self, offset: int) -> Generator[Draft, None, int]:
        """Yield the games that have ended, or the first stones of one that cannot be a game.

        Return where to read on.
        """
        self._has_shed = True
        if self._has_layout:
            yield from self.drafts()
            self._draft = Draft(offset, stones=self._draft.stones[-2:])
            self._is_given_up = True
            return offset
        ended, self._draft = self._bare_lines.split_off(self._draft)
        yield from ended
        if not self._draft.is_overfull:
            return offset
        yield (bad := self._draft)
        offset = max(offset, self._bare_lines.end_of(bad))
        self._draft = Draft(offset, rows_run_up=True, is_gomoku=False)
        self._starts_line, self.has_ended = True, False
        return offset

    def is_ended_by(self, token: re.Match[str]) -> bool:
        if token["header"]:
            return bool(self._draft.stones) or self.has_ended
        if token["number"] == "1" and ".." not in token[0] and "…" not in token[0]:
            return len(self._draft.stones) > 1 or self.has_ended
        return self.has_ended and self._starts_line and bool(token["square"] or token["number"])

    def doubt_its_start(self, one: re.Match[str]) -> None:
        """A `1.` may be a slip, unless a blank line comes before it or a `2.` after."""
        following = _NUMBER.search(self._text, one.end(), one.end() + 200)
        has_gap = self._text[max(one.start() - 2, 0) : one.start()] == "\n\n"
        if not (has_gap or (following and following[1] == "2")):
            self._draft.warn(one.start(), f"{quote(one[0])} starts another game.")

    def read(self, token: re.Match[str]) -> int:
        """Return where the next token starts."""
        starts_line = self._starts_line
        self._starts_line = token[0] == "\n" or (starts_line and bool(token["space"]))
        follows_a_swap = self._follows_a_swap
        self._follows_a_swap &= bool(token["space"] or token["number"])
        if token[0] == "--" and follows_a_swap:  # it only fills its column
            self._swap_words += 1
        elif token["square"] or (token["passed"] and self._may_pass(token, starts_line)):
            self._read_square(token)
        elif token["number"]:
            self._read_number(token)
        elif token["header"]:
            self._read_header(token.start(), token["key"].strip(), token["value"])
        elif token["result"]:
            self._draft.set_result(token.start(), token[0])
            self.has_ended = True
        elif token["swap"] and self._is_in_a_swap():
            self._swap_words, self._follows_a_swap = self._swap_words + 1, True
        elif token["word"] or token["swap"] or token["passed"]:
            return self._read_words(token, starts_line)
        elif not (token["space"] or token["fence"]):
            self._read_comment(token)
        return token.end()

    def drafts(self) -> list[Draft]:
        draft = self._draft
        if self._is_given_up or (self._has_shed and not draft.stones):
            return []
        if not (draft.stones or draft.headers or draft.settings):
            found = f", only {quote(draft.comments[0])}" if draft.comments else ""
            draft.fail(draft.offset, f"there is no game{found}; write one such as h8 i9 j10.")
        if self._swap_words % 2:
            _change_seats(draft)
        return [draft] if self._has_layout else self._bare_lines.games_in(draft)

    def _read_square(self, token: re.Match[str]) -> None:
        stone = stone_named(token.start(), token["square"] or token["passed"])
        if self.has_ended:
            self._refuse(token.start(), f"{stone.text} comes after the game's result.")
        stone.suffix = (token["mark"] or "").strip("#")  # the rules say whether it wins
        self._draft.stones.append(stone)

    def _may_pass(self, token: re.Match[str], starts_line: bool) -> bool:
        """Otherwise it opens a sentence, or among bare squares may be a mere dash."""
        if token[0] == "--":
            return self._has_layout and not self.has_ended
        return not (self.has_ended or (starts_line and _SENTENCE.match(self._text, token.start())))

    def _read_number(self, token: re.Match[str]) -> None:
        """Numbers count turns, or single moves. The words of a swap take a place in a turn."""
        count = len(self._draft.stones) + self._swap_words
        due = {"turn": count // 2 + 1, "move": count + 1}
        fitting = {unit for unit in self._numbered_by if due[unit] == int(token["number"])}
        if count % 2 and ".." not in token[0] and "…" not in token[0] and fitting == {"turn"}:
            problem = f"this turn has more or fewer than two moves before {quote(token[0])}."
            self._draft.warn(self._draft.stones[-1].offset, problem)
        if not fitting:
            expected = " or ".join(map(str, sorted({due[unit] for unit in self._numbered_by})))
            problem = f"{quote(token[0])} is out of step: the next number is {expected}."
            self._refuse(token.start(), problem)
        self._numbered_by = fitting or self._numbered_by
        self._has_layout |= bool(fitting)

    def _read_header(self, offset: int, key: str, value: str) -> None:
        self._has_layout = True
        if key.lower() == "gametype" and "," in value:  # PlayOK's number for the game, and its size
            self._draft.add_header(offset, "BoardSize", value.split(",")[1])
            self._draft.is_gomoku = True
            if value.startswith(_PLAYOKS_GOMOKU):
                self._draft.settings.setdefault("Rule", (offset, Rule.EXACT.value))
        elif key:
            self._draft.add_header(offset, key, re.sub(r'\\([\\"])', r"\1", value))

    def _is_in_a_swap(self) -> bool:
        is_opening = 0 < len(self._draft.stones) <= _LAST_STONE_OF_A_SWAP
        return is_opening and not (self.has_ended or self._has_shed)

    def _read_comment(self, token: re.Match[str]) -> None:
        if token["braced"] and not token[0].endswith("}"):
            self._refuse(token.start(), "this { is never closed by a }.")
        comment = token[0][1:-1] if token["braced"] else token[0].lstrip(" \t#%/;")
        if re.fullmatch(r"; ?\w{1,5}", token[0]):
            self._draft.warn(token.start(), f"{quote(token[0])} is read as a comment.")
        self._draft.add_comment(comment)

    def _read_words(self, token: re.Match[str], starts_line: bool) -> int:
        """A line of several words is a comment. One word may be a mistyped move."""
        start, text = token.start(), self._text
        if not ((starts_line or self.has_ended) and _PROSE.match(text, start)):
            self._refuse(start, f"{quote(token[0])} is not a square, such as h8.")
            return token.end()
        end = len(text) if (line_end := text.find("\n", start)) < 0 else line_end
        label = _LABEL.match(text, start, end)
        if label and _STARTS_WITH_A_MOVE.match(text, label.end()):
            return label.end()
        line = text[start:end].rstrip(' \t,;"')
        if label and not self._draft.stones:
            self._draft.add_header(start, label[1], line[len(label[0]) :])
            return end
        if square := _LONE_SQUARE.search(line):
            doubt = f"{quote(line)} is read as a comment, so {square[0]} is not played."
            self._draft.warn(start, doubt)
        elif re.fullmatch(r"\w{1,5}", line) and not self.has_ended:
            self._refuse(start, f"{quote(line)} is not a square, such as h8.")
            return end
        self._draft.add_comment(line)
        return end

    def _refuse(self, offset: int, problem: str) -> None:
        """The slip takes a stone's place, so that it stays with its line if that is a game."""
        self._draft.stones.append(Stone(offset, "", None, problem=problem))


def _change_seats(draft: Draft) -> None:
    """PlayOK's names and result go by who started, and after a swap that player has white."""
    draft.headers = [(_OTHER_SEAT.get(key, key), value) for key, value in draft.headers]
    draft.result = _OTHER_SEAT.get(draft.result, draft.result)


def write_moves(record: GameRecord) -> str:
    name = record.start.config.square_name
    return (
        " ".join("pass" if each.move is None else name(each.move) for each in record.moves) + "\n"
    )

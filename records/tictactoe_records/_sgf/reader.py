"""SGF's nodes, as a draft."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise, product

from tictactoe_game import O, X
from tictactoe_game.atn.building import ParseError
from tictactoe_game.checks import CancelCheck, quote
from tictactoe_records._draft import MOST_STONES, Draft, Square, Stone, rule_in
from tictactoe_records._sgf.properties import ENDINGS, MARKS, PROPERTIES, SIDES
from tictactoe_records._sgf.syntax import Token, tokens_of_a_game

_HEADERS = {name: key for key, name in PROPERTIES.items()}
_HEADERS |= {"SZ": "BoardSize", "RU": "Rule", "RE": "Result"}
_SET_UP = {"AB": X, "AW": O, "AE": None}
_SUFFIXES = {mark: suffix for suffix, mark in MARKS.items()}
_ORDER = {name: place for place, name in enumerate(("SZ", *_SET_UP, "PL", *SIDES))}
_OF_THE_FILE = {"FF", "CA", "AP", "ST"}  # they say nothing of the game

_DEEPEST_VARIATION, _MOST_IN_A_NODE = 100, 5000

# Only a root has these, so a game that is cut short does not swallow the next one.
_ROOT = re.compile(r"\(\s*+;(?=[^;()]{0,200}?(?<![A-Z])(?:FF|GM|SZ)\[[0-9]++\])")
_TREE = re.compile(r"\(\s*+;")
_STRAY = re.compile(r"(?<![A-Za-z])[A-Z]{1,2}\s*+\[")
_POINTS = re.compile(r"([a-z])([a-z])(?::([a-z])([a-z]))?")
_SECONDS = re.compile(r"[-+]?[0-9]{1,9}(\.[0-9]{1,9})?")
_HEADER_LINE = re.compile(r'\[([^\[\]"“”\s][^\[\]"“”]*?) "(.*)"\]')
_SWALLOWED = re.compile(r"(?<![A-Za-z])[A-Z]{1,2}\[[^\[\n]*\Z")


def read_sgf(text: str, checkpoint: CancelCheck) -> Iterator[Draft]:
    if not _TREE.search(text):
        start = stray.start() if (stray := _STRAY.search(text)) else 0
        yield Draft(start, error=ParseError(start, "a game starts with (; and this one does not."))
    starts = sorted({0, len(text), *(root.start() for root in _ROOT.finditer(text))})
    for offset, end in pairwise(starts):
        while tree := _TREE.search(text, offset, end):
            game, tokens = _Game(tree.start()), tokens_of_a_game(text, tree.start(), end)
            try:
                if not offset:
                    _refuse_strays(text, 0, tree.start())
                if offset := game.read(tokens, checkpoint):
                    following = _TREE.search(text, offset, end)
                    _refuse_strays(text, offset, following.start() if following else end)
            except ParseError as error:
                game.draft.fail(error.offset, error.problem)
                offset = 0
            yield game.draft
            offset = offset or _end_of(tokens, checkpoint) or end


def _end_of(tokens: Iterator[Token], checkpoint: CancelCheck) -> int:
    """Of a game that was given up, or 0 if it has none."""
    end = 0
    with suppress(ParseError):
        for token in tokens:
            checkpoint()
            end = token.offset + 1
        return end
    return 0


def _refuse_strays(text: str, start: int, end: int) -> None:
    if stray := _STRAY.search(text, start, end):
        found = quote(text[stray.start() : stray.end() + 3])
        raise ParseError(stray.start(), f"{found} is outside the game's ( and ).")


class _Branch:
    """A `(` that is open. The first one after a node goes on with that node's line."""

    def __init__(self, line: list[Stone], depth: int) -> None:
        self.line, self.depth = line, depth
        self.fork: int | None = None  # how long its line was when it branched


class _Game:
    def __init__(self, offset: int) -> None:
        self.draft = Draft(offset)
        self._named = set(_OF_THE_FILE)
        self._branches: list[_Branch] = []
        self._comments: list[str] = []  # of a variation, before its first move
        self._squares: set[Square] = set()
        self._has_repeated_a_square = False

    def read(self, tokens: Iterator[Token], checkpoint: CancelCheck) -> int:
        """Return where it ends; or 0 as soon as its main line has gone wrong, to spare the rest."""
        node: list[Token] = []
        for token in tokens:
            checkpoint()
            if token.name not in "(;)":
                node.append(token)
                if len(node) > _MOST_IN_A_NODE:
                    raise ParseError(node[0].offset, f"a node may have {_MOST_IN_A_NODE:,} values.")
                continue
            if node and len(self._line) < MOST_STONES:
                self._read_node(node)
            node = []
            if token.name == "(":
                self._open(token)
            elif token.name == ")":
                self._close(token)
            if self._branches and (self.draft.is_overfull or self._has_repeated_a_square):
                return 0
        return token.offset + 1

    @property
    def _line(self) -> list[Stone]:
        return self._branches[-1].line

    def _open(self, token: Token) -> None:
        parent = self._branches[-1] if self._branches else _Branch(self.draft.stones, 0)
        if parent.fork is None:
            parent.fork = len(parent.line)
            self._branches.append(_Branch(parent.line, parent.depth))
        elif parent.depth < _DEEPEST_VARIATION:
            self._branches.append(_Branch([], parent.depth + 1))
        else:
            raise ParseError(token.offset, f"variations may be {_DEEPEST_VARIATION} deep at most.")

    def _close(self, token: Token) -> None:
        line = self._branches.pop().line
        if self._comments:
            self.draft.warn(token.offset, "this variation has no move, so it is left out.")
            self._comments = []
        if not self._branches or line is self._line or not line:
            return
        fork = self._branches[-1].fork or 0
        if fork == len(self._line):  # the branches before it had no move
            self._line.extend(line)
        else:
            self._line[fork].variations += [line, *line[0].variations]
            line[0].variations = []

    def _read_node(self, node: list[Token]) -> None:
        """A move comes after a set-up, and before what is said of it, whatever their order."""
        facts = {token.name: token for token in node}
        for token in sorted(node, key=lambda each: _ORDER.get(each.name, len(_ORDER))):
            if token.name in SIDES:
                self._read_move(token)
            elif token.name in _SET_UP or token.name == "PL":
                self._read_set_up(token)
            elif token.name in ("C", "N", "GC"):
                self._read_comment(token)
            elif not (self._read_note(token, facts) or self._read_fact(token, facts)):
                self._leave_out(token)
            if token.name not in SIDES and _SWALLOWED.search(token.value[-80:]):
                self.draft.warn(token.offset, f"{quote(token.value[-20:])} may lack a ] before it.")

    def _read_move(self, token: Token) -> None:
        draft, point, player = self.draft, token.line.lower(), SIDES[token.name]
        if point in ("resign", "swap"):
            self._add_comment(str(token))
            return
        if self._line is draft.stones and not draft.stones:
            self._take_first_turn(token)
        is_old_pass = point == "tt" and draft.settings.get("BoardSize", (0, ""))[1] != "20"
        stone = Stone(token.offset, str(token), None, player, comments=self._comments)
        if not (is_old_pass or point in ("", "pass")):
            if len(squares := _squares_in(token)) != 1:
                advice = "a point is two small letters, as in B[hh]"
                stone.problem = f"{quote(str(token))} is not a move; {advice}."
            stone.square = squares[0] if squares else None
        if stone.square and self._line is draft.stones:
            self._has_repeated_a_square |= stone.square in self._squares
            self._squares.add(stone.square)
        self._line.append(stone)
        self._comments = []

    def _take_first_turn(self, move: Token) -> None:
        settings, mover = self.draft.settings, "X" if move.name == "B" else "O"
        offset, named = settings.get("NextPlayer", (0, mover))
        if named != mover:
            self.draft.warn(offset, f"PL names the other side, but {move} comes first.")
        settings["NextPlayer"] = move.offset, mover
        if not self.draft.set_up:
            settings.setdefault("FirstPlayer", (move.offset, mover))

    def _read_set_up(self, token: Token) -> None:
        draft, is_late = self.draft, self._line is not self.draft.stones or self._line
        if token.name == "PL":
            side = {"B": "X", "1": "X", "W": "O", "2": "O"}.get(token.line.upper())
            if is_late or not side:
                self._leave_out(token)
            else:
                draft.settings["NextPlayer"] = token.offset, side
        elif is_late:
            problem = f"{token} sets up a stone in mid-game; only a start can be set up."
            self._line.append(Stone(token.offset, str(token), None, problem=problem))
        elif token.line and not _squares_in(token):
            problem = f"{quote(str(token))} is not a point or a range, as in AB[hh] or AB[hh:jj]."
            raise ParseError(token.offset, problem)
        elif len(draft.set_up) > MOST_STONES:
            raise ParseError(token.offset, "more stones are set up than a board can hold.")
        else:
            player = _SET_UP[token.name]
            draft.set_up += [
                Stone(token.offset, str(token), at, player) for at in _squares_in(token)
            ]

    def _read_comment(self, token: Token) -> None:
        for part in token.text.split("\n") if token.name == "GC" else [token.text]:
            if token.name == "GC" and (header := _HEADER_LINE.fullmatch(part.strip()[:2000])):
                self.draft.add_header(token.offset, header[1].strip(), header[2])
            else:
                self._add_comment(part)

    def _add_comment(self, comment: str) -> None:
        if self._line is self.draft.stones:
            self.draft.add_comment(comment)
        elif comment.strip():
            (self._line[-1].comments if self._line else self._comments).append(comment.strip())

    def _read_note(self, token: Token, facts: dict[str, Token]) -> bool:
        """Return whether it is the mark or the clock of its node's move."""
        if not (self._line and facts.keys() & SIDES.keys()):
            return False
        if suffix := _SUFFIXES.get((token.name, token.line)):
            self._line[-1].suffix = suffix
        elif token.name[1:] == "L" and token.name[0] in facts and _SECONDS.fullmatch(token.line):
            self._line[-1].time_left_ms = round(1000 * float(token.line))
        else:
            return False
        return True

    def _read_fact(self, token: Token, facts: dict[str, Token]) -> bool:
        """Return whether it is about the whole game."""
        draft, value = self.draft, token.line
        if self._line is not draft.stones:
            return False
        if token.name in _HEADERS:
            draft.add_header(token.offset, _HEADERS[token.name], value)
            if token.name == "RE" and (how := value.partition("+")[2].strip()):
                draft.add_header(token.offset, "Termination", ENDINGS.get(how[0].upper(), how))
        elif token.name == "TE" and "RE" in facts:  # as c-gomoku-cli writes it
            draft.add_header(token.offset, "Termination", value)
        elif token.name == "GM":
            self._read_game_type(token, facts)
        else:
            return False
        return True

    def _read_game_type(self, token: Token, facts: dict[str, Token]) -> None:
        """Editors that were made for Go write `GM[1]`, and one renju site `GM[5]`."""
        rule, result = (facts[name].line if name in facts else "" for name in ("RU", "RE"))
        if token.line in ("", "4") or rule_in(rule):
            return
        other = f"{quote(str(token))[1:-1]} is not gomoku, which is GM[4]"
        if token.line not in ("1", "5") or re.search(r"\+[0-9]", result):
            self.draft.fail(token.offset, f"{other}; save a game of gomoku or renju.")
        self.draft.other_game = token.offset, f"{other}, but the game is read as gomoku."

    def _leave_out(self, token: Token) -> None:
        if token.name not in self._named:
            self._named.add(token.name)
            problem = f"{quote(str(token))} is left out, with any other {token.name} of its kind."
            self.draft.warn(token.offset, problem)


def _squares_in(token: Token) -> list[Square]:
    """A point, or each one in a rectangle from its top left to its bottom right."""
    if not (match := _POINTS.fullmatch(token.line)):
        return []
    left, top, right, bottom, *_ = [ord(each) - ord("a") for each in match.groups() if each] * 2
    return list(product(range(left, right + 1), range(top, bottom + 1)))

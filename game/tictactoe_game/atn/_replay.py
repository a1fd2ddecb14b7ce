"""One reading of one game's tokens, replayed against the rules."""

from typing import NoReturn

from tictactoe_game._errors import InputError, quote
from tictactoe_game._position import Position, player_name
from tictactoe_game.atn._doubts import Doubts
from tictactoe_game.atn._record import (
    RESULTS,
    AtnWarning,
    GameRecord,
    Header,
    HeaderError,
    RecordedMove,
    count_lines,
    start_of,
)
from tictactoe_game.atn._tokens import SlipError, Source, Token, unescape

_SUFFIXES = ("##", "#", "!!", "!?", "?!", "!", "??", "?")
_GLYPHS = {"$1": "!", "$2": "?", "$3": "!!", "$4": "??", "$5": "!?", "$6": "?!"}


class _NextGame(Exception):  # noqa: N818 (it is no error)
    def __init__(self, offset: int) -> None:
        self.offset = offset


class Replay:
    """Reads on construction, up to `end`: where the next game starts, or the text ends.

    `is_as_written` says whether the game is laid out exactly as `write_atn` lays one out.
    """

    def __init__(self, source: Source, start: int, *, is_literal: bool) -> None:
        self._source, self._doubts = source, Doubts()
        self._headers: dict[int, Header] = {}
        self._header_keys: dict[str, int] = {}
        self._last_header_block = start
        self._moves: list[tuple[int, str]] = []
        self._comments: list[list[str]] = [[]]  # the opening one, and then each move's
        self._position: Position | None = None
        self._result, self._has_ended = "", False
        self._last = Token("", start, "", "")
        self.end, self.is_as_written = len(source.text), True
        try:
            for token in source.tokens(start, is_literal=is_literal):
                self._read(token)
        except _NextGame as next_game:
            self.end = next_game.offset
        self.is_as_written &= source.text[self.end - 1 : self.end] == "\n"
        self.record = self._finish()

    def _read(self, token: Token) -> None:
        if token.kind == "header" and (token.starts_line or self._has_ended or not self._moves):
            self._read_header(token)
        elif token.kind == "move":
            self._read_move(token)
        elif token.kind == "result":
            self._read_result(token)
        elif token.kind == "star":
            self._has_ended = True
        elif token.kind != "glyph" or not self._read_mark(token):
            self._read_comment(token)
        self.is_as_written &= self._is_where_the_writer_puts_it(token)
        self._last = token

    def _finish(self) -> GameRecord:
        if not self._moves and not self._headers:
            self._fail(self.end, "there is no game; write one such as 1. Xb2 Oa3")
        self._doubts.see_end(self._headers, self._result, self._current_position())
        opening, *comments = map("".join, self._comments)
        return GameRecord(
            tuple(self._headers.values()),
            tuple(
                RecordedMove(*move, comment)
                for move, comment in zip(self._moves, comments, strict=True)
            ),
            self._result,
            opening,
            tuple(AtnWarning(*self._source.place_of(at), text) for at, text in self._doubts.found),
        )

    def _is_where_the_writer_puts_it(self, token: Token) -> bool:
        is_second_move = token.kind == "move" and not token.text[0].isdigit()
        if is_second_move:
            return self._last.kind == "move" and token.gap == " " and len(self._moves) % 2 == 0
        if token.kind in ("header", "move", "result"):
            return token.gap.endswith("\n")
        return self._last.kind != "result" and (self._last.kind != "move" or token.gap == " ")

    def _read_header(self, token: Token) -> None:
        assert token.match
        if self._position or self._has_ended:
            raise _NextGame(token.start)
        key, value = token.match["key"].strip(), token.match["value"]
        if not key:
            self._fail(token.start, 'this header has no key; write [Key "value"].')
        if token.gap.count("\n") > 1 or self._last.kind != "header":
            self._last_header_block = token.start
        first = self._header_keys.setdefault(key.lower(), token.start)
        if first < self._last_header_block:  # the game before has no moves
            self._headers = {
                at: each for at, each in self._headers.items() if at < self._last_header_block
            }
            raise _NextGame(self._last_header_block)
        value = token.match["curly_value"] if value is None else unescape(value, '"')
        self._headers[token.start] = key, value
        self._doubts.see_header(token.start, (key, value), first != token.start)

    def _read_mark(self, token: Token) -> bool:
        """Return whether the glyph is the last move's mark. If not, it is kept as a comment."""
        mark = _GLYPHS.get(token.text, token.text)
        if self._last.kind != "move" or self._moves[-1][1] or mark not in _SUFFIXES:
            return False
        if mark.count("#") > count_lines(self._current_position()):
            return False
        self._moves[-1] = self._moves[-1][0], mark
        return True

    def _read_comment(self, token: Token) -> None:
        if not self._moves and token.text.startswith("["):
            self._fail(
                token.start, 'a header is [Key "value"], with its quotes closed on one line.'
            )
        if not self._moves and token.kind != "braced":
            self._fail(
                token.start,
                f"expected a header or the first move, not {quote(token.text)}; "
                "a move is written as 1. Xb2, and a comment here goes in {braces}.",
            )
        if self._moves:
            self._doubts.see(token, self._current_position())
        parts = self._comments[-1]
        if parts:
            is_one_text = not {token.kind, self._last.kind} - {"text", "variation", "glyph"}
            parts.append("\n" if token.starts_line else token.gap if is_one_text else " ")
        if token.kind == "braced":
            parts.append(unescape(token.text[1:-1], "{}"))
        else:
            parts.append("\n".join(filter(None, map(str.strip, token.text.split("\n")))))

    def _read_move(self, token: Token) -> None:
        assert token.match
        position = self._current_position()
        played, offset = token.match["played"], token.match.start("played")
        self._check_turn(token, played[0].upper(), position)
        try:
            move = position.config.parse_square(played[1:])
            self._position = position.play(move)
        except InputError as error:
            self._fail(offset, f"{played} is illegal. {error}")
        self._check_suffix(token.match["suffix"], token.match.start("suffix"), self._position)
        self._doubts.see(token, position)
        self._moves.append((move, token.match["suffix"]))
        self._comments.append([])
        self._has_ended = False

    def _check_turn(self, token: Token, mover: str, position: Position) -> None:
        assert token.match
        number, offset = token.match["number"], token.match.start("played")
        turn, due = position.mark_count // 2 + 1, player_name(position.player)
        is_first_move = number and int(number) == 1 and mover == player_name(position.first_player)
        is_in_a_sentence = self._last.kind == "text" and not token.starts_line
        if is_first_move and (self._has_ended or (self._moves and not is_in_a_sentence)):
            raise _NextGame(token.start)
        advice = " If it is part of a comment, put that in {braces}." * is_in_a_sentence
        if position.is_over or self._result:
            ending = position.status.value if position.is_over else f"the result is {self._result}"
            self._fail(offset, f"a move comes after the end of the game: {ending}.{advice}")
        if mover != due:
            hint = "" if self._moves else f'; if {mover} starts, add [FirstPlayer "{mover}"]'
            self._fail(offset, f"it is {due}'s move, not {mover}'s{hint}.{advice}")
        if number and int(number) != turn:
            self._fail(token.start, f"this is turn {turn}, not turn {number}.{advice}")

    def _check_suffix(self, suffix: str, offset: int, position: Position) -> None:
        if suffix and suffix not in _SUFFIXES:
            self._fail(offset, f"{quote(suffix)} is not a mark; use one of {' '.join(_SUFFIXES)}")
        lines = count_lines(position)
        if suffix.count("#") > lines:
            claim = "a line" if suffix == "#" else "two lines"
            self._fail(offset, f"{suffix} claims {claim}, but the move completes {lines}.")

    def _read_result(self, token: Token) -> None:
        result = {"10": "1-0", "01": "0-1"}.get(token.text[0] + token.text[2], "1/2-1/2")
        position = self._current_position()
        if self._result:
            self._fail(token.start, "the game has a result already; put a comment's in {braces}.")
        if RESULTS.get(position.status, result) != result:
            self._fail(token.start, f"{result} contradicts the board: {position.status.value}.")
        self._doubts.see(token, position)
        self._result, self._has_ended = result, True

    def _current_position(self) -> Position:
        if not self._position:
            try:
                self._position = start_of(self._headers.values())
            except HeaderError as error:
                raise SlipError(list(self._headers)[error.index], str(error)) from None
        return self._position

    def _fail(self, offset: int, problem: str) -> NoReturn:
        for at, doubt in self._doubts.found[:1]:
            line, column = self._source.place_of(at)
            problem += f" It may follow from line {line}, column {column}, where {doubt}"
        raise SlipError(offset, problem) from None

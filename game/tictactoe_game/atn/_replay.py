"""One reading of one game's tokens, fed to the builder."""

import re
from typing import NoReturn

from tictactoe_game._config import BOARD_SIZES
from tictactoe_game._errors import quote
from tictactoe_game._position import O, Position, X
from tictactoe_game.atn._builder import LineBuilder, OutOfTurnError, ParseError
from tictactoe_game.atn._doubts import Doubts
from tictactoe_game.atn._headers import Header, HeaderError, has_header, setting_in, start_of
from tictactoe_game.atn._near_moves import Due
from tictactoe_game.atn._record import RESULTS, AtnWarning, GameRecord, RecordedMove, count_lines
from tictactoe_game.atn._tokens import Source, Token, unescape

_SUFFIXES = ("##", "#", "!!", "!?", "?!", "!", "??", "?")
_BARE_COMMENTS = {"text", "variation", "glyph", "remark"}
_GLYPHS = {"$1": "!", "$2": "?", "$3": "!!", "$4": "??", "$5": "!?", "$6": "?!"}


def _result_of(token: Token) -> str:
    return {"10": "1-0", "01": "0-1"}.get(token.text[0] + token.text[2], "1/2-1/2")


def _square_of(played: str, size: int) -> tuple[int, int] | None:
    if played[1:].lower() == "pass":
        return None
    row = 0 if played[2] == "0" else int(played[2:])  # 01 may be a slip for 10
    return ord(played[1].lower()) - ord("a"), size - row


class _NextGame(Exception):  # noqa: N818 (it is no error)
    def __init__(self, offset: int) -> None:
        self.offset = offset


class Replay:
    """Reads on construction, up to `end`: where the next game starts, or the text ends.

    `is_as_written` says whether the game is laid out exactly as `write_atn` lays one out.
    With `needs_whole_row`, a game that names no win length is given the side of its board.
    One that names no size, and has no default for it, is given any `board_size`.
    """

    def __init__(
        self,
        source: Source,
        start: int,
        board_size: int | None,
        *,
        is_literal: bool,
        needs_whole_row: bool = False,
    ) -> None:
        self._start, self._board_size = start, board_size
        self._source, self._doubts = source, Doubts(source.text)
        self._is_literal, self._needs_whole_row = is_literal, needs_whole_row
        self._headers: dict[int, Header] = {}
        self._header_keys: dict[str, int] = {}
        self._last_header_block = start
        self._moves: list[tuple[int | None, str]] = []
        self._last_opening_comment: Token | None = None
        self._comments: list[list[str]] = [[]]  # the opening one, and then each move's
        self._line: LineBuilder | None = None
        self._plies_before = 0  # 1 where a set-up's first move is numbered 1...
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
        elif self._comes_after_a_foul(token):
            self._read_after_a_foul(token)
        elif token.kind == "move":
            self._read_move(token)
        elif token.kind == "result":
            self._read_result(token)
        elif token.kind == "star":
            self._has_ended = True
        elif token.kind == "fence":
            self._has_ended |= bool(self._moves)
        elif token.kind != "glyph" or not self._read_mark(token):
            self._read_comment(token)
        self.is_as_written &= self._is_where_the_writer_puts_it(token)
        self._last = token

    def _comes_after_a_foul(self, token: Token) -> bool:
        if self._has_ended or not (self._line and self._line.position.is_forfeited):
            return False
        if token.kind == "result":
            return _result_of(token) != RESULTS[self._line.position.status]
        return token.kind == "move" and not re.match(r"1\s*\.(?!\.)", token.text)

    def _read_after_a_foul(self, token: Token) -> None:
        """The players may have missed it, and played on. The rest is kept as a comment."""
        position = self._current_position()
        self._doubts.see_foul(token, position.config.square_name(position.last_moves[-1]))
        self._comments[-1].append(" " * bool(self._comments[-1]) + token.text)
        if token.kind == "result":
            self._result, self._has_ended = RESULTS[position.status], True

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
        if token.kind == "remark" and (not self._moves or token.holds_a_numbered_move):
            return False
        return self._last.kind != "result" and (self._last.kind != "move" or token.gap == " ")

    def _read_header(self, token: Token) -> None:
        assert token.match
        if self._line or self._has_ended:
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
        if self._moves:
            self._doubts.see(token, self._due())
        elif token.kind in ("braced", "remark"):
            self._last_opening_comment = token
        elif self._headers or token.start >= self._source.first_fence:
            self._refuse_before_the_moves(token)
        parts, text = self._comments[-1], self._text_of(token)
        if parts and (text or token.kind == "braced"):
            is_one_text = not {token.kind, self._last.kind} - _BARE_COMMENTS
            parts.append("\n" if token.starts_line else token.gap if is_one_text else " ")
        if text or token.kind == "braced":
            parts.append(text)

    def _text_of(self, comment: Token) -> str:
        if comment.kind == "braced":
            return unescape(comment.text[1:-1], "{}")
        if comment.kind == "remark" and not (self._is_literal or self._is_in_a_sentence(comment)):
            return comment.text.lstrip(comment.text[0]).lstrip()
        return "\n".join(filter(None, map(str.strip, comment.text.split("\n"))))

    def _refuse_before_the_moves(self, token: Token) -> NoReturn:
        if token.text.startswith("[") and '"' in token.text:
            self._fail(
                token.start, 'a header is [Key "value"], with its quotes closed on one line.'
            )
        self._fail(
            token.start,
            f'expected a header, as [Key "value"], or the first move, not {quote(token.text)}; '
            "a move is written as 1. Xb2, and a comment here goes in {braces}.",
        )

    def _read_move(self, token: Token) -> None:
        assert token.match
        line, (number, played) = self._current_line(), token.match.group("number", "played")
        is_reply = bool(re.search(r"\.\.|…", token.text))
        if is_reply and not self._moves and line.position.player != line.position.first_player:
            self._plies_before = 1
        due, offset = self._due(), token.match.start("played")
        mover, is_in_a_sentence = X if played[0] in "Xx" else O, self._is_in_a_sentence(token)
        start = line.plies[0].before if line.plies else line.position
        is_first_move = number and int(number) == 1 and not is_reply and mover == start.player
        if is_first_move and (self._has_ended or (self._moves and not is_in_a_sentence)):
            self._start_next_game(token, due, is_due=mover == due.position.player)

        advice = " If it is part of a comment, put that in {braces}." * is_in_a_sentence
        if self._result and not due.position.is_over:
            ending = f"the result is {self._result}"
            self._fail(offset, f"{played} comes after the end of the game: {ending}.{advice}")
        try:
            line.check_turn(offset, played, mover)
        except OutOfTurnError as error:
            header = "NextPlayer" if start.mark_count else "FirstPlayer"
            hint = f' If {played[0].upper()} starts, add [{header} "{played[0].upper()}"].'
            self._fail_out_of_step(offset, error.problem + (advice if self._moves else hint))
        except ParseError as error:
            self._fail(offset, error.problem + advice)
        if number and int(number) != due.turn:
            problem = f"this is turn {due.turn}, not turn {number}, at {quote(token.text)}.{advice}"
            self._fail_out_of_step(token.start, problem)
        try:
            move = line.play(offset, played, _square_of(played, start.config.board_size))
        except ParseError as error:
            self._fail(offset, error.problem)
        self._check_suffix(token.match["suffix"], token.match.start("suffix"), line.position)
        self._doubts.see(token, due)
        self._moves.append((move, token.match["suffix"]))
        self._comments.append([])
        self._has_ended = False

    def _is_in_a_sentence(self, token: Token) -> bool:
        return self._last.kind == "text" and not token.starts_line

    def _start_next_game(self, token: Token, due: Due, *, is_due: bool) -> None:
        """Unless the turn after it shows that its `1.` is a slip."""
        if is_due and not (self._has_ended or due.position.is_over or token.gap.count("\n") > 1):
            if self._source.next_turn(token.start + len(token.text)) == due.turn + 1:
                return
            self._doubts.see_next_game(token, due)
        raise _NextGame(token.start)

    def _check_suffix(self, suffix: str, offset: int, position: Position) -> None:
        if suffix and suffix not in _SUFFIXES:
            self._fail(offset, f"{quote(suffix)} is not a mark; use one of {' '.join(_SUFFIXES)}")
        lines = count_lines(position)
        if suffix.count("#") > lines:
            claim = "a line" if suffix == "#" else "two lines"
            problem = f"{suffix} claims {claim}, but the move completes {lines}."
            self._fail_out_of_step(offset, problem + self._current_line().assumed_of_the_end())

    def _read_result(self, token: Token) -> None:
        result, line = _result_of(token), self._current_line()
        if self._result:
            self._fail(token.start, "the game has a result already; put a comment's in {braces}.")
        if line.contradicts(result):
            problem = f"{result} contradicts the board: {line.position.status.value}."
            self._fail(token.start, problem + line.assumed_of_the_end())
        self._doubts.see(token, self._due())
        self._result, self._has_ended = result, True

    def _current_position(self) -> Position:
        return self._current_line().position

    def _due(self) -> Due:
        return Due(self._current_position(), self._plies_before + len(self._moves))

    def _current_line(self) -> LineBuilder:
        if not self._line:
            start = self._read_start()
            self._line = LineBuilder(start, self._source.place_of, self._assumptions(start))
            if self._last_opening_comment:  # until now, the game that it is about was unknown
                self._doubts.see(self._last_opening_comment, self._due())
        return self._line

    def _read_start(self) -> Position:
        for key, value in self._source.defaults.items():
            self._fill_in(key, value)
        if self._board_size:
            self._fill_in("BoardSize", str(self._board_size))
        try:
            if self._needs_whole_row:
                self._fill_in("WinLength", str(start_of(self._headers.values()).config.board_size))
            return start_of(self._headers.values())
        except HeaderError as error:
            offset = list(self._headers)[error.index]
            is_filled_in = offset >= len(self._source.text)
            raise ParseError(self._start if is_filled_in else offset, str(error)) from None

    def _fill_in(self, key: str, value: str) -> None:
        """A header that is not in the text gets a place past its end."""
        if not self._says(key):
            self._headers[len(self._source.text) + len(self._headers)] = key, value

    def _says(self, key: str) -> bool:
        headers = self._headers.values()
        is_drawn = key == "BoardSize" and any(setting_in(*each)[0] == "Board" for each in headers)
        return is_drawn or has_header(headers, key)

    def _assumptions(self, start: Position) -> dict[str, str]:
        values = {"BoardSize": start.config.board_size}
        if start.config.board_size > BOARD_SIZES[0]:
            values["WinLength"] = start.config.win_length
        stated = {}
        for offset, header in self._headers.items():
            if offset < len(self._source.text) and has_header([header], "BoardSize"):
                stated["BoardSize"] = (
                    f" Its size is given at line {self._source.place_of(offset)[0]}."
                )
        return stated | {
            key: f' With no {key} header, [{key} "{value}"] is assumed.'
            for key, value in values.items()
            if not self._says(key)
        }

    def _fail_out_of_step(self, offset: int, problem: str) -> NoReturn:
        """A move that was read as a comment shows only in what follows, but is the one to mend."""
        if not self._doubts.missed_move:
            self._fail(offset, problem)
        at, doubt = self._doubts.missed_move
        raise ParseError(at, f"{doubt} Without that move, the game cannot go on: {problem}")

    def _fail(self, offset: int, problem: str) -> NoReturn:
        for at, doubt in self._doubts.found[:1]:
            line, column = self._source.place_of(at)
            problem += f" It may follow from line {line}, column {column}, where {doubt}"
        raise ParseError(offset, problem) from None

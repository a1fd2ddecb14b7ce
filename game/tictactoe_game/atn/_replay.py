"""One reading of one game's tokens, replayed against the rules."""

import re
from typing import NoReturn

from tictactoe_game._config import BOARD_SIZES
from tictactoe_game._errors import InputError, quote
from tictactoe_game._position import Position, player_name
from tictactoe_game.atn._doubts import Doubts
from tictactoe_game.atn._near_moves import turn_of
from tictactoe_game.atn._record import (
    RESULTS,
    AtnWarning,
    GameRecord,
    Header,
    HeaderError,
    RecordedMove,
    count_lines,
    has_header,
    start_of,
)
from tictactoe_game.atn._tokens import SlipError, Source, Token, unescape

_SUFFIXES = ("##", "#", "!!", "!?", "?!", "!", "??", "?")
_BARE_COMMENTS = {"text", "variation", "glyph", "remark"}
_GLYPHS = {"$1": "!", "$2": "?", "$3": "!!", "$4": "??", "$5": "!?", "$6": "?!"}


def _result_of(token: Token) -> str:
    return {"10": "1-0", "01": "0-1"}.get(token.text[0] + token.text[2], "1/2-1/2")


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
        self._moves: list[tuple[int, str]] = []
        self._played_at: dict[int, int] = {}
        self._last_opening_comment: Token | None = None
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
        if self._has_ended or not (self._position and self._position.is_forfeited):
            return False
        if token.kind == "result":
            return _result_of(token) != RESULTS[self._position.status]
        return token.kind == "move" and not re.match(r"1\s*\.(?!\.)", token.text)

    def _read_after_a_foul(self, token: Token) -> None:
        """The players may have missed it, and played on. The rest is kept as a comment."""
        position = self._current_position()
        self._doubts.see_foul(token, position.config.square_name(self._moves[-1][0]))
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
        if self._moves:
            self._doubts.see(token, self._current_position())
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
        is_in_a_sentence = self._last.kind == "text" and not comment.starts_line
        if comment.kind == "remark" and not (self._is_literal or is_in_a_sentence):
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
        position = self._current_position()
        played, offset = token.match["played"], token.match.start("played")
        self._check_turn(token, played[0].upper(), position)
        try:
            move = position.config.parse_square(played[1:])
        except InputError as error:
            self._fail(offset, f"{played} is illegal. {error}{self._assumed('BoardSize')}")
        if move in self._played_at:
            line, column = self._source.place_of(self._played_at[move])
            taken = f"The square was taken at line {line}, column {column}."
            self._fail(offset, f"{played} is illegal. {taken}")
        self._position, self._played_at[move] = position.play_or_forfeit(move), offset
        self._check_suffix(token.match["suffix"], token.match.start("suffix"), self._position)
        self._doubts.see(token, position)
        self._moves.append((move, token.match["suffix"]))
        self._comments.append([])
        self._has_ended = False

    def _check_turn(self, token: Token, mover: str, position: Position) -> None:
        assert token.match
        number, played = token.match.group("number", "played")
        offset = token.match.start("played")
        turn, due = turn_of(position), player_name(position.player)
        opens_turn_one = number and int(number) == 1 and not re.search(r"\.\.|…", token.text)
        is_first_move = opens_turn_one and mover == player_name(position.first_player)
        is_in_a_sentence = self._last.kind == "text" and not token.starts_line
        if is_first_move and (self._has_ended or (self._moves and not is_in_a_sentence)):
            self._start_next_game(token, position, is_due=mover == due)
        advice = " If it is part of a comment, put that in {braces}." * is_in_a_sentence
        if position.is_over or self._result:
            ending = position.status.value if position.is_over else f"the result is {self._result}"
            if position.is_over and not position.is_forfeited:
                advice += self._assumed("WinLength")
            self._fail(offset, f"{played} comes after the end of the game: {ending}.{advice}")
        if mover != due:
            hint = "" if self._moves else f'; if {mover} starts, add [FirstPlayer "{mover}"]'
            problem = f"it is {due}'s move, not {mover}'s, at {quote(played)}{hint}.{advice}"
            self._fail_out_of_step(offset, problem)
        if number and int(number) != turn:
            problem = f"this is turn {turn}, not turn {number}, at {quote(token.text)}.{advice}"
            self._fail_out_of_step(token.start, problem)

    def _start_next_game(self, token: Token, position: Position, *, is_due: bool) -> None:
        """Unless the turn after it shows that its `1.` is a slip."""
        if is_due and not (self._has_ended or position.is_over or token.gap.count("\n") > 1):
            if self._source.next_turn(token.start + len(token.text)) == turn_of(position) + 1:
                return
            self._doubts.see_next_game(token, position)
        raise _NextGame(token.start)

    def _check_suffix(self, suffix: str, offset: int, position: Position) -> None:
        if suffix and suffix not in _SUFFIXES:
            self._fail(offset, f"{quote(suffix)} is not a mark; use one of {' '.join(_SUFFIXES)}")
        lines = count_lines(position)
        if suffix.count("#") > lines:
            claim = "a line" if suffix == "#" else "two lines"
            problem = f"{suffix} claims {claim}, but the move completes {lines}."
            self._fail_out_of_step(offset, problem + self._assumed("WinLength"))

    def _read_result(self, token: Token) -> None:
        result, position = _result_of(token), self._current_position()
        if self._result:
            self._fail(token.start, "the game has a result already; put a comment's in {braces}.")
        if RESULTS.get(position.status, result) != result:
            problem = f"{result} contradicts the board: {position.status.value}."
            self._fail(token.start, problem + self._assumed("WinLength"))
        self._doubts.see(token, position)
        self._result, self._has_ended = result, True

    def _current_position(self) -> Position:
        if not self._position:
            for key, value in self._source.defaults.items():
                self._fill_in(key, value)
            if self._board_size:
                self._fill_in("BoardSize", str(self._board_size))
            try:
                if self._needs_whole_row:
                    side = start_of(self._headers.values()).config.board_size
                    self._fill_in("WinLength", str(side))
                self._position = start_of(self._headers.values())
            except HeaderError as error:
                offset = list(self._headers)[error.index]
                is_filled_in = offset >= len(self._source.text)
                raise SlipError(self._start if is_filled_in else offset, str(error)) from None
            if self._last_opening_comment:  # until now, the game that it is about was unknown
                self._doubts.see(self._last_opening_comment, self._position)
        return self._position

    def _fill_in(self, key: str, value: str) -> None:
        """A header that is not in the text gets a place past its end."""
        if not has_header(self._headers.values(), key):
            self._headers[len(self._source.text) + len(self._headers)] = key, value

    def _assumed(self, header: str) -> str:
        """A sentence for an error that the lack of this header may have caused."""
        config = self._current_position().config
        value = config.board_size if header == "BoardSize" else config.win_length
        is_plainly_classic = header == "WinLength" and config.board_size == BOARD_SIZES[0]
        if has_header(self._headers.values(), header) or is_plainly_classic:
            return ""
        return f' With no {header} header, [{header} "{value}"] is assumed.'

    def _fail_out_of_step(self, offset: int, problem: str) -> NoReturn:
        """A move that was read as a comment shows only in what follows, but is the one to mend."""
        if not self._doubts.missed_move:
            self._fail(offset, problem)
        at, doubt = self._doubts.missed_move
        raise SlipError(at, f"{doubt} Without that move, the game cannot go on: {problem}")

    def _fail(self, offset: int, problem: str) -> NoReturn:
        for at, doubt in self._doubts.found[:1]:
            line, column = self._source.place_of(at)
            problem += f" It may follow from line {line}, column {column}, where {doubt}"
        raise SlipError(offset, problem) from None

"""Reading a game, and replaying it against the rules."""

from typing import NoReturn

from tictactoe_game._checkpoints import Checkpoint, carry_on
from tictactoe_game._errors import InputError, LimitExceededError, quote
from tictactoe_game._position import Position, player_name
from tictactoe_game.atn._record import (
    RESULTS,
    GameRecord,
    Header,
    HeaderError,
    RecordedMove,
    count_lines,
    start_of,
)
from tictactoe_game.atn._tokens import AtnError, Token, tokens, unescape

MAX_ATN_BYTES = 1_000_000

_SUFFIXES = ("##", "#", "!!", "!?", "?!", "!", "??", "?")
_SECOND_GAME = "a second game starts here; give one game at a time."


def read_atn(text: str, *, checkpoint: Checkpoint = carry_on) -> GameRecord:
    """Read one game. Anything that is wrong with it is an `AtnError`, with its line and column.

    `checkpoint` is called all through the work, and may raise to end it.
    """
    check_atn_size(text)
    return parse(text, checkpoint)


def check_atn_size(text: str) -> None:
    if len(text) > MAX_ATN_BYTES or len(text.encode(errors="replace")) > MAX_ATN_BYTES:
        raise LimitExceededError(f"A game's text may be at most 1 MB ({MAX_ATN_BYTES:,} bytes).")


def parse(text: str, checkpoint: Checkpoint) -> GameRecord:
    return _Reader(text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")).read(
        checkpoint
    )


class _Reader:
    def __init__(self, text: str) -> None:
        self._text = text
        self._headers: list[Header] = []
        self._header_offsets: list[int] = []
        self._moves: list[tuple[int, str, list[str]]] = []
        self._position: Position | None = None
        self._result = ""

    def read(self, checkpoint: Checkpoint) -> GameRecord:
        for token in tokens(self._text, checkpoint):
            if token.kind == "move":
                self._read_move(token)
            elif token.kind == "result":
                self._read_result(token)
            elif token.kind == "header" and (token.starts_line or not self._moves):
                self._read_header(token)
            else:
                self._read_comment(token)
        if not self._moves and not self._headers:
            self._fail(len(self._text), "there is no game; write one such as 1. Xb2 Oa3")
        self._current_position()
        moves = (RecordedMove(move, suffix, "".join(parts)) for move, suffix, parts in self._moves)
        return GameRecord(tuple(self._headers), tuple(moves), self._result)

    def _read_header(self, token: Token) -> None:
        assert token.match
        if self._position:
            self._fail(token.start, _SECOND_GAME)
        key, value = token.match["key"].strip(), token.match["value"]
        if not key:
            self._fail(token.start, 'this header has no key; write [Key "value"].')
        value = token.match["curly_value"] if value is None else unescape(value, '"')
        self._headers.append((key, value))
        self._header_offsets.append(token.start)

    def _read_comment(self, token: Token) -> None:
        if not self._moves and token.text.startswith("["):
            self._fail(
                token.start, 'a header is [Key "value"], with its quotes closed on one line.'
            )
        if not self._moves:
            self._fail(
                token.start, f"expected a header or the first move, not {quote(token.text)}."
            )
        parts = self._moves[-1][2]
        if parts:
            parts.append("\n" if token.starts_line else " ")
        is_braced = token.kind == "braced"
        parts.append(unescape(token.text[1:-1], "{}") if is_braced else token.text)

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
        self._moves.append((move, token.match["suffix"], []))

    def _check_turn(self, token: Token, mover: str, position: Position) -> None:
        assert token.match
        number, offset = token.match["number"], token.match.start("played")
        turn, due = position.mark_count // 2 + 1, player_name(position.player)
        is_first_move = number and int(number) == 1 and mover == player_name(position.first_player)
        if is_first_move and (self._moves or self._result):
            self._fail(token.start, _SECOND_GAME)
        if position.is_over or self._result:
            ending = position.status.value if position.is_over else f"the result is {self._result}"
            self._fail(offset, f"a move comes after the end of the game: {ending}.")
        if mover != due:
            hint = "" if self._moves else f'; if {mover} starts, add [FirstPlayer "{mover}"]'
            self._fail(offset, f"it is {due}'s move, not {mover}'s{hint}.")
        if number and int(number) != turn:
            self._fail(token.start, f"this is turn {turn}, not turn {number}.")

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
        self._result = result

    def _current_position(self) -> Position:
        if not self._position:
            try:
                self._position = start_of(self._headers)
            except HeaderError as error:
                self._fail(self._header_offsets[error.index], str(error))
        return self._position

    def _fail(self, offset: int, problem: str) -> NoReturn:
        raise AtnError(self._text, offset, problem) from None

"""One way in for every format."""

import re
from array import array
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property

from tictactoe_game import GameConfig, InputError, Rule
from tictactoe_game.atn import AtnError, GameRecord, check_atn_size, scan_atn
from tictactoe_game.checks import CancelCheck, never_cancel
from tictactoe_records._draft import SlipError
from tictactoe_records._formats import Format, format_of, plain_text
from tictactoe_records._move_lists import read_move_lists
from tictactoe_records._psq import read_psq
from tictactoe_records._referee import record_of
from tictactoe_records._sgf import read_sgf
from tictactoe_support.files import decode

_READERS = {Format.SGF: read_sgf, Format.PSQ: read_psq, Format.MOVES: read_move_lists}
_SGF_CHARSET = re.compile(rb"\(\s*+;[^()]{0,2000}?(?<![A-Z])CA\[([-\w]{1,30})\]")

# What programs write under these names is nearly always the larger set that Windows has.
_WIDER_CHARSETS = {"gb2312": "gb18030", "gbk": "gb18030", "shift_jis": "cp932", "euc-kr": "cp949"}

_Place = tuple[int, int]


class RecordError(AtnError):
    """The text's `game`, counted from 1, cannot be read in the `format` that it was taken for."""

    def __init__(self, place: _Place, problem: str, game: int, taken_for: Format) -> None:
        self.game, self.format = game, taken_for
        subject = "The text is" if game == 1 else f"Game {game},"
        super().__init__(*place, f"{problem} ({subject} read as {taken_for.in_words}.)")


def decode_record(content: bytes, encoding: str | None = None) -> str:
    """A file's text. An SGF file that is not in UTF-8 names its encoding."""
    if not encoding and (named := _SGF_CHARSET.search(content, 0, 4000)):
        charset = named[1].decode().lower()
        for each in ("utf-8", _WIDER_CHARSETS.get(charset, charset)):
            with suppress(ValueError, LookupError):
                return content.decode(each)
    return decode(content, encoding)


def read_each(
    text: str,
    *,
    board_size: int | None = None,
    win_length: int | None = None,
    rule: Rule | str | None = None,
    usual: GameConfig | None = None,
    checkpoint: CancelCheck = never_cancel,
) -> Iterator[GameRecord | InputError]:
    """Yield each game of a text of any length, and in place of a bad one its `RecordError`.

    `board_size`, `win_length` and `rule` fill in what a game leaves out, and overrule nothing.
    After them the `usual` game does, such as a model's, unless the text is ATN.
    `checkpoint` is called all through the work, and may raise to end it.
    """
    reading = _Reading(text, board_size, win_length, rule, usual, checkpoint)
    return (game for _, game in reading.games())


def read_games(
    text: str,
    *,
    board_size: int | None = None,
    win_length: int | None = None,
    rule: Rule | str | None = None,
    usual: GameConfig | None = None,
    checkpoint: CancelCheck = never_cancel,
) -> list[GameRecord]:
    """Read one game or more, from at most 1 MB. The first bad one raises its `RecordError`."""
    check_atn_size(text)
    reading = _Reading(text, board_size, win_length, rule, usual, checkpoint)
    return [_checked(game) for _, game in reading.games()]


def read_game(
    text: str,
    *,
    board_size: int | None = None,
    win_length: int | None = None,
    rule: Rule | str | None = None,
    usual: GameConfig | None = None,
    checkpoint: CancelCheck = never_cancel,
) -> GameRecord:
    """`read_games`, for a text that must hold just one."""
    check_atn_size(text)
    reading = _Reading(text, board_size, win_length, rule, usual, checkpoint)
    games = reading.games()
    first = _checked(next(games)[1])
    for place, _ in games:
        problem = "a second game starts here; give one game at a time."
        raise RecordError(place, problem, 2, reading.format)
    return first


def _checked(game: GameRecord | RecordError) -> GameRecord:
    if isinstance(game, RecordError):
        raise game
    return game


class _Reading:
    def __init__(
        self,
        text: str,
        board_size: int | None,
        win_length: int | None,
        rule: Rule | str | None,
        usual: GameConfig | None,
        checkpoint: CancelCheck,
    ) -> None:
        if board_size is not None:
            GameConfig(board_size, win_length, rule or Rule.FREESTYLE)  # no game is at fault here
        settings = {"BoardSize": board_size, "WinLength": win_length, "Rule": rule and Rule(rule)}
        self._defaults = {key: str(value) for key, value in settings.items() if value is not None}
        self._text, self._checkpoint = plain_text(text), checkpoint
        self.format = format_of(self._text, checkpoint)
        if usual and self.format is not Format.ATN and board_size in (None, usual.board_size):
            values = map(str, (usual.board_size, usual.win_length, usual.rule))
            self._defaults = dict(zip(settings, values, strict=True)) | self._defaults

    def games(self) -> Iterator[tuple[_Place, GameRecord | RecordError]]:
        """There is at least one, each with the place where it starts."""
        games = self._atn_games() if self.format is Format.ATN else self._other_games()
        for number, (place, game) in enumerate(games, 1):
            if isinstance(game, AtnError):
                yield (
                    place,
                    RecordError((game.line, game.column), game.problem, number, self.format),
                )
            else:
                yield place, game

    def _atn_games(self) -> Iterator[tuple[_Place, GameRecord | AtnError]]:
        return scan_atn(self._text, self._defaults, self._checkpoint)

    def _other_games(self) -> Iterator[tuple[_Place, GameRecord | AtnError]]:
        draft = None
        for draft in _READERS[self.format](self._text, self._checkpoint):
            self._checkpoint()
            try:
                game: GameRecord | AtnError = record_of(draft, self._defaults, self._place_of)
            except SlipError as slip:
                game = AtnError(*self._place_of(slip.offset), slip.problem)
            yield self._place_of(draft.offset), game
        if not draft:
            yield (1, 1), AtnError(1, 1, "there is no game.")

    def _place_of(self, offset: int) -> _Place:
        line = bisect_right(self._line_starts, offset)
        return line, offset - self._line_starts[line - 1] + 1

    @cached_property
    def _line_starts(self) -> Sequence[int]:
        return array("I", (match.end() for match in re.finditer(r"\A|\n", self._text)))

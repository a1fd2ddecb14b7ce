"""One way in for every format."""

from collections.abc import Iterable, Iterator

from tictactoe_game import GameConfig, InputError, Rule
from tictactoe_game.atn import AtnError, GameRecord, check_atn_size, scan_atn
from tictactoe_game.atn.building import ParseError, PlaceOf, Places
from tictactoe_game.checks import CancelCheck, never_cancel
from tictactoe_records._assembly import record_of
from tictactoe_records._draft import Draft
from tictactoe_records._formats import Format, format_of, plain_text
from tictactoe_records._move_lists import read_move_lists
from tictactoe_records._psq import read_psq
from tictactoe_records._rif import place_in_rif, read_rif
from tictactoe_records._sgf.reader import read_sgf

_READERS = {Format.SGF: read_sgf, Format.PSQ: read_psq, Format.MOVES: read_move_lists}
CHUNK = 1 << 16

_Place = tuple[int, int]


class RecordError(AtnError):
    """The text's `game`, counted from 1, cannot be read in the `format` that it was taken for."""

    def __init__(self, place: _Place, problem: str, game: int, taken_for: Format) -> None:
        self.game, self.format = game, taken_for
        subject = "The text is" if game == 1 else f"Game {game},"
        super().__init__(*place, f"{problem} ({subject} read as {taken_for.in_words}.)")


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
    reading = Reading(text, board_size, win_length, rule, usual, checkpoint)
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
    reading = Reading(text, board_size, win_length, rule, usual, checkpoint)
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
    reading = Reading(text, board_size, win_length, rule, usual, checkpoint)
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


class Reading:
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
        text, checkpoint = self._text, self._checkpoint
        if self.format is Format.RIF:
            return self.games_of_a_database(
                text[at : at + CHUNK] for at in range(0, len(text), CHUNK)
            )
        if self.format is Format.ATN:
            return self._numbered(scan_atn(text, self._defaults, checkpoint))
        return self._numbered(self._built(_READERS[self.format](text, checkpoint), Places(text)))

    def games_of_a_database(
        self, chunks: Iterable[bytes] | Iterable[str]
    ) -> Iterator[tuple[_Place, GameRecord | RecordError]]:
        return self._numbered(self._built(read_rif(chunks, self._checkpoint), place_in_rif))

    def _numbered(
        self, games: Iterable[tuple[_Place, GameRecord | AtnError]]
    ) -> Iterator[tuple[_Place, GameRecord | RecordError]]:
        for number, (place, game) in enumerate(games, 1):
            if isinstance(game, AtnError):
                at = game.line, game.column
                yield place, RecordError(at, game.problem, number, self.format)
            else:
                yield place, game

    def _built(
        self, drafts: Iterable[Draft], place_of: PlaceOf
    ) -> Iterator[tuple[_Place, GameRecord | AtnError]]:
        draft = None
        for draft in drafts:
            game: GameRecord | AtnError
            try:
                game = record_of(draft, self._defaults, place_of, self._checkpoint)
            except ParseError as error:
                game = AtnError(*place_of(error.offset), error.problem)
            yield place_of(draft.offset), game
        if not draft:
            yield (1, 1), AtnError(1, 1, "there is no game.")

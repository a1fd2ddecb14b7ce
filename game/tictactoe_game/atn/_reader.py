"""Reading games, as the writer writes them and as people do."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from tictactoe_game._checkpoints import Checkpoint, carry_on
from tictactoe_game._config import GameConfig
from tictactoe_game._errors import InputError, LimitExceededError
from tictactoe_game.atn._record import GameRecord
from tictactoe_game.atn._replay import Replay
from tictactoe_game.atn._tokens import SlipError, Source

MAX_ATN_BYTES = 1_000_000


class AtnError(InputError):
    """The text is not a legal game. `line` and `column` count from 1."""

    reason = "ATN_INVALID"

    def __init__(self, text: str, offset: int, problem: str) -> None:
        self.line = text.count("\n", 0, offset) + 1
        self.column = offset - text.rfind("\n", 0, offset)
        super().__init__(f"At line {self.line}, column {self.column}: {problem}")

    def __reduce__(self) -> tuple[Any, ...]:
        """Without the constructor, as the game's text is not kept."""
        return type(self).__new__, (type(self), *self.args), vars(self)


def read_atn(text: str, *, checkpoint: Checkpoint = carry_on) -> GameRecord:
    """Read one game. Anything that is wrong with it is an `AtnError`, with its line and column.

    `checkpoint` is called all through the work, and may raise to end it.
    """
    check_atn_size(text)
    return parse(text, checkpoint)


def read_atn_games(text: str, *, checkpoint: Checkpoint = carry_on) -> list[GameRecord]:
    """Read one game or more. Lines, in errors and warnings, count from the start of the text."""
    check_atn_size(text)
    return [replay.record for replay in _replays(Source(text, checkpoint))]


def check_atn_size(text: str) -> None:
    if len(text) > MAX_ATN_BYTES or len(text.encode(errors="replace")) > MAX_ATN_BYTES:
        raise LimitExceededError(f"A game's text may be at most 1 MB ({MAX_ATN_BYTES:,} bytes).")


def parse(text: str, checkpoint: Checkpoint) -> GameRecord:
    source = Source(text, checkpoint)
    replay = next(_replays(source))
    if replay.end < len(source.text):
        raise AtnError(
            source.text, replay.end, "a second game starts here; give one game at a time."
        )
    return replay.record


def _replays(source: Source) -> Iterator[Replay]:
    start = 0
    while True:
        try:
            replay = _replay_from(source, start)
        except SlipError as slip:
            if not (whole_row_game := _whole_row_game_from(source, start)):
                raise AtnError(source.text, slip.offset, slip.problem) from None
            replay = whole_row_game
        yield replay
        if (start := replay.end) == len(source.text):
            return


def _whole_row_game_from(source: Source, start: int) -> Replay | None:
    """A stored game with no `WinLength` may be one of a whole row. Its last move shows that."""
    with suppress(SlipError):
        replay = Replay(source, start, is_literal=True, needs_whole_row=True)
        end = replay.record.positions()[-1]
        if end.is_over and end.config.win_length != GameConfig(end.config.board_size).win_length:
            return replay
    return None


def _replay_from(source: Source, start: int) -> Replay:
    """People write PGN's variations, glyphs and remarks. In a stored game, those may be prose.

    So a game that is laid out as the writer's are is read literally. Any other is read with PGN's
    habits in mind, unless it makes sense only literally.
    """
    literal = None
    with suppress(SlipError):
        literal = Replay(source, start, is_literal=True)
    if literal and (literal.is_as_written or not source.may_have_pgn):
        return literal
    try:
        return Replay(source, start, is_literal=False)
    except SlipError:
        if literal is None or literal.end < len(source.text):
            raise
        return literal

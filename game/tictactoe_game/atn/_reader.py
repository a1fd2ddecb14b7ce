"""Reading games, as the writer writes them and as people do."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from tictactoe_game._cancelling import CancelCheck, never_cancel
from tictactoe_game._config import GameConfig
from tictactoe_game._errors import InputError, LimitExceededError
from tictactoe_game._rule import Rule
from tictactoe_game.atn._builder import ParseError
from tictactoe_game.atn._record import AtnWarning, GameRecord
from tictactoe_game.atn._replay import Replay
from tictactoe_game.atn._tokens import Source

MAX_ATN_BYTES = 1_000_000

_GOMOKU_SIZE = 15
_MOVE = re.compile(r"(?<![^\W_])[XO][a-o][0-9]{1,2}\b", re.IGNORECASE)
_MOVE_BEYOND_3X3 = re.compile(r"(?<![^\W_])[XO](?![a-c][1-3]\b)[a-o][0-9]{1,2}\b", re.IGNORECASE)


class AtnError(InputError):
    """The text is not a legal game. `line` and `column` count from 1."""

    reason = "ATN_INVALID"

    def __init__(self, line: int, column: int, problem: str) -> None:
        self.line, self.column, self.problem = line, column, problem
        super().__init__(f"At line {line}, column {column}: {problem}")

    def __reduce__(self) -> tuple[Any, ...]:
        """Without the constructor, whose arguments are not the message."""
        return type(self).__new__, (type(self), *self.args), vars(self)


def read_atn(text: str, *, checkpoint: CancelCheck = never_cancel) -> GameRecord:
    """Read one game. Anything that is wrong with it is an `AtnError`, with its line and column.

    `checkpoint` is called all through the work, and may raise to end it.
    """
    check_atn_size(text)
    return parse(text, checkpoint)


def read_atn_games(text: str, *, checkpoint: CancelCheck = never_cancel) -> list[GameRecord]:
    """Read one game or more. Lines, in errors and warnings, count from the start of the text."""
    check_atn_size(text)
    return [replay.record for replay in _replays(Source(text, checkpoint))]


def check_atn_size(text: str) -> None:
    if len(text) > MAX_ATN_BYTES or len(text.encode(errors="replace")) > MAX_ATN_BYTES:
        raise LimitExceededError(f"A game's text may be at most 1 MB ({MAX_ATN_BYTES:,} bytes).")


def scan_atn(
    text: str, defaults: Mapping[str, str], checkpoint: CancelCheck = never_cancel
) -> Iterator[tuple[tuple[int, int], GameRecord | AtnError]]:
    """Yield the line and column of each game, with the game or its error, from a text of any size.

    `defaults` are headers for the games that lack them. With no size at all, a game that does
    not fit 3x3 is one of gomoku's board.
    """
    source, start = Source(text, checkpoint, defaults), 0
    while True:
        try:
            replay = _replay_on_a_board_that_fits(source, start)
        except ParseError as slip:
            yield source.place_of(start), _error(source, slip)
            end = source.game_after(start, slip.offset)
        else:
            yield source.place_of(start), replay.record
            end = replay.end
        if (start := end) == len(source.text):
            return


def parse(text: str, checkpoint: CancelCheck) -> GameRecord:
    source = Source(text, checkpoint)
    replay = next(_replays(source))
    if replay.end < len(source.text):
        problem = "a second game starts here; give one game at a time."
        raise AtnError(*source.place_of(replay.end), problem)
    return replay.record


def _error(source: Source, slip: ParseError) -> AtnError:
    return AtnError(*source.place_of(slip.offset), slip.problem)


def _replays(source: Source) -> Iterator[Replay]:
    start = 0
    while True:
        try:
            replay = _replay(source, start)
        except ParseError as slip:
            raise _error(source, slip) from None
        yield replay
        if (start := replay.end) == len(source.text):
            return


def _replay_on_a_board_that_fits(source: Source, start: int) -> Replay:
    try:
        return _replay(source, start)
    except ParseError as on_3x3:
        try:
            replay = _replay(source, start, _GOMOKU_SIZE)
        except ParseError as slip:
            # One such square after others is more likely mistyped than a sign of a larger board.
            squares = _MOVE.findall(source.text, start, slip.offset + len("15. Xo15 "))
            beyond = list(filter(_MOVE_BEYOND_3X3.fullmatch, squares))
            is_larger = len(beyond) > 1 or (beyond and beyond[0] == squares[0])
            raise slip if is_larger else on_3x3 from None
        *_, end = replay.record.positions()
        cells = (each.move for each in replay.record.moves if each.move is not None)
        squares = [f"X{end.config.square_name(cell)}" for cell in cells]
        beyond = list(filter(_MOVE_BEYOND_3X3.fullmatch, squares))
        if not beyond and end.config.rule is not Rule.RENJU:
            raise
        if len(beyond) == 1 and len(squares) > 1:
            doubt = f"{beyond[0][1:]} is not on 3x3, so the board is taken to be 15x15."
            warnings = AtnWarning(*source.place_of(on_3x3.offset), doubt), *replay.record.warnings
            replay.record = replace(replay.record, warnings=warnings)
        return replay


def _replay(source: Source, start: int, board_size: int | None = None) -> Replay:
    """A stored game with no `WinLength` may be one of a whole row. Its last move shows that."""
    try:
        return _replay_by_its_layout(source, start, board_size)
    except ParseError:
        with suppress(ParseError):
            replay = Replay(source, start, board_size, is_literal=True, needs_whole_row=True)
            end = replay.record.positions()[-1]
            usual_length = GameConfig(end.config.board_size).win_length
            if end.is_over and end.config.win_length != usual_length:
                return replay
        raise


def _replay_by_its_layout(source: Source, start: int, board_size: int | None) -> Replay:
    """People write PGN's variations, glyphs and remarks. In a stored game, those may be prose.

    So a game that is laid out as the writer's are is read literally. Any other is read with PGN's
    habits in mind, unless it makes sense only literally.
    """
    literal = None
    with suppress(ParseError):
        literal = Replay(source, start, board_size, is_literal=True)
    if literal and (literal.is_as_written or not source.may_have_pgn):
        return literal
    try:
        return Replay(source, start, board_size, is_literal=False)
    except ParseError:
        if literal is None or literal.end < len(source.text):
            raise
        return literal

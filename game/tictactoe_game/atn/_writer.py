"""Writing a game so that it reads back the same."""

from collections.abc import Callable
from dataclasses import replace

from tictactoe_game._cancelling import CancelCheck, never_cancel
from tictactoe_game._errors import InputError
from tictactoe_game._position import Position, player_name
from tictactoe_game.atn._reader import AtnError, parse
from tictactoe_game.atn._record import GameRecord, RecordedMove
from tictactoe_game.atn._tokens import escape


def write_atn(record: GameRecord, *, checkpoint: CancelCheck = never_cancel) -> str:
    """Write a game's main line, a turn to a line. ATN has no place for variations or times.

    A record that would not otherwise read back is an `InputError`.
    """
    moves = tuple(RecordedMove(each.move, each.suffix, each.comment) for each in record.moves)
    record = replace(record, moves=moves)
    text = _text_of(record, lambda comment: _reads_back(comment, checkpoint))
    read_back = parse(text, checkpoint)
    if read_back.warnings:  # a comment may look like the move that is due where it stands
        text = _text_of(record, lambda _: False)
        read_back = parse(text, checkpoint)
    if read_back != record:
        raise InputError("ATN cannot hold this record: a header, comment or result would change.")
    return text


def move_name(position: Position, move: int | None) -> str:
    """Name a move of the player whose turn it is, such as `Xb2` or `Xpass`."""
    square = "pass" if move is None else position.config.square_name(move)
    return player_name(position.player) + square


def _text_of(record: GameRecord, may_be_bare: Callable[[str], bool]) -> str:
    lines = ['[{} "{}"]'.format(key, escape(value, '"')) for key, value in record.headers]
    if lines and (record.moves or record.comment):
        lines.append("")
    if record.comment:
        lines.append(_braced(record.comment))
    for index, (position, move) in enumerate(zip(record.positions(), record.moves, strict=False)):
        text, turn = move_name(position, move.move) + move.suffix, index // 2 + 1
        if move.comment:
            text += f" {move.comment if may_be_bare(move.comment) else _braced(move.comment)}"
        if index % 2 == 0:
            lines.append(f"{turn}. {text}")
        elif record.moves[index - 1].comment:
            lines.append(f"{turn}... {text}")
        else:
            lines[-1] += f" {text}"
    if record.result:
        lines.append(record.result)
    return "\n".join(lines) + "\n"


def _braced(comment: str) -> str:
    return f"{{{escape(comment, '{}')}}}"


def _reads_back(comment: str, checkpoint: CancelCheck) -> bool:
    """It must do so even if someone lays the file out anew, and on any move."""
    if comment.count("(") != comment.count(")") or comment.startswith("#"):
        return False
    try:
        return parse(f"Xa3 {comment}", checkpoint) == GameRecord(
            moves=(RecordedMove(0, "", comment),)
        )
    except AtnError:
        return False

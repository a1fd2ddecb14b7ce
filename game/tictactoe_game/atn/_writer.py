"""Writing a game so that it reads back the same."""

from tictactoe_game._checkpoints import Checkpoint, carry_on
from tictactoe_game._errors import InputError
from tictactoe_game._position import Position, player_name
from tictactoe_game.atn._reader import parse
from tictactoe_game.atn._record import GameRecord, RecordedMove
from tictactoe_game.atn._tokens import AtnError, escape


def write_atn(record: GameRecord, *, checkpoint: Checkpoint = carry_on) -> str:
    """Write a game, a turn to a line. A record that would not read back is an `InputError`."""
    lines = ['[{} "{}"]'.format(key, escape(value, '"')) for key, value in record.headers]
    if lines and record.moves:
        lines.append("")
    for index, (position, move) in enumerate(zip(record.positions(), record.moves, strict=False)):
        text, turn = _move_text(position, move, checkpoint), index // 2 + 1
        if index % 2 == 0:
            lines.append(f"{turn}. {text}")
        elif record.moves[index - 1].comment:
            lines.append(f"{turn}... {text}")
        else:
            lines[-1] += f" {text}"
    if record.result:
        lines.append(record.result)

    text = "\n".join(lines) + "\n"
    if parse(text, checkpoint) != record:
        raise InputError("ATN cannot hold this record: a header, comment or result would change.")
    return text


def move_name(position: Position, move: int) -> str:
    """Name a move of the player whose turn it is, such as `Xb2`."""
    return player_name(position.player) + position.config.square_name(move)


def _move_text(position: Position, move: RecordedMove, checkpoint: Checkpoint) -> str:
    text = move_name(position, move.move) + move.suffix
    if not move.comment:
        return text
    if _reads_back(move.comment, checkpoint):
        return f"{text} {move.comment}"
    return f"{text} {{{escape(move.comment, '{}')}}}"


def _reads_back(comment: str, checkpoint: Checkpoint) -> bool:
    try:
        return parse(f"Xa3 {comment}", checkpoint) == GameRecord(
            moves=(RecordedMove(0, "", comment),)
        )
    except AtnError:
        return False

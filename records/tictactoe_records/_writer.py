"""One way out for every format."""

from collections.abc import Iterator, Sequence

from tictactoe_game import GameConfig, InputError, O, Position, Rule
from tictactoe_game.atn import RESULTS, GameRecord, RecordedMove, write_atn
from tictactoe_game.atn.building import setting_in
from tictactoe_records._formats import Format
from tictactoe_records._move_lists import write_moves
from tictactoe_records._psq import write_psq
from tictactoe_records._sgf.writer import write_sgf

_WRITERS = {Format.SGF: write_sgf, Format.PSQ: write_psq, Format.MOVES: write_moves}
_NAMES = {"PlayerX", "PlayerO"}
_A_TURN = 2


def write_game(record: GameRecord, to: Format | str, *, is_one_of_many: bool = False) -> str:
    """With `is_one_of_many`, games may follow each other, with a blank line between them."""
    to, start = Format(to), record.start
    if to is Format.RIF:
        raise InputError("RIF is read, but not written.")
    if to in (Format.PSQ, Format.MOVES) and start != Position.empty(
        start.config, start.first_player
    ):
        raise InputError(f"A set-up has no place in {to.in_words}; write ATN or SGF.")
    text = write_atn(record) if to is Format.ATN else _WRITERS[to](record)
    if to is Format.MOVES and is_one_of_many and len(record.moves) <= _A_TURN:
        return text[:-1] + " *\n"  # or it would read as a turn of a longer game
    return text


def left_out(record: GameRecord, to: Format | str) -> list[str]:
    """Name, in words, what the format has no place for."""
    to, moves = Format(to), list(_every_move(record.moves))
    has_times = {
        Format.PSQ: any(each.time_ms is not None for each in moves),
        Format.SGF: any(each.time_left_ms is not None for each in moves),
    }
    losses = _losses_of_a_bare_format(record, to) if to in (Format.PSQ, Format.MOVES) else {}
    losses["variations"] = to is not Format.SGF and len(moves) > len(record.moves)
    losses["times"] = any(has and keeper is not to for keeper, has in has_times.items())
    return [name for name, is_lost in losses.items() if is_lost]


def _losses_of_a_bare_format(record: GameRecord, to: Format) -> dict[str, object]:
    is_list, end = to is Format.MOVES, record.positions()[-1]
    config = end.config
    keys = {key for key, value in record.headers if not setting_in(key, value)[0]}
    usual_length = (
        GameConfig(config.board_size).win_length if is_list else min(config.board_size, 5)
    )
    has_notes = any(each.comment or each.suffix.strip("#") for each in record.moves)
    has_passes = any(each.move is None for each in record.moves)
    return {
        f"the board's size ({config.board_size})": is_list and config.board_size != 15,
        f"the win length ({config.win_length})": config.win_length != usual_length,
        f"the rule ({config.rule})": config.rule != Rule.FREESTYLE
        and (is_list or not record.result),
        "that O moves first": is_list and end.first_player == O,
        "the players' names": is_list and keys & _NAMES,
        "the result": is_list and record.result != RESULTS.get(end.status, ""),
        "headers": keys - _NAMES,
        "comments and marks": record.comment or has_notes,
        "a pass, or the moves after one": has_passes and not is_list,
    }


def _every_move(line: Sequence[RecordedMove]) -> Iterator[RecordedMove]:
    for move in line:
        yield move
        for variation in move.variations:
            yield from _every_move(variation)

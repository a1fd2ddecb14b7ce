"""One way out for every format."""

from tictactoe_game import GameConfig, O, Rule
from tictactoe_game.atn import RESULTS, GameRecord, write_atn
from tictactoe_records._draft import SETTINGS
from tictactoe_records._formats import Format
from tictactoe_records._move_lists import write_moves
from tictactoe_records._psq import write_psq
from tictactoe_records._sgf import write_sgf

_NAMES = {"PlayerX", "PlayerO"}


def write_game(record: GameRecord, to: Format | str) -> str:
    """Games of one format may follow each other in a file, with a blank line between them."""
    if Format(to) is Format.ATN:
        return write_atn(record)
    return {Format.SGF: write_sgf, Format.PSQ: write_psq, Format.MOVES: write_moves}[Format(to)](
        record
    )


def left_out(record: GameRecord, to: Format | str) -> list[str]:
    """Name, in words, what the format has no place for."""
    if Format(to) in (Format.ATN, Format.SGF):
        return []
    is_list = Format(to) is Format.MOVES
    *_, end = record.positions()
    config, keys = end.config, {key for key, _ in record.headers}
    usual_length = (
        GameConfig(config.board_size).win_length if is_list else min(config.board_size, 5)
    )
    has_notes = any(each.comment or each.suffix.strip("#") for each in record.moves)
    losses = {
        f"the board's size ({config.board_size})": is_list and config.board_size != 15,
        f"the win length ({config.win_length})": config.win_length != usual_length,
        f"the rule ({config.rule})": config.rule != Rule.FREESTYLE
        and (is_list or not record.result),
        "that O moves first": is_list and end.first_player == O,
        "the players' names": is_list and keys & _NAMES,
        "the result": is_list and record.result != RESULTS.get(end.status, ""),
        "headers": keys - {*SETTINGS, *_NAMES},
        "comments and marks": record.comment or has_notes,
    }
    return [name for name, is_lost in losses.items() if is_lost]

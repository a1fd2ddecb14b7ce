"""Games as people have them: ATN, SGF, PSQ, RIF and lists of moves, told apart by their content."""

from tictactoe_records._captures import is_capture, position_as_json, read_captures
from tictactoe_records._files import decode_record, read_file
from tictactoe_records._formats import Format, format_of
from tictactoe_records._reader import RecordError, read_each, read_game, read_games
from tictactoe_records._writer import left_out, write_game

__all__ = [
    "Format",
    "RecordError",
    "decode_record",
    "format_of",
    "is_capture",
    "left_out",
    "position_as_json",
    "read_captures",
    "read_each",
    "read_file",
    "read_game",
    "read_games",
    "write_game",
]

"""Finding, in what was read as a comment, the move that is due: mistyped, or badly placed."""

import re
from functools import cache
from itertools import islice
from typing import NamedTuple

from tictactoe_game._errors import InputError
from tictactoe_game._position import Position, player_name
from tictactoe_game.atn._tokens import Token

_MOST_PLACES_TRIED = 200

# A square, with whatever a person might put before it for the turn and the player.
_LOOSE_MOVE = re.compile(
    r"""(?<![^\W_]) (?:(?P<turn>[0-9]{1,3}+) [ .…):]{0,6}+)?
        (?:(?P<player>[XOxo0×ХОхо]) [ :@-]{0,3}+)?
        (?P<square>(?:[A-Ta-t]|(?<=[XO])[u-z]) [ ]?[0-9]{1,2}+) (?!\w)""",
    re.VERBOSE,
)
_PLAYERS = dict.fromkeys("Xx×Хх", "X") | dict.fromkeys("Oo0Оо", "O")
_TURN = re.compile(r"(?<!\S)([0-9]{1,3}+) ?[.…]{1,4}+\s{0,8}+")
_PROSE = re.compile(r",? [^\W\d]{2,}\b")
_LETTER = re.compile("[A-Za-z]")

# Each is one slip from a move of O's, as `On` is from `On8`.
_SENTENCE_OPENER = re.compile(r"(?i:o(?:[fhknr]|dd|ff|ld|ne|oh))[,.!?]? [^\W\d]")


class Due(NamedTuple):
    """The position in which a move is due, and how many came before it."""

    position: Position
    ply: int

    @property
    def turn(self) -> int:
        return self.ply // 2 + 1


class NearMove(NamedTuple):
    """`is_in_place` if it stands where a move would; `may_be_meant` if it may well be prose."""

    offset: int
    text: str
    square: str = ""
    is_in_place: bool = True
    may_be_meant: bool = False
    is_off_board: bool = False


def due_move_in(source: str, token: Token, due: Due) -> NearMove | None:
    """A slip may cut a move into several tokens, so this looks past the token's end."""
    if token.kind == "braced":
        return _after_a_stray_brace(source, token, due)
    if token.kind == "remark":
        return _in_a_remark(source, token, due)
    if token.kind == "glyph":
        return None
    near = _mistyped_at(source, token.start, due)
    if near and not near.may_be_meant:
        return near
    return _after_its_turn(source, token, due) or _loose_in(token, due) or near


def _after_a_stray_brace(source: str, token: Token, due: Due) -> NearMove | None:
    """Such a { runs on to the end of the next comment in braces, and so holds a second {."""
    if "{" not in token.text[1:].replace("\\{", ""):
        return None
    near = _mistyped_at(source, token.start, due) or _loose_in(token, due)
    return near and NearMove(token.start, source[token.start : near.offset + len(near.text)])


def _in_a_remark(source: str, token: Token, due: Due) -> NearMove | None:
    near = _mistyped_at(source, token.start, due)
    if token.text[1:2].strip():  # as in ;Oh6, where the ; is the slip
        return near
    if near and not token.starts_line and not _PROSE.match(source, near.offset + len(near.text)):
        return near  # as in 1. Xb2 ; Ob3
    near = _loose_in(token, due)
    return near._replace(may_be_meant=True) if near and not token.starts_line else None


def _mistyped_at(source: str, offset: int, due: Due) -> NearMove | None:
    pattern = _one_slip(player_name(due.position.player), due.position.config.board_size)
    if match := pattern.match(source, offset):
        return NearMove(offset, match[0], may_be_meant=bool(_SENTENCE_OPENER.match(source, offset)))
    return None


@cache
def _one_slip(player: str, board_size: int) -> re.Pattern[str]:
    """A move of this player with one character added, dropped, replaced or swapped."""
    column, row = f"[a-{chr(ord('a') + board_size - 1)}]", "[0-9]{1,2}"
    move = f"{player}{column}{row}"
    return re.compile(
        rf"""(?: (?: [0-9]{{1,3}} [.…]{{0,3}} \s{{0,8}} )?
                 (?: \S{move} | {player}.{column}{row} | {player}{column}.{row}
                   | {player}{column}[0-9].[0-9] | {move}\S
                   | {player}{row} | {player}{column}
                   | \S{column}{row} | {player}.{row} | {player}{column}\S
                   | {column}{player}{row} | {player}{row}{column}[0-9]?
                   | \Spass | {player}\Spass | {player}pass\S{{1,5}}
                   | {player}(?:\S?ass|p\S{{0,2}}ss|pa\S{{0,2}}s|pas\S) )
               | \S? [0-9.…]{{0,6}} .? [0-9.…]{{0,6}} [ ]? {move}  # a slip in the turn's number
             ) [\#!?]{{0,2}} (?=[,;]?(?!\S))""",
        re.VERBOSE | re.IGNORECASE | re.DOTALL,
    )


def _after_its_turn(source: str, token: Token, due: Due) -> NearMove | None:
    if token.kind == "variation":
        return None
    for turn in islice(_TURN.finditer(token.text), _MOST_PLACES_TRIED):
        offset = token.start + turn.start()
        if int(turn[1]) != due.turn:
            continue
        if near := _mistyped_at(source, offset, due):
            return near
        word = token.text[turn.end() : turn.end() + 12].partition(" ")[0]
        if turn.start() == 0 and (not word or word[0] in _PLAYERS or _LOOSE_MOVE.match(word)):
            return NearMove(offset, (turn[0] + word).rstrip())
    return None


def _loose_in(token: Token, due: Due) -> NearMove | None:
    """A variation starts from an earlier move, so only its first can be the one that is due."""
    if not _LETTER.search(token.text):
        return None
    turn, mover = str(due.turn), player_name(due.position.player)
    most = 1 if token.kind == "variation" else _MOST_PLACES_TRIED
    off_board = None
    for match in islice(_LOOSE_MOVE.finditer(token.text), most):
        player, square = _PLAYERS.get(match["player"], ""), match["square"].replace(" ", "").lower()
        is_in_place = match["turn"] == turn or not token.text[: match.start()].strip(" .…,;-")
        offset = token.start + match.start()
        try:
            is_empty = not due.position.cells[due.position.config.parse_square(square)]
        except InputError:
            if player == mover and not off_board:
                off_board = NearMove(offset, match[0], may_be_meant=True, is_off_board=True)
            continue
        if is_empty and (player == mover or (is_in_place and not player)):
            return NearMove(offset, match[0], square, is_in_place)
    return off_board


def has_a_move(text: str, start: int) -> bool:
    return bool(_LOOSE_MOVE.search(text, start))

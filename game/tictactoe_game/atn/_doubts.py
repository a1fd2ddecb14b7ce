"""Places where a game may not say what its author meant: moves read as words, or words as moves."""

import re
from contextlib import suppress
from itertools import islice

from tictactoe_game._errors import InputError, quote
from tictactoe_game._position import Position, player_name
from tictactoe_game.atn._record import RESULTS, Header
from tictactoe_game.atn._tokens import Token

Doubt = tuple[int, str]
"""An offset, and what is doubtful there."""

_MOST_DOUBTS = 100
_MOST_SQUARES_TRIED = 200

# A square, with whatever a person might put before it for the turn and the player.
_NEAR_MOVE = re.compile(
    r"""(?<![^\W_]) (?:(?P<turn>[0-9]{1,3}+) [ .…):]{0,6}+)?
        (?:(?P<player>[XOxo0×ХОхо]) [ :@-]{0,3}+)? (?P<square>[A-Ta-t] [ ]?[0-9]{1,2}+) (?!\w)""",
    re.VERBOSE,
)
_LETTER = re.compile("[A-Za-z]")
_PLAYERS = dict.fromkeys("Xx×Хх", "X") | dict.fromkeys("Oo0Оо", "O")


class Doubts:
    """It is told of each token that the reader has accepted, with the position before it."""

    def __init__(self) -> None:
        self._settled: list[Doubt] = []
        self._open: list[Doubt] = []  # a numbered move that is due shows that these were nothing
        self._last = Token("", 0, "", "")
        self._has_open_variation = False

    @property
    def found(self) -> list[Doubt]:
        return sorted(self._settled + self._open)[:_MOST_DOUBTS]

    def see(self, token: Token, position: Position) -> None:
        if len(self._settled) + len(self._open) < _MOST_DOUBTS or token.kind == "move":
            if token.kind == "move":
                self._see_move(token)
            elif token.kind == "result" and self._is_in_a_sentence(token) and not position.is_over:
                self._settled.append(_taken_for_play(token, "the game's result"))
            elif token.kind in ("text", "variation") and not position.is_over:
                self._see_text(token, position)
        self._last = token

    def see_header(self, offset: int, header: Header, is_repeated: bool) -> None:
        if is_repeated and len(self._settled) < _MOST_DOUBTS:
            problem = (
                f"{quote(header[0])} is given twice; a blank line before it starts a new game."
            )
            self._settled.append((offset, problem))

    def see_end(self, headers: dict[int, Header], result: str, end: Position) -> None:
        known = RESULTS.get(end.status, result)
        for offset, (key, value) in headers.items():
            claim = re.sub("[‐‑–—−]", "-", value.replace("½", "1/2").replace(" ", ""))
            if key.lower() == "result" and known and claim in set(RESULTS.values()) - {known}:
                self._settled.append(
                    (offset, f"the header says {claim}, but the game ends {known}.")
                )

    def _is_in_a_sentence(self, token: Token) -> bool:
        return self._last.kind == "text" and not token.starts_line

    def _see_move(self, token: Token) -> None:
        assert token.match
        if token.match["number"]:
            self._open.clear()
        if self._has_open_variation:
            self._settled.append(_taken_for_play(token, "play, though a ( before it is open"))
        elif self._is_in_a_sentence(token):
            self._open.append(_taken_for_play(token, "play"))
        self._has_open_variation = False

    def _see_text(self, token: Token, position: Position) -> None:
        last, goes_on = self._last, token.text[0].islower() and not token.starts_line
        is_bare_move = last.kind == "move" and last.starts_line and not last.text[0].isdigit()
        if goes_on and last.kind == "result":
            self._settled.append(_taken_for_play(last, "the game's result"))
        elif goes_on and is_bare_move:
            self._open.append(_taken_for_play(last, "play"))
        if token.kind == "text" and token.text.rfind("(") > token.text.rfind(")"):
            self._has_open_variation |= bool(_NEAR_MOVE.search(token.text, token.text.rfind("(")))
        if match := _due_move_in(token, position):
            mover = player_name(position.player)
            turn = f"{position.mark_count // 2 + 1}{'...' if position.mark_count % 2 else '.'}"
            square = (match.groupdict().get("square") or "b2").replace(" ", "").lower()
            problem = f"{quote(match[0])} looks like {mover}'s move, but is read as a comment"
            advice = f"write a move as {turn} {mover}{square}, or a comment in {{braces}}"
            self._open.append((token.start + match.start(), f"{problem}; {advice}."))


def _taken_for_play(token: Token, meaning: str) -> Doubt:
    advice = "if it is part of a comment, put that in {braces}"
    return token.start, f"{quote(token.text)} is read as {meaning}; {advice}."


def _due_move_in(token: Token, position: Position) -> re.Match[str] | None:
    """A variation starts from an earlier move, so only its first can be the one that is due."""
    if not _LETTER.search(token.text):
        return None
    turn, mover = str(position.mark_count // 2 + 1), player_name(position.player)
    for match in islice(
        _NEAR_MOVE.finditer(token.text), 1 if token.kind == "variation" else _MOST_SQUARES_TRIED
    ):
        player = _PLAYERS.get(match["player"], "")
        is_marked = (
            player == mover
            or match["turn"] == turn
            or not token.text[: match.start()].strip(" .…,;-")
        )
        with suppress(InputError):
            is_empty = not position.cells[
                position.config.parse_square(match["square"].replace(" ", ""))
            ]
            if is_marked and is_empty and player in ("", mover):
                return match
    return re.match(rf"{turn} ?[.…]++ ?[XOxo][^\s]{{0,8}}(?!\S)", token.text)

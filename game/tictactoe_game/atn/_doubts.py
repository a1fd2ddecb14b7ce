"""Places where a game may not say what its author meant: moves read as words, or words as moves."""

import re

from tictactoe_game._errors import quote
from tictactoe_game._position import Position, player_name
from tictactoe_game.atn._headers import Header, has_header, rule_named
from tictactoe_game.atn._near_moves import Due, due_move_in, has_a_move
from tictactoe_game.atn._record import RESULTS
from tictactoe_game.atn._tokens import Token

Doubt = tuple[int, str]
"""An offset, and what is doubtful there."""

_MOST_DOUBTS = 100

# What follows `h1` if `h10` is cut in two, or its 0 is mistyped.
_REST_OF_A_ROW = re.compile(r"[^\w\n][0-9](?=[#!?]*(?!\S))|(?!```)[^\w\s#!?,;]")


class Doubts:
    """It is told of each token that the reader has accepted, with the position before it.

    `missed_move` is the text to blame if the game goes on as if another move had been played.
    """

    def __init__(self, source: str) -> None:
        self.missed_move: Doubt | None = None
        self._source = source
        self._settled: list[Doubt] = []
        self._open: list[Doubt] = []  # a numbered move that is due shows that these were nothing
        self._last = Token("", 0, "", "")
        self._has_open_variation = self._has_seen_a_foul = False

    @property
    def found(self) -> list[Doubt]:
        return sorted(self._settled + self._open)[:_MOST_DOUBTS]

    def see(self, token: Token, due: Due) -> None:
        position = due.position
        if len(self._settled) + len(self._open) < _MOST_DOUBTS or token.kind == "move":
            if token.kind == "move":
                self._see_move(token, position)
            elif token.kind == "result" and self._is_in_a_sentence(token) and not position.is_over:
                self._settled.append(_taken_for_play(token, "the game's result"))
            elif token.kind != "result" and not position.is_over:
                if token.kind in ("text", "variation"):
                    self._see_text(token)
                self._look_for_the_due_move(token, due)
        self._last = token

    def see_header(self, offset: int, header: Header, is_repeated: bool) -> None:
        if is_repeated and len(self._settled) < _MOST_DOUBTS:
            problem = (
                f"{quote(header[0])} is given twice; a blank line before it starts a new game."
            )
            self._settled.append((offset, problem))
        is_unknown_rule = has_header([header], "Rule") and not rule_named(header[1])
        if is_unknown_rule and len(self._settled) < _MOST_DOUBTS:
            problem = f"{quote(header[1])} is not freestyle, exact or renju, so it sets no rule."
            self._settled.append((offset, problem))

    def see_foul(self, token: Token, square: str) -> None:
        """`token` is play that follows a forbidden move."""
        if not self._has_seen_a_foul:
            problem = f"{square} is forbidden, so the game ends before {quote(token.text)}."
            self._settled.append((token.start, problem))
        self._has_seen_a_foul = True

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

    def see_next_game(self, token: Token, due: Due) -> None:
        """It starts at a first move, with no header, result or blank line before it."""
        advice = f"if this game goes on, it is at turn {due.turn}"
        self._settled.append((token.start, f"{quote(token.text)} starts another game; {advice}."))

    def _see_move(self, token: Token, position: Position) -> None:
        assert token.match
        if token.match["number"]:
            self._open.clear()
            self.missed_move = None
        start, end = token.match.span("played")
        row = token.match["played"][2:]
        may_be_cut_short = row.isdigit() and 10 * int(row) <= position.config.board_size
        if may_be_cut_short and (rest := _REST_OF_A_ROW.match(self._source, end)):
            typed = quote(self._source[start : rest.end()])
            self._settled.append((start, f"{typed} is read as {self._source[start:end]}."))
        if self._has_open_variation:
            self._settled.append(_taken_for_play(token, "play, though a ( before it is open"))
        elif self._is_in_a_sentence(token):
            self._open.append(_taken_for_play(token, "play"))
        self._has_open_variation = False

    def _see_text(self, token: Token) -> None:
        last, goes_on = self._last, token.text[0].islower() and not token.starts_line
        is_bare_move = last.kind == "move" and last.starts_line and not last.text[0].isdigit()
        if goes_on and last.kind == "result":
            self._settled.append(_taken_for_play(last, "the game's result"))
        elif goes_on and is_bare_move:
            self._open.append(_taken_for_play(last, "play"))
        if token.kind == "text" and token.text.rfind("(") > token.text.rfind(")"):
            self._has_open_variation |= has_a_move(token.text, token.text.rfind("("))

    def _look_for_the_due_move(self, token: Token, due: Due) -> None:
        if not (near := due_move_in(self._source, token, due)):
            return
        mover = player_name(due.position.player)
        turn = f"{due.turn}{'...' if due.ply % 2 else '.'}"
        problem = f"{quote(near.text)} looks like {mover}'s move, but is read as a comment"
        if near.is_off_board:
            size = due.position.config.board_size
            problem = f"{quote(near.text)} is off the {size}x{size} board, and is read as a comment"
        advice = f"write a move as {turn} {mover}{near.square or 'b2'}, or a comment in {{braces}}"
        doubt = near.offset, f"{problem}; {advice}."
        if not near.may_be_meant:
            self._open.append(doubt)
        if near.is_in_place and not (near.may_be_meant and self.missed_move):
            self.missed_move = doubt


def _taken_for_play(token: Token, meaning: str) -> Doubt:
    advice = "if it is part of a comment, put that in {braces}"
    return token.start, f"{quote(token.text)} is read as {meaning}; {advice}."

"""The rules that a game can be played under, and the two hooks in which they differ."""

from enum import StrEnum
from typing import Self

from tictactoe_game._errors import InputError, quote


class Rule(StrEnum):
    """What counts as a win, and what may be played. `Rule("renju")` reads a name, in any case."""

    FREESTYLE = "freestyle"
    """`win_length` or more in a row win."""

    EXACT = "exact"
    """Exactly `win_length` in a row win. A longer line, an overline, does nothing."""

    RENJU = "renju"
    """Five in a row. Black, who moves first, needs exactly five, and has forbidden moves."""

    def overline_wins(self, *, is_first_player: bool) -> bool:
        return self == "freestyle" or (self == "renju" and not is_first_player)

    def forbids_moves(self, *, is_first_player: bool) -> bool:
        return self == "renju" and is_first_player

    @classmethod
    def _missing_(cls, value: object) -> Self:
        for rule in cls:
            if isinstance(value, str) and value.strip().lower() == rule:
                return rule
        raise InputError(f"rule must be freestyle, exact or renju, not {quote(value)}.")

"""What a move did to its player's prospects."""

from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple, Self

from tictactoe_game import Position, X
from tictactoe_search._engine.analysis import Analysis, Outcome

_SCORES = {Outcome.WIN: 1.0, Outcome.DRAW: 0.5, Outcome.LOSS: 0.0}
_OPPOSITES = {Outcome.WIN: Outcome.LOSS, Outcome.LOSS: Outcome.WIN}
_LEAST_HOPE = 0.01  # only a proof is certain, however dark it looks


class Judgement(Enum):
    """The value is its mark in ATN."""

    INACCURACY = "?!"
    MISTAKE = "?"
    BLUNDER = "??"


# The least fall in the mover's expected score for each.
_FALLS = {Judgement.MISTAKE: 0.2, Judgement.INACCURACY: 0.1}
LEAST_FALL = min(_FALLS.values())


@dataclass(frozen=True)
class Verdict:
    """`outcome` is the move's, for its player. `best_moves` are the best that the player had.

    `x_expected_score` is that of the position after the move.
    """

    outcome: Outcome
    is_blunder: bool
    best_moves: tuple[int, ...]
    judgement: Judgement | None = None
    x_expected_score: float = 0.5


class Worth(NamedTuple):
    """For one side: its expected score, and the outcome if that is proven."""

    score: float
    outcome: Outcome

    @classmethod
    def proven(cls, outcome: Outcome) -> Self:
        return cls(_SCORES[outcome], outcome)

    @classmethod
    def unproven(cls, score: float) -> Self:
        return cls(max(_LEAST_HOPE, min(score, 1 - _LEAST_HOPE)), Outcome.UNKNOWN)

    @property
    def is_proven(self) -> bool:
        return self.outcome in _SCORES

    def opposite(self) -> Self:
        return type(self)(1 - self.score, _OPPOSITES.get(self.outcome, self.outcome))

    def for_x(self, player: int) -> float:
        return self.score if player == X else 1 - self.score


class Appraisal(NamedTuple):
    """A position, for the side to move. It may be open though its best move is proven."""

    worth: Worth
    best_moves: tuple[int, ...]
    worth_of_the_best: Worth

    @classmethod
    def of(cls, position: Position, analysis: Analysis) -> Self:
        score = analysis.x_expected_score if position.player == X else 1 - analysis.x_expected_score
        best = analysis.moves[0].outcome
        worth = (
            Worth.proven(analysis.outcome) if analysis.outcome in _SCORES else Worth.unproven(score)
        )
        return cls(worth, analysis.best_moves, Worth.proven(best) if best in _SCORES else worth)


def verdict_on(position: Position, before: Appraisal, after: Worth) -> Verdict:
    judgement = _judgement(before, after)
    is_blunder, score = judgement is Judgement.BLUNDER, after.for_x(position.player)
    return Verdict(after.outcome, is_blunder, before.best_moves, judgement, score)


def _judgement(before: Appraisal, after: Worth) -> Judgement | None:
    best = before.worth_of_the_best
    if best.is_proven and after.is_proven and after.score < best.score:
        return Judgement.BLUNDER
    if after.outcome is Outcome.LOSS and Outcome.LOSS not in (before.worth.outcome, best.outcome):
        return Judgement.MISTAKE
    fall = before.worth.score - after.score
    return next((name for name, least in _FALLS.items() if fall >= least), None)

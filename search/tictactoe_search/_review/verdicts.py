"""What a move did to its player's prospects, as a verdict and then in words and marks."""

import re
from dataclasses import dataclass, replace
from enum import Enum
from typing import NamedTuple, Self

from tictactoe_game import Position, X
from tictactoe_game.atn import RecordedMove, move_name
from tictactoe_search._engine.analysis import Analysis, Outcome

_SCORES = {Outcome.WIN: 1.0, Outcome.DRAW: 0.5, Outcome.LOSS: 0.0}
_OPPOSITES = {Outcome.WIN: Outcome.LOSS, Outcome.LOSS: Outcome.WIN}
_LEAST_HOPE = 0.01  # only a proof is certain, however dark it looks
_LOST_BELOW = 0.015

_MOST_MOVES_NAMED = 8

# Said where the author had made the same mark, so that the next review leaves it.
_AS_MARKED = ", as marked"

_MOVE = r"[XO][a-z]\d\d?"
_ENGINES_NOTE = re.compile(
    rf"""\s?(?:
        (?P<name>Blunder|Mistake|Inaccuracy)(?P<as_marked>,\s+as\s+marked)?:\s+(?:
            this\s+turns\s+a\s+(?:win|draw)\s+into\s+a\s+(?:draw|loss)
            | this\s+misses\s+a\s+(?:forced\s+block|proven\s+win)
            | this\s+move\s+is\s+forbidden
            | this\s+loses\s+by\s+force
            | no\s+defence\s+was\s+found\s+after\s+this
            | the\s+expected\s+score\s+falls\s+from\s+\d\.\d\d\s+to\s+\d\.\d\d)
        | A\s+win\s+was\s+proven\s+here,\s+but\s+not\s+after\s+this\s+move
    )\.(?:\s+(?:Better:|The\s+engine\s+prefers)\s+{_MOVE}(?:,\s+{_MOVE})*\.)?""",
    re.VERBOSE,
)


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

    `x_expected_score` is that of the position after the move. A move `is_missed_win` if a win was
    proven before it, and none after.
    """

    outcome: Outcome
    is_blunder: bool
    best_moves: tuple[int, ...]
    judgement: Judgement | None = None
    x_expected_score: float = 0.5
    is_missed_win: bool = False


class Worth(NamedTuple):
    """For one side: its expected score, and the outcome if that is proven."""

    score: float
    outcome: Outcome

    @classmethod
    def of(cls, outcome: Outcome, estimate: float = 0.0) -> Self:
        """The `estimate` counts only where the outcome is unknown."""
        return cls(_SCORES.get(outcome, max(_LEAST_HOPE, min(estimate, 1 - _LEAST_HOPE))), outcome)

    @property
    def is_proven(self) -> bool:
        return self.outcome in _SCORES

    @property
    def is_lost(self) -> bool:
        """By proof, or as every defence that was tried fails."""
        return self.score < _LOST_BELOW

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
        best = Worth.of(analysis.moves[0].outcome, score)
        return cls(Worth.of(analysis.outcome, score), analysis.best_moves, best)

    def verdict(self, position: Position, after: Worth) -> Verdict:
        """On the move that leads to `after`."""
        best, fall = self.worth_of_the_best, self.worth.score - after.score
        judgement = next((name for name, least in _FALLS.items() if fall >= least), None)
        had_hope = not (self.worth.is_lost or best.is_lost)
        is_blunder = best.is_proven and after.is_proven and after.score < best.score
        if is_blunder or (had_hope and after.is_lost):
            judgement = Judgement.BLUNDER if is_blunder else Judgement.MISTAKE
        if is_missed_win := self.worth.outcome is Outcome.WIN and after.outcome is not Outcome.WIN:
            judgement = judgement or Judgement.INACCURACY
        score = after.for_x(position.player)
        return Verdict(after.outcome, is_blunder, self.best_moves, judgement, score, is_missed_win)


def annotated(
    position: Position, played: RecordedMove, verdict: Verdict, before: Worth
) -> RecordedMove:
    """The notes of an earlier review make way for this verdict's. The author's stay."""
    mark, comment = _authors_notes(played)
    note = ""
    if verdict.judgement:
        name = verdict.judgement.name.capitalize() + _AS_MARKED * (mark == verdict.judgement.value)
        note = f"{name}: {_harm(position, played.move, verdict, before)}."
        mark = mark or verdict.judgement.value
    better = [move_name(position, move) for move in verdict.best_moves if move != played.move]
    if note and better:
        is_certain = verdict.outcome is Outcome.LOSS or verdict.is_blunder or verdict.is_missed_win
        advice = "Better:" if is_certain else "The engine prefers"
        note += f" {advice} {', '.join(better[:_MOST_MOVES_NAMED])}."
    return replace(played, suffix=mark, comment=" ".join(filter(None, (comment, note))))


def _authors_notes(played: RecordedMove) -> tuple[str, str]:
    notes = _ENGINES_NOTE.finditer(played.comment)
    marks = {Judgement[n["name"].upper()].value for n in notes if n["name"] and not n["as_marked"]}
    mark = "" if played.suffix in marks else played.suffix
    return mark, _ENGINES_NOTE.sub("", played.comment).strip()


def _harm(position: Position, move: int | None, verdict: Verdict, before: Worth) -> str:
    if move in position.forbidden_cells:
        return "this move is forbidden"
    if verdict.is_blunder:
        had = "win" if before.outcome is Outcome.WIN else "draw"
        return f"this turns a {had} into a {verdict.outcome.value}"
    if verdict.is_missed_win:
        return "this misses a proven win"
    if set(position.winning_moves(-position.player)) - {move}:
        return "this misses a forced block"
    if verdict.outcome is Outcome.LOSS:
        return "this loses by force"
    after = verdict.x_expected_score if position.player == X else 1 - verdict.x_expected_score
    if after < _LOST_BELOW:
        return "no defence was found after this"
    return f"the expected score falls from {before.score:.2f} to {after:.2f}"

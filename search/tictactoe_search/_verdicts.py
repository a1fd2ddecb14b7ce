"""What a review says of one move."""

from dataclasses import dataclass
from enum import Enum

from tictactoe_game import Position, X
from tictactoe_game.atn import RecordedMove, move_name
from tictactoe_search._analysis import Outcome

_MOST_MOVES_NAMED = 8


class Judgement(Enum):
    """The value is its mark in ATN."""

    INACCURACY = "?!"
    MISTAKE = "?"
    BLUNDER = "??"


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


def annotated(
    position: Position, played: RecordedMove, verdict: Verdict, outcome: Outcome, score: float
) -> RecordedMove:
    """Add the verdict to the author's notes, given the `outcome` and `score` before the move."""
    claim, detail = _remark(position, played.move, verdict, outcome, score)
    comment = played.comment
    if claim and claim not in comment:  # it is, in a game that was reviewed before
        names = ", ".join(move_name(position, m) for m in verdict.best_moves[:_MOST_MOVES_NAMED])
        advice = "Better:" if verdict.is_blunder else "The engine prefers"
        comment += f"{' ' if comment else ''}{claim}{detail}. {advice} {names}."
    mark = verdict.judgement.value if verdict.judgement else ""
    return RecordedMove(played.move, played.suffix or mark, comment)


def _remark(
    position: Position, move: int, verdict: Verdict, outcome: Outcome, score: float
) -> tuple[str, str]:
    """The claim, and figures that another review might not repeat."""
    if verdict.is_blunder:
        had = "win" if outcome is Outcome.WIN else "draw"
        return f"Blunder: this turns a {had} into a {verdict.outcome.value}", ""
    if not verdict.judgement:
        is_in_doubt = (outcome, verdict.outcome) == (Outcome.WIN, Outcome.UNKNOWN)
        return "A win was proven here, but not after this move" if is_in_doubt else "", ""
    name = verdict.judgement.name.capitalize()
    if set(position.winning_moves(-position.player)) - {move}:
        return f"{name}: this misses a forced block", ""
    after = verdict.x_expected_score if position.player == X else 1 - verdict.x_expected_score
    return f"{name}: the expected score falls", f" from {score:.2f} to {after:.2f}"

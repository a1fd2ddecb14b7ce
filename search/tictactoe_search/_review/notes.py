"""A verdict in words and marks. Those of an earlier review make way for it; the author's stay."""

import re

from tictactoe_game import Position, X
from tictactoe_game.atn import RecordedMove, move_name
from tictactoe_search._engine.analysis import Outcome
from tictactoe_search._review.verdicts import Judgement, Verdict, Worth

_MOST_MOVES_NAMED = 8

# Said where the author had made the same mark, so that the next review leaves it.
_AS_MARKED = ", as marked"

_MOVE = r"[XO][a-z]\d\d?"
_ENGINES_NOTE = re.compile(
    rf"""\s?(?:
        (?P<name>Blunder|Mistake|Inaccuracy)(?P<as_marked>,\s+as\s+marked)?:\s+(?:
            this\s+turns\s+a\s+(?:win|draw)\s+into\s+a\s+(?:draw|loss)
            | this\s+misses\s+a\s+forced\s+block
            | this\s+loses\s+by\s+force
            | the\s+expected\s+score\s+falls\s+from\s+\d\.\d\d\s+to\s+\d\.\d\d)
        | A\s+win\s+was\s+proven\s+here,\s+but\s+not\s+after\s+this\s+move
    )\.(?:\s+(?:Better:|The\s+engine\s+prefers)\s+{_MOVE}(?:,\s+{_MOVE})*\.)?""",
    re.VERBOSE,
)


def annotated(
    position: Position, played: RecordedMove, verdict: Verdict, before: Worth
) -> RecordedMove:
    mark, comment = _authors_notes(played)
    if not verdict.judgement:
        is_in_doubt = (before.outcome, verdict.outcome) == (Outcome.WIN, Outcome.UNKNOWN)
        note = "A win was proven here, but not after this move." if is_in_doubt else ""
    else:
        name = verdict.judgement.name.capitalize() + _AS_MARKED * (mark == verdict.judgement.value)
        note = f"{name}: {_harm(position, played.move, verdict, before)}."
        mark = mark or verdict.judgement.value
    better = [move_name(position, move) for move in verdict.best_moves if move != played.move]
    if note and better:
        advice = (
            "Better:"
            if verdict.outcome is Outcome.LOSS or verdict.is_blunder
            else "The engine prefers"
        )
        note += f" {advice} {', '.join(better[:_MOST_MOVES_NAMED])}."
    return RecordedMove(played.move, mark, " ".join(filter(None, (comment, note))))


def _authors_notes(played: RecordedMove) -> tuple[str, str]:
    notes = list(_ENGINES_NOTE.finditer(played.comment))
    if not notes:
        return played.suffix, played.comment
    marks = {Judgement[n["name"].upper()].value for n in notes if n["name"] and not n["as_marked"]}
    mark = "" if played.suffix in marks else played.suffix
    return mark, _ENGINES_NOTE.sub("", played.comment).strip()


def _harm(position: Position, move: int, verdict: Verdict, before: Worth) -> str:
    if verdict.is_blunder:
        had = "win" if before.outcome is Outcome.WIN else "draw"
        return f"this turns a {had} into a {verdict.outcome.value}"
    if set(position.winning_moves(-position.player)) - {move}:
        return "this misses a forced block"
    if verdict.outcome is Outcome.LOSS:
        return "this loses by force"
    after = verdict.x_expected_score if position.player == X else 1 - verdict.x_expected_score
    return f"the expected score falls from {before.score:.2f} to {after:.2f}"

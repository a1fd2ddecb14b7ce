"""Judging each move of a recorded game."""

import time
from dataclasses import dataclass, replace

from tictactoe_game import Position
from tictactoe_game.atn import RESULTS, GameRecord, RecordedMove, move_name
from tictactoe_search._analysis import Outcome, analyze
from tictactoe_search._limits import Limits, StopFlag, StoppedError

_LIMITS = Limits(max_time_ms=200)
_MOST_MOVES_NAMED = 8

# By the best outcome that the player had, and the outcome of the move that was made.
_BLUNDERS = {
    (Outcome.WIN, Outcome.DRAW): "Blunder: this turns a win into a draw.",
    (Outcome.WIN, Outcome.LOSS): "Blunder: this turns a win into a loss.",
    (Outcome.DRAW, Outcome.LOSS): "Blunder: this turns a draw into a loss.",
    (Outcome.UNKNOWN, Outcome.LOSS): "Blunder: this gives the opponent a proven win.",
}
# No blunder, as the move made may win too.
_DOUBTS = {(Outcome.WIN, Outcome.UNKNOWN): "A win was proven here, but not after this move."}


@dataclass(frozen=True)
class Verdict:
    """`outcome` is the move's, for its player. `best_moves` are the best that the player had."""

    outcome: Outcome
    is_blunder: bool
    best_moves: tuple[int, ...]


@dataclass(frozen=True)
class Review:
    """A verdict for each move, and the record with the engine's notes added to the author's."""

    verdicts: tuple[Verdict, ...]
    annotated: GameRecord


def review_game(
    record: GameRecord, limits: Limits = _LIMITS, stop: StopFlag | None = None
) -> Review:
    """Analyse the position before each move within `limits`. All moves share its deadline."""
    stop = stop or StopFlag()
    started = time.monotonic()
    *positions, end = record.positions()
    judged: list[tuple[Verdict, RecordedMove]] = []
    # Backwards, so that the quick late positions leave their time to the slow early ones.
    for position, move in reversed(list(zip(positions, record.moves, strict=True))):
        share = limits.deadline_ms
        if share is not None:
            left = share - 1000 * (time.monotonic() - started)
            share = max(1, int(left / (len(positions) - len(judged))))
        judged.insert(0, _judge(position, move, replace(limits, deadline_ms=share), stop))
        if stop.is_set():
            raise StoppedError
    annotated = replace(
        record,
        moves=tuple(move for _, move in judged),
        result=record.result or RESULTS.get(end.status, ""),
    )
    return Review(tuple(verdict for verdict, _ in judged), annotated)


def _judge(
    position: Position, played: RecordedMove, limits: Limits, stop: StopFlag
) -> tuple[Verdict, RecordedMove]:
    analysis = analyze(position, limits, stop)
    outcome = next(move.outcome for move in analysis.moves if move.move == played.move)
    change = analysis.outcome, outcome
    verdict = Verdict(outcome, change in _BLUNDERS, analysis.best_moves)
    remark = (_BLUNDERS | _DOUBTS).get(change)
    if not remark:
        return verdict, played

    better = ", ".join(move_name(position, move) for move in verdict.best_moves[:_MOST_MOVES_NAMED])
    comment = played.comment
    if remark not in comment:  # it is, in a game that was reviewed before
        comment += f"{' ' if comment else ''}{remark} Better: {better}."
    suffix = played.suffix or ("??" if verdict.is_blunder else "")
    return verdict, RecordedMove(played.move, suffix, comment)

"""Judging each move of a recorded game, by what the position was worth before and after it."""

import time
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

from tictactoe_game import Position
from tictactoe_game.atn import RESULTS, GameRecord
from tictactoe_search._analysis import Analysis, Outcome, analyze
from tictactoe_search._guided import Network
from tictactoe_search._limits import Limits, StopFlag, StoppedError
from tictactoe_search._verdicts import Judgement, Verdict, annotated

_LIMITS = Limits(max_time_ms=200)

# The least fall in the mover's expected score for each.
_FALLS = {Judgement.MISTAKE: 0.2, Judgement.INACCURACY: 0.1}
_RIVALS_CHECKED = 3

_SCORES = {Outcome.WIN: 1.0, Outcome.DRAW: 0.5, Outcome.LOSS: 0.0}
_OPPOSITES = {Outcome.WIN: Outcome.LOSS, Outcome.LOSS: Outcome.WIN}


@dataclass(frozen=True)
class Review:
    """A verdict for each move, and the record with the engine's notes added to the author's.

    `x_expected_score` is that of the empty board.
    """

    verdicts: tuple[Verdict, ...]
    annotated: GameRecord
    x_expected_score: float = 0.5


class _Worth(NamedTuple):
    """For one side: its expected score, and the outcome if that is proven."""

    score: float
    outcome: Outcome

    @classmethod
    def proven(cls, outcome: Outcome) -> Self:
        return cls(_SCORES[outcome], outcome)

    def opposite(self) -> Self:
        return type(self)(1 - self.score, _OPPOSITES.get(self.outcome, self.outcome))

    def for_x(self, player: int) -> float:
        return self.score if player > 0 else 1 - self.score


def review_game(
    record: GameRecord,
    limits: Limits = _LIMITS,
    stop: StopFlag | None = None,
    *,
    network: Network | None = None,
) -> Review:
    """Analyse each position within `limits`, guided by any `network`. They share its deadline."""
    *positions, end = record.positions()
    reviewer = _Reviewer(limits, stop or StopFlag(), network, len(positions) + 1)
    worth = reviewer.worth_of(end)
    verdicts, moves = [], []
    # Backwards, so that a proof found late in the game also counts for the moves that led to it.
    for position, move in reversed(list(zip(positions, record.moves, strict=True))):
        verdict, worth = reviewer.judge(position, move.move, worth.opposite())
        verdicts.append(verdict)
        moves.append(annotated(position, move, verdict, worth.outcome, worth.score))
    result = record.result or RESULTS.get(end.status, "")
    return Review(
        tuple(verdicts[::-1]),
        replace(record, moves=tuple(moves[::-1]), result=result),
        worth.for_x(end.first_player),
    )


class _Reviewer:
    def __init__(self, limits: Limits, stop: StopFlag, network: Network | None, count: int) -> None:
        self._limits, self._stop, self._network = limits, stop, network
        self._positions_left = count
        self._started = time.monotonic()

    def worth_of(self, position: Position) -> _Worth:
        """For the side to move."""
        if position.is_over:
            return _Worth.proven(Outcome.LOSS if position.winner else Outcome.DRAW)
        return _worth_in(position, self._analyze(position))

    def judge(self, position: Position, move: int, after: _Worth) -> tuple[Verdict, _Worth]:
        """Also return what the position was worth to the mover, in the light of the move."""
        self._positions_left -= 1
        analysis = self._analyze(position)
        outcomes = {each.move: each.outcome for each in analysis.moves}
        if outcomes[move] is not Outcome.UNKNOWN:
            after = _Worth.proven(outcomes[move])
        before, best_moves = _worth_in(position, analysis), analysis.best_moves
        sure = (
            _Worth.proven(outcomes[best_moves[0]]) if outcomes[best_moves[0]] in _SCORES else None
        )
        if before.outcome is Outcome.UNKNOWN:
            if after.outcome is Outcome.WIN:
                before, best_moves = after, (move,)
            elif _judgement(position, move, before, after, sure):
                before, best_moves, sure = self._second_look(position, analysis, move, after)
        judgement = _judgement(position, move, before, after, sure)
        is_blunder = judgement is Judgement.BLUNDER
        score = after.for_x(position.player)
        return Verdict(after.outcome, is_blunder, best_moves, judgement, score), before

    def _second_look(
        self, position: Position, analysis: Analysis, move: int, after: _Worth
    ) -> tuple[_Worth, tuple[int, ...], _Worth | None]:
        """A move is no better for being less well known, so its rivals get a search each too."""
        hoped = _worth_in(position, analysis).score
        rivals = [m for m in analysis.moves if m.move != move and m.outcome is not Outcome.LOSS]
        known = {move: after}
        for rival in rivals[:_RIVALS_CHECKED]:
            if rival.outcome is Outcome.UNKNOWN:
                known[rival.move] = self.worth_of(position.play(rival.move)).opposite()
            else:
                known[rival.move] = _Worth.proven(rival.outcome)
            if _fall(known[rival.move].score, after.score):
                break
        best = max(known.values(), key=lambda worth: worth.score)
        best_moves = tuple(sorted(each for each, worth in known.items() if worth == best))
        is_all_proven = len(known) > len(rivals) and all(
            w.outcome in _SCORES for w in known.values()
        )
        sure = best if best.outcome in _SCORES else None
        if best.outcome is Outcome.WIN or is_all_proven:
            return best, best_moves, sure
        # Only a proof is certain, however dark it looks.
        return _Worth(max(min(best.score, hoped), 0.01), Outcome.UNKNOWN), best_moves, sure

    def _analyze(self, position: Position) -> Analysis:
        share = self._limits.deadline_ms
        if share is not None:
            left = share - 1000 * (time.monotonic() - self._started)
            share = max(1, int(left / (self._positions_left + 1)))
        limits = replace(self._limits, deadline_ms=share)
        analysis = analyze(position, limits, self._stop, network=self._network)
        if self._stop.is_set():
            raise StoppedError
        return analysis


def _worth_in(position: Position, analysis: Analysis) -> _Worth:
    score = analysis.x_expected_score
    return _Worth(score if position.player > 0 else 1 - score, analysis.outcome)


def _judgement(
    position: Position, move: int, before: _Worth, after: _Worth, sure: _Worth | None
) -> Judgement | None:
    """`sure` is the proven worth of the best move, if it has one."""
    if sure and after.outcome in _SCORES and after.score < sure.score:
        return Judgement.BLUNDER
    threats = position.winning_moves(-position.player)
    misses_a_block = threats and move not in threats and after.outcome is Outcome.LOSS
    if misses_a_block and before.outcome is not Outcome.LOSS:
        return Judgement.MISTAKE
    return _fall(before.score, after.score)


def _fall(before: float, after: float) -> Judgement | None:
    return next((name for name, least in _FALLS.items() if before - after >= least), None)

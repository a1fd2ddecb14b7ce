"""A review values every position of a game. Each move is judged by the two on either side of it."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import takewhile

from tictactoe_game import InputError, Position
from tictactoe_game.atn import RESULTS, GameRecord
from tictactoe_search._engine.analysis import Analysis, Effort, Outcome
from tictactoe_search._engine.engine import Engine
from tictactoe_search._evaluation.patterns import Patterns
from tictactoe_search._limits import Limits, StopFlag, StoppedError, ms_since
from tictactoe_search._review.verdicts import LEAST_FALL, Appraisal, Verdict, Worth, annotated
from tictactoe_search._tree.network import Network

# For each position, where the caller sets no limit: for alpha-beta, and for a tree search.
_NODES, _VISITS = 60_000, 200

_RIVALS, _RIVALS_OF_A_LOSS = 2, 8
# A rival that is worth less than this may yet lose, so it gets so many times the usual search.
_SAFE_SCORE, _CHECK_FACTOR = 0.4, 6
_FORLORN_SCORE, _LAST_CHECK_FACTOR = 0.05, 18
_WINNING_SCORE = 0.85  # a move that leaves a proven win for this much gets that too
_NO_LIMITS = Limits()

_MS_BESIDE_A_SEARCH = 2.5  # kept back from a deadline, for each position


@dataclass(frozen=True)
class Review:
    """A verdict for each move, and the record with the engine's notes beside the author's.

    `x_expected_score` is that of the start. The `effort` has the greatest depth reached.
    """

    verdicts: tuple[Verdict, ...]
    annotated: GameRecord
    x_expected_score: float
    effort: Effort


def review_game(
    record: GameRecord,
    limits: Limits = _NO_LIMITS,
    stop: StopFlag | None = None,
    *,
    network: Network | None = None,
    patterns: Patterns | None = None,
    on_progress: Callable[[tuple[Verdict, ...]], object] | None = None,
    before_search: Callable[[], int] | None = None,
) -> Review:
    """Search each position within `limits`, or a budget of nodes. They all share its deadline.

    It goes backwards, so that a proof found late in the game also counts for the moves that led to
    it. `on_progress` gets the verdicts on the last moves, as far as they are judged.

    `before_search` may pause for other work. It returns the ms left, in place of `deadline_ms`.
    """
    if limits.time_left_ms is not None:
        raise InputError("A review has no clock; give max_time_ms for each move.")
    if not (limits.max_depth or limits.max_nodes or limits.max_time_ms):
        limits = replace(limits, max_nodes=_VISITS if network and not patterns else _NODES)
    positions = record.positions()
    # Its own engine, so the searches before each one are always the same.
    engine = Engine(positions[0].config, network, patterns, is_repeatable=False, is_thorough=False)
    reviewer = _Reviewer(engine, record, limits, stop or StopFlag(), before_search)
    for index in reversed(range(len(positions))):
        reviewer.appraise(index)
        verdicts = tuple(reviewer.verdicts[later] for later in range(index, len(record.moves)))
        if on_progress and verdicts:
            on_progress(verdicts)

    worths = [reviewer.worths[index] for index in range(len(positions))]
    moves = tuple(map(annotated, positions, record.moves, verdicts, worths))
    result = record.result or RESULTS.get(positions[-1].status, "")
    record = replace(record, moves=moves, result=result)
    return Review(verdicts, record, worths[0].for_x(positions[0].player), reviewer.effort)


class _Reviewer:
    def __init__(
        self,
        engine: Engine,
        record: GameRecord,
        limits: Limits,
        stop: StopFlag,
        ms_left: Callable[[], int] | None,
    ) -> None:
        self._engine, self._limits, self._stop = engine, limits, stop
        self._ms_left = ms_left or self._ms_to_deadline
        self._positions, self._moves = record.positions(), [each.move for each in record.moves]
        self._positions_left, self._started = len(self._positions), time.monotonic()
        self.worths: dict[int, Worth] = {}  # for the side to move
        self.verdicts: dict[int, Verdict] = {}
        self.effort = Effort(0, 0, 0, False)

    def appraise(self, index: int, proven: Worth | None = None) -> None:
        """Value a position, once all later ones are valued, and judge the move made in it."""
        position, self._positions_left = self._positions[index], min(self._positions_left, index)
        if index == len(self._moves):
            self.worths[index] = proven or self._worth_of(position)
            return
        move, analysis = self._moves[index], self._analyze(position)
        outcomes: dict[int | None, Outcome] = {each.move: each.outcome for each in analysis.moves}
        outcome = outcomes.get(move, Outcome.LOSS)  # a record may end in a forbidden move
        outcome = Outcome.LOSS if proven and proven.outcome is Outcome.LOSS else outcome
        outcome = Outcome.UNKNOWN if move is None else outcome  # no search tries a pass
        if outcome is not Outcome.UNKNOWN and not self.worths[index + 1].is_proven:
            self.appraise(index + 1, Worth.of(outcome).opposite())
        elif analysis.outcome is Outcome.WIN and self._may_be_lost(index + 1):
            self._look_for_a_loss(index + 1)

        found, after = Appraisal.of(position, analysis), self.worths[index + 1].opposite()
        if after.opposite().is_lost and not found.worth.is_proven:
            found = Appraisal(after, _cells(move), after)
        elif not found.worth.is_proven and found.verdict(position, after).judgement:
            found = self._second_look(position, analysis, move, after)
        found = found._replace(worth=proven or found.worth)
        self.worths[index], self.verdicts[index] = found.worth, found.verdict(position, after)

    def _second_look(
        self, position: Position, analysis: Analysis, move: int | None, after: Worth
    ) -> Appraisal:
        """A move is no better for being less well known, so its rivals get a search each too."""
        hoped, known = Appraisal.of(position, analysis).worth.score, {move: after}
        hopeful = takewhile(lambda each: each.outcome is not Outcome.LOSS, analysis.moves)
        rivals = [each for each in hopeful if each.move != move]
        count = _RIVALS_OF_A_LOSS if after.is_lost else _RIVALS * (move not in analysis.best_moves)
        for rival in rivals[:count]:
            if rival.outcome is Outcome.UNKNOWN:
                known[rival.move] = self._checked_worth(position.play(rival.move))
            else:
                known[rival.move] = Worth.of(rival.outcome)
            if known[rival.move].score - after.score >= LEAST_FALL:
                break
        if after.is_lost:
            self._check_the_last_hopes(position, known)

        best = max(known.values(), key=lambda worth: worth.score)
        moves = _cells(*(each for each, worth in known.items() if worth == best))
        others = {each.outcome for each in analysis.moves if each.move not in known}
        is_all_proven = others <= {Outcome.LOSS} and all(each.is_proven for each in known.values())
        if best.outcome is Outcome.WIN or is_all_proven:
            return Appraisal(best, moves, best)
        if not after.is_lost:
            return Appraisal(Worth.of(Outcome.UNKNOWN, min(best.score, hoped)), moves, best)
        if best.is_lost:  # none holds, so the game was lost by an earlier move
            return Appraisal(Worth.of(Outcome.UNKNOWN), _cells(move), after)
        return Appraisal(
            Worth.of(Outcome.UNKNOWN, min(best.score, max(hoped, LEAST_FALL))), moves, best
        )

    def _check_the_last_hopes(self, position: Position, known: dict[int | None, Worth]) -> None:
        """A move that looks all but lost most often is, so it is named only after a long search."""
        for move, worth in sorted(known.items(), key=lambda each: -each[1].score):
            if move is None or worth.is_lost or worth.score >= _FORLORN_SCORE:
                return
            checked = self._closer_look(position.play(move), _LAST_CHECK_FACTOR).opposite()
            if not checked.is_lost:
                return
            known[move] = checked

    def _checked_worth(self, position: Position) -> Worth:
        """For the player who has just moved."""
        worth = self._worth_of(position).opposite()
        if worth.is_proven or worth.score >= _SAFE_SCORE:
            return worth
        return self._closer_look(position).opposite()

    def _may_be_lost(self, index: int) -> bool:
        return not self.worths[index].is_proven and self.worths[index].score < 1 - _WINNING_SCORE

    def _look_for_a_loss(self, index: int) -> None:
        """A win is not missed just because another way to it takes longer to prove."""
        if (worth := self._closer_look(self._positions[index])).outcome is Outcome.LOSS:
            self.appraise(index, worth)

    def _closer_look(self, position: Position, factor: int = _CHECK_FACTOR) -> Worth:
        nodes, ms = self._limits.max_nodes, self._limits.max_time_ms
        longer = replace(
            self._limits,
            max_nodes=nodes and nodes * factor,
            max_time_ms=ms and ms * factor,
        )
        return Appraisal.of(position, self._analyze(position, longer)).worth

    def _worth_of(self, position: Position) -> Worth:
        if position.is_forfeited:
            return Worth.of(Outcome.WIN)
        if position.is_over:
            return Worth.of(Outcome.LOSS if position.winner else Outcome.DRAW)
        return Appraisal.of(position, self._analyze(position)).worth

    def _ms_to_deadline(self) -> int | None:
        return self._limits.deadline_ms and self._limits.deadline_ms - ms_since(self._started)

    def _analyze(self, position: Position, limits: Limits | None = None) -> Analysis:
        limits, stop = limits or self._limits, self._stop
        if (ms_left := self._ms_left()) is not None:
            left = ms_left - _MS_BESIDE_A_SEARCH * self._positions_left
            if left < 1:
                stop = StopFlag()  # the caller's may serve again
                stop.hurry()
            # Up to twice an even share, as many positions need far less.
            limits = replace(limits, deadline_ms=max(1, int(2 * left / (self._positions_left + 2))))
        analysis = self._engine.analyze(position, limits, lines=1, stop=stop)
        if self._stop.is_set():
            raise StoppedError
        total, own = self.effort, analysis.effort
        depth, is_cut_short = max(total.depth, own.depth), total.is_cut_short or own.is_cut_short
        self.effort = Effort(depth, total.nodes + own.nodes, ms_since(self._started), is_cut_short)
        return analysis


def _cells(*moves: int | None) -> tuple[int, ...]:
    return tuple(sorted(move for move in moves if move is not None))

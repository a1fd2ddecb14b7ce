"""The Swap2 opening. One player sets three stones. The other takes a colour, or sets two more and
leaves that choice to the first. Whoever sets stones gets the worse side, so it makes them even.
"""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import Enum
from functools import reduce
from random import Random

from tictactoe_game import InputError, Position, random_source, symmetries
from tictactoe_search._clock import plan_time
from tictactoe_search._engine.analysis import Analysis, Effort
from tictactoe_search._engine.engine import DEFAULT_LIMITS, Engine
from tictactoe_search._limits import Limits, StopFlag, ms_since

# Successive halving: each round gets the same effort, and passes on its most even openings.
_ROUNDS = (48, 12, 3)
_SPAN = 5  # the side of the square that holds three stones
_REACH = 2  # of two more stones from those
_EVEN = 0.02  # within this of a half, an expected score favours neither colour
_LEAST_WIN_LENGTH = 4


class Swap2Choice(Enum):
    PLACE_THREE = "place three"
    TAKE_BLACK = "take black"
    TAKE_WHITE = "take white"
    PLACE_TWO = "place two"


@dataclass(frozen=True)
class Swap2:
    """The `moves` are played in turn. Taking white comes with a move, and black with none."""

    choice: Swap2Choice
    moves: tuple[int, ...]
    x_expected_score: float
    effort: Effort


def check_swap2(position: Position) -> None:
    if position.config.win_length < _LEAST_WIN_LENGTH:
        raise InputError(f"Swap2 needs a win length of {_LEAST_WIN_LENGTH} or more.")
    if position.mark_count not in (0, 3, 5):
        raise InputError(f"Swap2 has 0, 3 or 5 stones before a choice, not {position.mark_count}.")
    if not position.counts_tell_the_turn:
        raise InputError("Swap2's stones are set in turn, black's first; leave out next_player.")
    position.require_in_progress()


def choose_swap2(
    engine: Engine,
    position: Position,
    limits: Limits = DEFAULT_LIMITS,
    *,
    seed: int | None = None,
    stop: StopFlag | None = None,
    on_progress: Callable[[Analysis], object] | None = None,
) -> Swap2:
    """Take the step that is due, with all its searches within `limits`. Black is the first player.

    `on_progress` follows the analysis of the position itself.
    """
    check_swap2(position)
    judge, random = _Judge(engine, position, limits, stop), random_source(position, seed)
    if not position.mark_count:
        openings = [_three_stones(position, random) for _ in range(_ROUNDS[0])]
        moves, score = judge.most_even(openings, share=1)
        return Swap2(Swap2Choice.PLACE_THREE, moves, score, judge.effort)

    may_place = position.mark_count == 3
    analysis = judge.analyze(position, 1 / 2 if may_place else 1, seed, on_progress)
    score = analysis.x_expected_score
    if on_progress:
        on_progress(analysis)
    if may_place and abs(score - 0.5) < _EVEN:
        pairs = [_two_stones(position, random) for _ in range(_ROUNDS[0])]
        moves, after = judge.most_even(pairs, share=1 / 2)
        if abs(after - 0.5) < _EVEN and not judge.is_out_of_time:
            return Swap2(Swap2Choice.PLACE_TWO, moves, after, judge.effort)
    if (score - 0.5) * position.first_player > 0:
        return Swap2(Swap2Choice.TAKE_BLACK, (), score, judge.effort)
    return Swap2(Swap2Choice.TAKE_WHITE, (analysis.moves[0].move,), score, judge.effort)


class _Judge:
    """It shares one step's limits among its searches."""

    def __init__(
        self, engine: Engine, position: Position, limits: Limits, stop: StopFlag | None
    ) -> None:
        if limits.time_left_ms is not None:
            limits = limits.by(plan_time(position, limits.time_left_ms, limits.increment_ms or 0))
        self._engine, self._position, self._limits = engine, position, limits
        self._stop, self._started = stop or StopFlag(), time.monotonic()
        self.effort, self.is_out_of_time = Effort(0, 0, 0, False), False

    def most_even(
        self, openings: list[tuple[int, ...]], share: float
    ) -> tuple[tuple[int, ...], float]:
        """With its expected score. Time may run out, and then the last full round decides."""
        ranked = dict.fromkeys(openings, 0.5)
        for count in _ROUNDS:
            scores: dict[tuple[int, ...], float] = {}
            for moves in list(ranked)[:count]:
                if self._has_no_time() and (scores or count < _ROUNDS[0]):
                    self.is_out_of_time = count == _ROUNDS[0]
                    break
                position = reduce(Position.play, moves, self._position)
                part = share / count / len(_ROUNDS)
                scores[moves] = self.analyze(position, part).x_expected_score
            ranked = dict(sorted(scores.items(), key=lambda it: abs(it[1] - 0.5))) or ranked
        return next(iter(ranked.items()))

    def analyze(
        self,
        position: Position,
        share: float,
        seed: int | None = None,
        on_progress: Callable[[Analysis], object] | None = None,
    ) -> Analysis:
        whole, total, ms = self._limits, self.effort, self._limits._shortest_ms
        limits = replace(
            whole,
            max_nodes=whole.max_nodes and max(int(share * whole.max_nodes), 1),
            max_time_ms=whole.max_time_ms and ms and max(int(share * ms), 1),
            deadline_ms=ms and max(ms - ms_since(self._started), 1),
        )
        analysis = self._engine.analyze(
            position, limits, lines=1, seed=seed, stop=self._stop, on_progress=on_progress
        )
        is_pressed = ms != whole.max_time_ms and bool(whole.max_time_ms or self._has_no_time())
        self.effort = Effort(
            max(total.depth, analysis.depth),
            total.nodes + analysis.nodes,
            ms_since(self._started),
            is_cut_short=is_pressed or self._stop._has_ended(),
        )
        return analysis

    def _has_no_time(self) -> bool:
        ms = self._limits._shortest_ms
        return self._stop._has_ended() or bool(ms and ms_since(self._started) >= ms)


def _three_stones(position: Position, random: Random) -> tuple[int, ...]:
    """They lie near an edge: in the open, black's extra stone is worth too much."""
    size = position.config.board_size
    span, turned = min(_SPAN, size), random.choice(symmetries(size))
    top, left = random.randint(0, min(1, size - span)), random.randint(0, size - span)
    places = (divmod(place, span) for place in random.sample(range(span * span), 3))
    return tuple(turned[(top + row) * size + left + column] for row, column in places)


def _two_stones(position: Position, random: Random) -> tuple[int, ...]:
    size = position.config.board_size
    stones = [divmod(cell, size) for cell, mark in enumerate(position.cells) if mark]
    near = [
        cell
        for cell in position.legal_moves
        if any(max(abs(cell // size - row), abs(cell % size - at)) <= _REACH for row, at in stones)
    ]
    return tuple(random.sample(near, 2))

"""Analysis and play on any board: exact up to 4x4, and bounded beyond."""

from dataclasses import dataclass, replace
from enum import Enum
from functools import partial

import numpy as np

from tictactoe_game import FULL_STRENGTH, Position, pick_move_lazily, rank_moves, softmax
from tictactoe_game.checks import check_level
from tictactoe_search._advised import advised_search, search_by_patterns
from tictactoe_search._bounded import BoundedSearch
from tictactoe_search._compile import sides
from tictactoe_search._deepening import LARGEST_FULL_WIDTH_SIZE
from tictactoe_search._exact import solve_moves
from tictactoe_search._forecast import expected_result
from tictactoe_search._guided import GuidedSearch, Network
from tictactoe_search._limits import Limits, StopFlag, StoppedError
from tictactoe_search._patterns import Patterns
from tictactoe_search._root import BEST_MOVES_ONLY, EVERY_MOVE
from tictactoe_search._small_board import is_solved
from tictactoe_search._values import PROVEN, WIN

DEFAULT_LIMITS = Limits(max_time_ms=1000)
_LAST_RESORT = Limits(max_nodes=10_000)  # a few milliseconds


class Outcome(Enum):
    """The result of best play for the player who makes a move. All but `UNKNOWN` are proven."""

    WIN = "win"
    DRAW = "draw"
    LOSS = "loss"
    UNKNOWN = "unknown"


@dataclass(frozen=True)
class MoveAnalysis:
    """One move, for the player who makes it.

    `plies` counts the moves to the end, this one included, where that is exact.
    `score` is 1, 0 or -1 for a proven outcome, and otherwise an estimate between.
    """

    move: int
    outcome: Outcome
    plies: int | None
    score: float


@dataclass(frozen=True)
class Analysis:
    """Every legal move, best first, and the outcome for the player to move.

    `x_expected_score` is 1 if X wins, 0.5 for a draw and 0 if O wins, or an estimate between.
    """

    outcome: Outcome
    moves: tuple[MoveAnalysis, ...]
    best_moves: tuple[int, ...]
    principal_variation: tuple[int, ...]
    depth: int
    nodes: int
    x_expected_score: float = 0.5


class _ExactSearch:
    """The solver, with the interface of `BoundedSearch`. A network only chooses among equals."""

    def __init__(self, position: Position, stop: StopFlag, network: Network | None = None) -> None:
        own, other = (np.array([marks]) for marks in sides(position))
        values, self.nodes = solve_moves(position.config, own, other, stop)
        self.values: list[int] = values[0].tolist()
        self.depth = len(position.legal_moves)
        view = np.array([position.movers_view], np.float32)
        self.logits: list[float] = (network(view)[0] if network else 0 * view)[0].tolist()

    def is_draw(self, move: int) -> bool:
        return self.values[move] == 0

    def has_exact_distance(self, move: int) -> bool:
        return self.values[move] != 0

    def expected_move(self, position: Position) -> int | None:
        return rank_moves(position, _ExactSearch(position, StopFlag()).values)[0]


_Search = _ExactSearch | BoundedSearch | GuidedSearch


def analyze(
    position: Position,
    limits: Limits = DEFAULT_LIMITS,
    stop: StopFlag | None = None,
    *,
    network: Network | None = None,
) -> Analysis:
    """Judge every move of an unfinished position. When stopped, return what is known.

    A `network`, such as a policy's `predict`, guides the search.
    """
    return summarize(position, _search(position, limits, stop, EVERY_MOVE, network))


def choose_move(
    position: Position,
    limits: Limits = DEFAULT_LIMITS,
    *,
    level: int = FULL_STRENGTH,
    seed: int | None = None,
    stop: StopFlag | None = None,
    network: Network | None = None,
    patterns: Patterns | None = None,
) -> int:
    """Pick a move. Below full strength, it looks `level` moves ahead, if it looks at all.

    A policy guides it by its `predict` as the `network`, and beyond 8x8 by any `patterns`.
    """
    check_level(level)
    size = position.config.board_size
    if level == FULL_STRENGTH and size > LARGEST_FULL_WIDTH_SIZE and not position.mark_count:
        return size // 2 * (size + 1)  # no search sees far enough to tell the centre from its ring
    if level != FULL_STRENGTH:
        limits = replace(limits, max_depth=min(level, limits.max_depth or level))
    search = partial(_search_for_a_move, position, limits, stop or StopFlag(), network, patterns)
    return pick_move_lazily(position, lambda: _preferences(position, search()), level, seed)


def summarize(position: Position, search: _Search) -> Analysis:
    ranked = rank_moves(position, _preferences(position, search))
    moves = tuple(_judge(position, search, move) for move in ranked)
    best_value = search.values[ranked[0]]
    score = moves[0].score
    if _outcome_of(moves) is Outcome.UNKNOWN and not isinstance(search, _ExactSearch):
        score = expected_result(position, search.root_estimate())
    return Analysis(
        outcome=_outcome_of(moves),
        moves=moves,
        best_moves=tuple(sorted(move for move in ranked if search.values[move] == best_value)),
        principal_variation=_main_line(position, search, ranked[0]),
        depth=search.depth,
        nodes=search.nodes,
        x_expected_score=(1 + position.player * score) / 2,
    )


def _search_for_a_move(
    position: Position,
    limits: Limits,
    stop: StopFlag,
    network: Network | None,
    patterns: Patterns | None,
) -> _Search:
    if position.config.board_size > LARGEST_FULL_WIDTH_SIZE and not limits.max_depth:
        if patterns:
            return search_by_patterns(position, limits, stop, patterns)
        if network:
            return advised_search(position, limits, stop, network)
    return _search(position, limits, stop, BEST_MOVES_ONLY, network)


def _search(
    position: Position, limits: Limits, stop: StopFlag | None, margin: int, network: Network | None
) -> _Search:
    position.require_in_progress()
    stop = stop or StopFlag()
    if not is_solved(position.config):
        if network:
            return GuidedSearch(position, limits, stop, margin, network)
        return BoundedSearch(position, limits, stop, margin)
    try:
        with stop._also_after(limits.deadline_ms if position.config.board_size > 3 else None):
            return _ExactSearch(position, stop, network)
    except StoppedError:
        return BoundedSearch(position, _LAST_RESORT, stop, margin)


def _preferences(position: Position, search: _Search) -> list[float]:
    """Rank the values, so that no two pass for equal within rounding."""
    order = {value: rank for rank, value in enumerate(sorted(set(search.values)))}
    ranks: list[float] = [order[value] for value in search.values]
    if isinstance(search, _ExactSearch):
        return [
            rank + chance / 2 for rank, chance in zip(ranks, softmax(search.logits), strict=True)
        ]
    for block in position.winning_moves(-position.player):
        ranks[block] += 0.5  # facing two threats, block one: the opponent may miss the other
    return ranks


def _outcome_of(moves: tuple[MoveAnalysis, ...]) -> Outcome:
    """A proven draw is only the position's outcome if no other move could win."""
    could_win = any(move.outcome is Outcome.UNKNOWN for move in moves)
    return Outcome.UNKNOWN if could_win and moves[0].outcome is Outcome.DRAW else moves[0].outcome


def _judge(position: Position, search: _Search, move: int) -> MoveAnalysis:
    value = search.values[move]
    if search.is_draw(move):
        return MoveAnalysis(
            move, Outcome.DRAW, position.config.cell_count - position.mark_count, 0.0
        )
    if abs(value) < PROVEN and not isinstance(search, _ExactSearch):
        return MoveAnalysis(move, Outcome.UNKNOWN, None, search.estimate(move))
    plies = WIN - abs(value) - position.mark_count if search.has_exact_distance(move) else None
    outcome = Outcome.WIN if value > 0 else Outcome.LOSS
    return MoveAnalysis(move, outcome, plies, 1.0 if value > 0 else -1.0)


def _main_line(position: Position, search: _Search, first_move: int) -> tuple[int, ...]:
    line = []
    move: int | None = first_move
    while move is not None:
        line.append(move)
        position = position.play(move)
        move = None if position.is_over else search.expected_move(position)
    return tuple(line)

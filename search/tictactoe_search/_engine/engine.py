"""The engine: it picks the search for a game and a model, and keeps what that needs."""

import threading
import time
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cached_property, partial

import numpy as np

import tictactoe_game as game
from tictactoe_game import FULL_STRENGTH, GameConfig, InputError, Position
from tictactoe_game.checks import check_level, require_game
from tictactoe_search._alpha_beta.root import LARGEST_SMALL_SIZE
from tictactoe_search._alpha_beta.search import AlphaBeta
from tictactoe_search._board.symmetry import Twins
from tictactoe_search._clock import TimePlan, plan_time
from tictactoe_search._engine.analysis import Analysis, Decision, Effort, decision, summarize
from tictactoe_search._engine.assessment import Assessment, assessment
from tictactoe_search._evaluation.patterns import Patterns
from tictactoe_search._exact.census import count_games
from tictactoe_search._exact.numbering import is_solved
from tictactoe_search._exact.solver import solve
from tictactoe_search._findings import Findings, OnDepth
from tictactoe_search._limits import Limits, StopFlag, StoppedError, ms_since
from tictactoe_search._tree.network import Network, judge_by
from tictactoe_search._tree.search import TreeSearch
from tictactoe_search._values import PROVEN

DEFAULT_LIMITS = Limits(max_time_ms=1000)
DEFAULT_LINES = 5
MAX_THREADS = 256
_LAST_RESORT = Limits(max_nodes=10_000)  # a few milliseconds

# What a search may take below full strength: nodes of alpha-beta, and visits of a tree.
_EFFORTS = {1: (100, 4), 2: (300, 8), 3: (1500, 16), 4: (12_000, 48)}


class Engine:
    """Plays and analyses one game, one search at a time.

    Up to 4x4 it solves. Beyond, it is an alpha-beta on a policy's `patterns`; or with only its
    `predict` as the `network`, a tree search; or with neither, an alpha-beta on line counts.
    A timed search builds on the earlier ones. So does every search, if it need not be repeatable.

    `threads` share each alpha-beta, but for one with a limit of nodes or depth. It may be changed
    between searches. An engine that `is_thorough` goes on past a proof, for a sooner end.
    """

    def __init__(
        self,
        config: GameConfig,
        network: Network | None = None,
        patterns: Patterns | None = None,
        *,
        is_repeatable: bool = True,
        is_thorough: bool = True,
        threads: int = 1,
    ) -> None:
        self.config, self.threads = config, threads
        self._network = judge_by(network) if network else None
        self._patterns, self._is_repeatable = patterns, is_repeatable
        self._is_thorough, self._lock = is_thorough, threading.Lock()

    @property
    def threads(self) -> int:
        return self._threads

    @threads.setter
    def threads(self, count: int) -> None:
        if not 1 <= count <= MAX_THREADS:
            raise InputError(f"threads must be from 1 to {MAX_THREADS}, not {count}.")
        self._threads = count

    def choose_move(
        self,
        position: Position,
        limits: Limits = DEFAULT_LIMITS,
        *,
        level: int = FULL_STRENGTH,
        seed: int | None = None,
        stop: StopFlag | None = None,
    ) -> int:
        """Pick a move. Below full strength, it searches little, if it searches at all."""
        return self.decide(position, limits, level=level, seed=seed, stop=stop).move

    def decide(
        self,
        position: Position,
        limits: Limits = DEFAULT_LIMITS,
        *,
        level: int = FULL_STRENGTH,
        seed: int | None = None,
        stop: StopFlag | None = None,
        on_progress: Callable[[Analysis], object] | None = None,
    ) -> Decision:
        """`choose_move`, with what the move took. `on_progress` gets each depth, and the last."""
        check_level(level)
        require_game(self.config, position.config)
        if level != FULL_STRENGTH:
            nodes = _EFFORTS[level][self._is_a_tree]
            limits = replace(limits, max_nodes=min(nodes, limits.max_nodes or nodes))
        searches: list[tuple[Findings, Effort]] = []

        def think() -> list[float]:
            started, twins = time.monotonic(), Twins(position)
            analysis = partial(self._analysis, position, twins, 1, seed, started)
            report: OnDepth = (lambda found: on_progress(analysis(found))) if on_progress else None
            with self._lock:
                found = self._search(position, twins, limits, stop, None, report, self._is_thorough)
                if report:
                    report(found)
            effort = Effort(found.depth, found.nodes, ms_since(started), found.is_cut_short)
            searches.append((found, effort))
            return self._preferences(position, found)

        move = game.pick_move_lazily(position, think, level, seed)
        if level != FULL_STRENGTH:
            return Decision(move, searches[0][1] if searches else None)
        ((found, effort),) = searches
        return decision(position, found, move, effort)

    def analyze(
        self,
        position: Position,
        limits: Limits = DEFAULT_LIMITS,
        *,
        lines: int = DEFAULT_LINES,
        only_moves: Iterable[int] = (),
        seed: int | None = None,
        stop: StopFlag | None = None,
        on_progress: Callable[[Analysis], object] | None = None,
    ) -> Analysis:
        """Rank the moves of an unfinished position, and give the best `lines` a line each.

        With `only_moves`, just those are searched, and each gets a line.
        `on_progress` gets the analysis as it deepens. When stopped, it returns what is known.
        """
        if lines < 1:
            raise InputError(f"lines must be 1 or more, not {lines}.")
        require_game(self.config, position.config)
        position.require_in_progress()
        twins, lines = Twins(position), min(lines, self.config.cell_count)
        if only := list(dict.fromkeys(only_moves)):
            for move in only:
                position.play(move)
            twins.narrow_to(only)
            lines = int(twins.is_candidate.sum())
        analysis = partial(self._analysis, position, twins, lines, seed, time.monotonic())
        report: OnDepth = (lambda found: on_progress(analysis(found))) if on_progress else None
        with self._lock:
            found = self._search(position, twins, limits, stop, lines, report, self._is_thorough)
            return analysis(found)

    def assess(self, position: Position, limits: Limits) -> Assessment:
        """What self-play learns from an unfinished position, without the cost of an analysis."""
        require_game(self.config, position.config)
        position.require_in_progress()
        with self._lock:
            found = self._search(position, Twins(position), limits, None, None, None, False)
            return assessment(found)

    @property
    def _is_a_tree(self) -> bool:
        return bool(self._network and not self._patterns)

    @cached_property
    def _alpha_beta(self) -> AlphaBeta:
        return AlphaBeta(self.config, self._patterns, self._is_repeatable)

    def _search(
        self,
        position: Position,
        twins: Twins,
        limits: Limits,
        stop: StopFlag | None,
        lines: int | None,
        report: OnDepth,
        is_thorough: bool,
    ) -> Findings:
        size, stop = self.config.board_size, stop or StopFlag()
        if limits.time_left_ms is not None:
            plan = plan_time(position, limits.time_left_ms, limits.increment_ms or 0)
            limits, report = limits.by(plan), _keeping_to(plan, stop, report)
        if is_solved(self.config):
            try:
                found = solve(position, stop, limits.deadline_ms if size > 3 else None)
                return _among_candidates(found, twins) if twins.is_narrowed else found
            except StoppedError:
                found = self._alpha_beta.search(twins, _LAST_RESORT, stop, lines, None)
                return replace(found, is_cut_short=True)

        self._alpha_beta.threads, self._alpha_beta.is_thorough = self.threads, is_thorough
        has_no_choice = lines in (None, 1) and not (position.mark_count or twins.is_narrowed)
        if size > LARGEST_SMALL_SIZE and has_no_choice:
            twins.keep_only(size // 2 * (size + 1))  # no search can tell the centre from its ring
        if self._network and self._is_a_tree:
            tree = TreeSearch(
                self._alpha_beta, self._network, twins, position.last_moves, limits, stop
            )
            return tree.run(lines, report)
        return self._alpha_beta.search(twins, limits, stop, lines, report)

    def _analysis(
        self,
        position: Position,
        twins: Twins,
        lines: int,
        seed: int | None,
        started: float,
        found: Findings,
    ) -> Analysis:
        first = game.pick_move(position, self._preferences(position, found), seed=seed)
        return summarize(position, found, twins, first, lines, ms_since(started))

    def _preferences(self, position: Position, found: Findings) -> list[float]:
        """Among the best moves, a block comes first: the opponent may miss its other win.

        On a solved board, a network then chooses.
        """
        preferences = [0.0] * self.config.cell_count
        if self._network and is_solved(self.config):
            is_first = position.player == position.first_player
            logits, _ = self._network(np.array(position.movers_view), position.last_moves, is_first)
            preferences = game.softmax(logits[0].tolist())
        best_moves = found.best_moves
        blocks = position.winning_moves(-position.player) if len(best_moves) > 1 else ()
        for move in best_moves:
            preferences[move] += 2 + 2 * (move in blocks)
        if found.is_selective and found.values[found.ranked[0]] < -PROVEN:
            preferences[found.ranked[0]] += 1  # of those that lose alike, it looks the best
        return preferences


def _keeping_to(plan: TimePlan, stop: StopFlag, report: OnDepth) -> OnDepth:
    """After each depth, end the search if another is not worth its time."""
    started, best_moves = time.monotonic(), list[int]()

    def on_depth(found: Findings) -> None:
        best_moves.append(found.ranked[0])
        if plan.is_over(ms_since(started), has_changed_its_mind=len(set(best_moves[-3:])) > 1):
            stop._end_time()
        if report:
            report(found)

    return on_depth


def _among_candidates(found: Findings, twins: Twins) -> Findings:
    asked = [move for move in found.ranked if twins.is_candidate[twins.candidate_of[move]]]
    return replace(found, ranked=list(dict.fromkeys([*asked, *found.ranked])), searched=len(asked))


def analyze(
    position: Position,
    limits: Limits = DEFAULT_LIMITS,
    stop: StopFlag | None = None,
    *,
    lines: int = DEFAULT_LINES,
    network: Network | None = None,
    patterns: Patterns | None = None,
) -> Analysis:
    """`Engine.analyze`, by a new engine."""
    engine = Engine(position.config, network, patterns)
    return engine.analyze(position, limits, lines=lines, stop=stop)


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
    """`Engine.choose_move`, by a new engine."""
    engine = Engine(position.config, network, patterns)
    return engine.choose_move(position, limits, level=level, seed=seed, stop=stop)


def warm_up() -> None:
    """Compile, or load from the cache, all that analysis, play and the census use."""
    small = Position.empty(GameConfig(3))
    analyze(small)
    count_games(small)
    engine = Engine(GameConfig(5, 4), network=lambda boards: (boards, None))
    for _ in range(2):  # the second clears the table of the first
        engine.analyze(Position.empty(engine.config), Limits(max_nodes=2))

"""The methods that search. They import the engine, and with it numba."""

from collections.abc import Callable
from functools import partial
from typing import Any

import tictactoe_search as search
from tictactoe_api.v1 import move_service_pb2 as pb
from tictactoe_game import EMPTY, GameConfig, InputError, Position
from tictactoe_game.atn import check_atn_size
from tictactoe_game.checks import require_game
from tictactoe_server._methods.answers import (
    analysis_response,
    census_response,
    decision_response,
    swap2_response,
)
from tictactoe_server._methods.engines import Engines, choose_guide
from tictactoe_server._methods.limits import Budget, SearchLimits
from tictactoe_server._methods.messages import (
    credited,
    read_engine,
    read_position,
    write_state,
)
from tictactoe_server._methods.reviews import (
    ReviewProgress,
    read_moves,
    read_text,
    review_response,
)
from tictactoe_server._methods.table import Deadline, Plan, Stream
from tictactoe_server._models.split import Split
from tictactoe_server._models.store import ModelStore
from tictactoe_server._work.jobs import Search, SearchContext, SearchKind

_DEFAULT_LINES = 5
_GOMOKU = GameConfig(15)


class Searches:
    def __init__(self, store: ModelStore, limits: SearchLimits) -> None:
        self._store, self._limits = store, limits
        self._engines = Engines()

    def choose_move(
        self,
        request: pb.ChooseMoveRequest,
        position: Position,
        named: Split | None,
        level: int,
        deadline: Deadline,
    ) -> Plan[pb.ChooseMoveResponse]:
        seed = request.seed if request.HasField("seed") else None
        guide = choose_guide(self._store.catalog, request.engine, named, position, seed)
        budget = self._budget(SearchKind.MOVE, position, request.limits, deadline)

        def decide(stop: search.StopFlag, context: SearchContext) -> search.Decision:
            engine = self._engines.get(position.config, guide)
            limits = _limits_of(budget, context)
            decision = engine.decide(position, limits, level=level, seed=seed, stop=stop)
            budget.check_outcome(bool(decision.effort and decision.effort.is_cut_short), context)
            return decision

        return credited(decision_response(position, (yield _job(budget, decide))), guide)

    def choose_swap2(
        self, request: pb.ChooseSwap2Request, deadline: Deadline
    ) -> Plan[pb.ChooseSwap2Response]:
        catalog = self._store.catalog
        seed = request.seed if request.HasField("seed") else None
        if not request.position.cells:
            config = catalog.named(request.model).config if request.model else _GOMOKU
            request.position.cells.extend([EMPTY] * config.cell_count)
        position, named = read_position(request.position, request.model, catalog)
        search.check_swap2(position)
        self._limits.check(request.limits)
        guide = choose_guide(catalog, pb.ENGINE_UNSPECIFIED, named, position, seed)
        budget = self._budget(SearchKind.MOVE, position, request.limits, deadline)

        def choose(stop: search.StopFlag, context: SearchContext) -> search.Swap2:
            engine, limits = self._engines.get(position.config, guide), _limits_of(budget, context)
            step = search.choose_swap2(engine, position, limits, seed=seed, stop=stop)
            budget.check_outcome(step.effort.is_cut_short, context)
            return step

        return credited(swap2_response(position, (yield _job(budget, choose))), guide)

    def for_games_after_each_move(self, position: Position) -> Search:
        search.check_countable(position.config)
        return self._count(
            lambda stop: [
                after.games for after in search.count_games_by_move(position, stop).values()
            ]
        )

    def analyze(
        self, request: pb.AnalyzeRequest, deadline: Deadline, stream: Stream | None = None
    ) -> Plan[pb.AnalyzeResponse]:
        catalog = self._store.catalog
        seed = request.seed if request.HasField("seed") else None
        position, named = read_position(request.position, request.model, catalog)
        self._check(request)
        lines = request.lines if request.HasField("lines") else _DEFAULT_LINES
        if lines < 1:
            raise InputError(f"lines must be 1 or more, not {lines}.")
        if position.is_over:
            response = pb.AnalyzeResponse(x_expected_score=(1 + position.winner) / 2)
            write_state(response.state, position)
            return response
        only_moves = list(dict.fromkeys(request.only_moves))
        for move in only_moves:
            position.play(move)  # an illegal one is refused before any wait
        guide = choose_guide(catalog, request.engine, named, position, seed)

        def report(analysis: search.Analysis) -> None:
            assert stream
            stream.report(credited(analysis_response(position, analysis, request), guide))

        budget = self._budget(SearchKind.ANALYSIS, position, request.limits, deadline, bool(stream))

        def analyze(stop: search.StopFlag, context: SearchContext) -> search.Analysis:
            engine = self._engines.get(position.config, guide, self._limits.analysis_threads)
            analysis = engine.analyze(
                position,
                _limits_of(budget, context),
                lines=lines,
                only_moves=only_moves,
                seed=seed,
                stop=stop,
                on_progress=report if stream else None,
            )
            budget.check_outcome(analysis.effort.is_cut_short, context)
            return analysis

        return credited(analysis_response(position, (yield _job(budget, analyze)), request), guide)

    def stream_analysis(
        self, request: pb.AnalyzeRequest, stream: Stream
    ) -> Plan[pb.AnalyzeResponse]:
        return self.analyze(request, stream, stream)

    def count_games(
        self, request: pb.CountGamesRequest, _deadline: Deadline
    ) -> Plan[pb.CountGamesResponse]:
        position, _ = read_position(request.position, request.model, self._store.catalog)
        search.check_countable(position.config)
        census = yield self._count(lambda stop: search.count_games(position, stop))
        return census_response(census)

    def review_game(
        self, request: pb.ReviewGameRequest, deadline: Deadline, stream: Stream | None = None
    ) -> Plan[pb.ReviewGameResponse]:
        catalog = self._store.catalog
        check_atn_size(request.atn)
        self._check(request)
        if request.limits.HasField("time_left_ms"):
            raise InputError("A review has no clock; give limits.max_time_ms for each move.")
        named = catalog.named(request.model) if request.model else None
        game = named.config if named else None
        listed = read_moves(request, game)
        budget = Budget(self._limits, SearchKind.REVIEW, request.limits, deadline, bool(stream))

        def review(stop: search.StopFlag, context: SearchContext) -> pb.ReviewGameResponse:
            def give_way() -> int:
                context.check_cancelled()
                return budget.ms_left(context)

            record = listed or read_text(request, game, context.check_cancelled)
            start = record.start
            if game:
                require_game(game, start.config)
            guide = choose_guide(catalog, request.engine, named, start)
            report = ReviewProgress(stream, record, guide).report if stream else None
            self._engines.release()  # a review makes its own
            hooks: dict[str, Any] = {"on_progress": report, "before_search": give_way}
            limits = _limits_of(budget, context)
            review = search.review_game(record, limits, stop, **hooks, **search.guidance_of(guide))
            budget.check_outcome(review.effort.is_cut_short, context)
            return credited(review_response(review, context.check_cancelled), guide)

        response: pb.ReviewGameResponse = yield _job(budget, review)
        return response

    def stream_review(
        self, request: pb.ReviewGameRequest, stream: Stream
    ) -> Plan[pb.ReviewGameResponse]:
        return self.review_game(request, stream, stream)

    def _budget(
        self,
        kind: SearchKind,
        position: Position,
        asked: pb.Limits,
        deadline: Deadline,
        is_live: bool = False,
    ) -> Budget:
        most_ms = None
        if asked.HasField("time_left_ms"):
            most_ms = search.plan_time(position, asked.time_left_ms, asked.increment_ms).most_ms
        return Budget(self._limits, kind, asked, deadline, is_live, most_ms)

    def _check(self, request: pb.AnalyzeRequest | pb.ReviewGameRequest) -> None:
        if request.engine and read_engine(request.engine) == pb.ENGINE_POLICY:
            raise InputError(
                "engine must be SEARCH or GUIDED here; for a model alone, ask MoveScores."
            )
        self._limits.check(request.limits)

    def _count(self, run: Callable[[search.StopFlag], Any]) -> Search:
        """Half a count is no answer, so it cannot be hurried."""
        stop = search.StopFlag()

        def count(_context: SearchContext) -> Any:
            self._engines.release()
            return run(stop)

        return Search(SearchKind.REVIEW, None, count, stop.set, hurry=lambda: None)


def _job(budget: Budget, run: Callable[[search.StopFlag, SearchContext], Any]) -> Search:
    stop = search.StopFlag()
    return Search(
        budget.kind, budget.seconds, partial(run, stop), stop.set, stop.hurry, budget.due_in
    )


def _limits_of(budget: Budget, context: SearchContext) -> search.Limits:
    return search.Limits(
        max_depth=budget.asked.max_depth or None,
        max_nodes=budget.asked.max_nodes or None,
        max_time_ms=budget.max_time_ms,
        deadline_ms=budget.start(context),
        max_table_bytes=budget.table_bytes,
        time_left_ms=budget.time_left_ms,
        increment_ms=budget.asked.increment_ms or None,
    )

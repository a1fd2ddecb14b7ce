"""The methods that search. They import the engine, and with it numba."""

from collections.abc import Callable
from functools import partial
from typing import Any

import tictactoe_search as search
from tictactoe_api.v1 import move_service_pb2 as pb
from tictactoe_game import InputError, Position
from tictactoe_game.atn import check_atn_size
from tictactoe_game.checks import require_game
from tictactoe_runtime import OnnxPolicy
from tictactoe_server._methods.engines import Engines, guidance_of
from tictactoe_server._methods.limits import Budget, SearchLimits
from tictactoe_server._methods.messages import (
    choose_guide,
    credited,
    read_engine,
    read_position,
    write_effort,
    write_state,
)
from tictactoe_server._methods.reviews import (
    OUTCOMES,
    ReviewProgress,
    read_moves,
    read_text,
    review_response,
)
from tictactoe_server._methods.table import Deadline, Plan, Stream
from tictactoe_server._models.store import ModelStore
from tictactoe_server._work.jobs import Search, SearchContext, SearchKind

_DEFAULT_LINES = 5


class Searches:
    def __init__(self, store: ModelStore, limits: SearchLimits) -> None:
        self._store, self._limits = store, limits
        self._engines = Engines()

    def for_move(
        self,
        position: Position,
        guide: OnnxPolicy | None,
        asked: pb.Limits,
        level: int,
        seed: int | None,
        deadline: Deadline,
    ) -> Search:
        budget = Budget(self._limits, SearchKind.MOVE, asked, deadline)

        def decide(stop: search.StopFlag, context: SearchContext) -> Any:
            engine = self._engines.get(position.config, guide)
            limits = _limits_of(budget, context)
            decision = engine.decide(position, limits, level=level, seed=seed, stop=stop)
            budget.check_outcome(bool(decision.effort and decision.effort.is_cut_short), context)
            return decision.move, decision.effort

        return _job(budget, decide)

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
        guide = choose_guide(catalog, request.engine, named, position, seed)

        def report(analysis: search.Analysis) -> None:
            assert stream
            stream.report(credited(_analysis_response(position, analysis), guide))

        budget = Budget(self._limits, SearchKind.ANALYSIS, request.limits, deadline, bool(stream))

        def analyze(stop: search.StopFlag, context: SearchContext) -> search.Analysis:
            engine = self._engines.get(position.config, guide, self._limits.analysis_threads)
            analysis = engine.analyze(
                position,
                _limits_of(budget, context),
                lines=lines,
                seed=seed,
                stop=stop,
                on_progress=report if stream else None,
            )
            budget.check_outcome(analysis.effort.is_cut_short, context)
            return analysis

        return credited(_analysis_response(position, (yield _job(budget, analyze))), guide)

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
        return _census_response(census)

    def review_game(
        self, request: pb.ReviewGameRequest, deadline: Deadline, stream: Stream | None = None
    ) -> Plan[pb.ReviewGameResponse]:
        catalog = self._store.catalog
        check_atn_size(request.atn)
        self._check(request)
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
            review = search.review_game(record, limits, stop, **hooks, **guidance_of(guide))
            budget.check_outcome(review.effort.is_cut_short, context)
            return credited(review_response(review, context.check_cancelled), guide)

        response: pb.ReviewGameResponse = yield _job(budget, review)
        return response

    def stream_review(
        self, request: pb.ReviewGameRequest, stream: Stream
    ) -> Plan[pb.ReviewGameResponse]:
        return self.review_game(request, stream, stream)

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
    return Search(budget.kind, budget.seconds, partial(run, stop), stop.set, stop.hurry)


def _limits_of(budget: Budget, context: SearchContext) -> search.Limits:
    return search.Limits(
        max_depth=budget.asked.max_depth or None,
        max_nodes=budget.asked.max_nodes or None,
        max_time_ms=budget.max_time_ms,
        deadline_ms=budget.start(context),
        max_table_bytes=budget.table_bytes,
    )


def _analysis_response(position: Position, analysis: search.Analysis) -> pb.AnalyzeResponse:
    response = pb.AnalyzeResponse(
        outcome=OUTCOMES[analysis.outcome],
        principal_variation=analysis.principal_variation,
        depth=analysis.effort.depth,
        nodes=analysis.effort.nodes,
        x_expected_score=analysis.x_expected_score,
    )
    for move in analysis.moves:
        response.moves.add(
            move=move.move,
            outcome=OUTCOMES[move.outcome],
            plies=move.plies,
            score=move.score,
            principal_variation=move.principal_variation,
            is_searched=move.is_searched,
        )
    write_state(response.state, position)
    write_effort(response.effort, analysis.effort)
    return response


def _census_response(census: search.Census) -> pb.CountGamesResponse:
    return pb.CountGamesResponse(
        total=_game_counts(census.total),
        by_move=[_game_counts(counts, move) for move, counts in census.by_move.items()],
        games_by_length=census.games_by_length,
        games_up_to_symmetry=census.games_up_to_symmetry,
        positions=census.positions,
        positions_up_to_symmetry=census.positions_up_to_symmetry,
    )


def _game_counts(counts: search.GameCounts, move: int | None = None) -> pb.GameCounts:
    return pb.GameCounts(
        move=move,
        games=counts.games,
        x_wins=counts.x_wins,
        o_wins=counts.o_wins,
        draws=counts.draws,
    )

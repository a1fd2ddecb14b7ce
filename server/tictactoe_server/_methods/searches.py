"""The methods that search. Only this module imports the engine, and with it numba."""

from collections.abc import Callable
from functools import partial
from typing import Any

import tictactoe_search as search
from tictactoe_api.v1 import move_service_pb2 as pb
from tictactoe_game import InputError, Position
from tictactoe_game.atn import check_atn_size, read_atn
from tictactoe_game.checks import Checkpoint, require_game
from tictactoe_runtime import OnnxPolicy
from tictactoe_server._methods.limits import SearchLimits
from tictactoe_server._methods.messages import credited, read_engine, read_position, write_state
from tictactoe_server._methods.reviews import OUTCOMES, read_moves, review_response
from tictactoe_server._methods.table import Deadline, Plan
from tictactoe_server._models.store import ModelStore
from tictactoe_server._work.jobs import Search

# A review analyses many positions, so by default each gets this fraction of a search's time.
_REVIEW_DIVISOR = 5


class Searches:
    def __init__(self, store: ModelStore, limits: SearchLimits) -> None:
        self._store, self._limits = store, limits

    def for_move(
        self,
        position: Position,
        guide: OnnxPolicy | None,
        asked: pb.Limits,
        level: int,
        seed: int | None,
        deadline: Deadline,
    ) -> Search:
        choose = partial(search.choose_move, level=level, seed=seed)
        if guide:
            choose = partial(choose, network=guide.predict, patterns=guide.patterns)
        return _job(lambda stop, _: choose(position, self._allow(asked, deadline), stop=stop))

    def for_games_after_each_move(self, position: Position) -> Search:
        search.check_countable(position.config)
        return _count(
            lambda stop: [
                after.games for after in search.count_games_by_move(position, stop).values()
            ]
        )

    def analyze(self, request: pb.AnalyzeRequest, deadline: Deadline) -> Plan[pb.AnalyzeResponse]:
        catalog = self._store.catalog
        position, named = read_position(request.position, request.model, catalog)
        is_guided = _is_guided(request.engine)
        self._limits.check(request.limits)
        response = pb.AnalyzeResponse(x_expected_score=(1 + position.winner) / 2)
        write_state(response.state, position)
        if position.is_over:
            return response
        guide = (named or catalog.guide_for(position.config)) if is_guided else None
        analysis = yield _job(
            lambda stop, _: search.analyze(
                position, self._allow(request.limits, deadline), stop, network=_network(guide)
            )
        )
        _write_analysis(response, analysis)
        return credited(response, guide)

    def count_games(
        self, request: pb.CountGamesRequest, _deadline: Deadline
    ) -> Plan[pb.CountGamesResponse]:
        position, _ = read_position(request.position, request.model, self._store.catalog)
        search.check_countable(position.config)
        return _census_response((yield _count(lambda stop: search.count_games(position, stop))))

    def review_game(
        self, request: pb.ReviewGameRequest, deadline: Deadline
    ) -> Plan[pb.ReviewGameResponse]:
        catalog = self._store.catalog
        check_atn_size(request.atn)
        is_guided = _is_guided(request.engine)
        self._limits.check(request.limits)
        named = catalog.named(request.model) if request.model else None
        listed = read_moves(request, named)

        def review(stop: search.StopFlag, checkpoint: Checkpoint) -> pb.ReviewGameResponse:
            record = listed or read_atn(request.atn, checkpoint=checkpoint)
            config = record.positions()[0].config
            if named:
                require_game(named.config, config)
            guide = (named or catalog.guide_for(config)) if is_guided else None
            limits = self._allow(request.limits, deadline, _REVIEW_DIVISOR)
            review = search.review_game(record, limits, stop, network=_network(guide))
            return credited(review_response(review, checkpoint), guide)

        response: pb.ReviewGameResponse = yield _job(review)
        return response

    def _allow(self, asked: pb.Limits, deadline: Deadline, divisor: int = 1) -> search.Limits:
        """A depth or node limit lifts the default time, which would make it unrepeatable."""
        default_ms = None if asked.ListFields() else max(1, self._limits.default_ms // divisor)
        return search.Limits(
            max_depth=asked.max_depth or None,
            max_nodes=asked.max_nodes or None,
            max_time_ms=asked.max_time_ms or default_ms,
            deadline_ms=self._limits.deadline_ms(deadline),
        )


def _is_guided(value: "pb.Engine.ValueType") -> bool:
    if value == pb.ENGINE_POLICY:
        raise InputError("engine must be SEARCH or GUIDED here; for a model alone, ask MoveScores.")
    return read_engine(value) == pb.ENGINE_GUIDED


def _network(guide: OnnxPolicy | None) -> search.Network | None:
    return guide.predict if guide else None


def _job(run: Callable[[search.StopFlag, Checkpoint], Any]) -> Search:
    stop = search.StopFlag()
    return Search(lambda checkpoint: run(stop, checkpoint), stop.set, stop.hurry)


def _count(run: Callable[[search.StopFlag], Any]) -> Search:
    """Half a count is no answer, so it cannot be hurried."""
    stop = search.StopFlag()
    return Search(lambda _: run(stop), stop.set, hurry=lambda: None)


def _write_analysis(response: pb.AnalyzeResponse, analysis: search.Analysis) -> None:
    response.outcome = OUTCOMES[analysis.outcome]
    for move in analysis.moves:
        outcome = OUTCOMES[move.outcome]
        response.moves.add(move=move.move, outcome=outcome, plies=move.plies, score=move.score)
    response.principal_variation.extend(analysis.principal_variation)
    response.depth, response.nodes = analysis.depth, analysis.nodes
    response.x_expected_score = analysis.x_expected_score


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

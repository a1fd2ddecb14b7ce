"""The methods that search. Only this module imports the engine, and with it numba."""

from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from typing import TypeVar

import tictactoe_search as search
from tictactoe_api.v1 import move_service_pb2 as pb
from tictactoe_game import Position
from tictactoe_game.atn import check_atn_size, read_atn, write_atn
from tictactoe_server._budget import Budget
from tictactoe_server._call import Call
from tictactoe_server._errors import caller_gone
from tictactoe_server._lane import Lane
from tictactoe_server._messages import PLAYERS, read_position, write_state
from tictactoe_server._model_store import ModelStore

_Result = TypeVar("_Result")

_OUTCOMES = {outcome: pb.Outcome.Value(f"OUTCOME_{outcome.name}") for outcome in search.Outcome}

# A review analyses many positions, so by default each gets this fraction of a search's time.
_REVIEW_DIVISOR = 5


class Searches:
    warm_up = staticmethod(search.warm_up)

    def __init__(self, store: ModelStore, budget: Budget, lane: Lane) -> None:
        self._store, self._budget, self._lane = store, budget, lane

    def choose_move(
        self,
        position: Position,
        limits: pb.Limits,
        level: int,
        seed: int | None,
        call: Call,
        respond: Callable[[int], _Result],
    ) -> Future[_Result]:
        def work(stop: search.StopFlag) -> _Result:
            budget = self._limits(limits, call)
            return respond(search.choose_move(position, budget, level=level, seed=seed, stop=stop))

        return self._submit(call, work)

    def games_after_each_move(
        self, position: Position, call: Call, respond: Callable[[list[int]], _Result]
    ) -> Future[_Result]:
        def work(stop: search.StopFlag) -> _Result:
            by_move = search.count_games_by_move(position, stop)
            return respond([counts.games for counts in by_move.values()])

        search.check_countable(position.config)
        return self._submit(call, work)

    def analyze(
        self, request: pb.AnalyzeRequest, call: Call
    ) -> pb.AnalyzeResponse | Future[pb.AnalyzeResponse]:
        position, _ = read_position(request.position, request.model, self._store.catalog)
        self._budget.check(request.limits)
        response = pb.AnalyzeResponse()
        write_state(response.state, position)

        def work(stop: search.StopFlag) -> pb.AnalyzeResponse:
            _write_analysis(
                response, search.analyze(position, self._limits(request.limits, call), stop)
            )
            return response

        return response if position.is_over else self._submit(call, work)

    def count_games(
        self, request: pb.CountGamesRequest, call: Call
    ) -> Future[pb.CountGamesResponse]:
        position, _ = read_position(request.position, request.model, self._store.catalog)
        search.check_countable(position.config)
        return self._submit(call, lambda stop: _census_response(search.count_games(position, stop)))

    def review_game(
        self, request: pb.ReviewGameRequest, call: Call
    ) -> Future[pb.ReviewGameResponse]:
        check_atn_size(request.atn)
        self._budget.check(request.limits)

        def work(stop: search.StopFlag) -> pb.ReviewGameResponse:
            record = read_atn(request.atn)
            limits = self._limits(request.limits, call, _REVIEW_DIVISOR)
            return _review_response(search.review_game(record, limits, stop))

        return self._submit(call, work)

    def _submit(self, call: Call, work: Callable[[search.StopFlag], _Result]) -> Future[_Result]:
        stop = search.StopFlag()
        call.on_end(stop.set)

        def work_unless_stopped() -> _Result:
            with suppress(search.StoppedError):
                result = work(stop)
                if not stop.is_set():
                    return result
            raise caller_gone()

        return self._lane.submit(call, work_unless_stopped)

    def _limits(self, asked: pb.Limits, call: Call, divisor: int = 1) -> search.Limits:
        """A depth or node limit lifts the default time, which would make it unrepeatable."""
        default_ms = None if asked.ListFields() else max(1, self._budget.default_ms // divisor)
        return search.Limits(
            max_depth=asked.max_depth or None,
            max_nodes=asked.max_nodes or None,
            max_time_ms=asked.max_time_ms or default_ms,
            deadline_ms=self._budget.deadline_ms(call),
        )


def _write_analysis(response: pb.AnalyzeResponse, analysis: search.Analysis) -> None:
    response.outcome = _OUTCOMES[analysis.outcome]
    for move in analysis.moves:
        outcome = _OUTCOMES[move.outcome]
        response.moves.add(move=move.move, outcome=outcome, plies=move.plies, score=move.score)
    response.principal_variation.extend(analysis.principal_variation)
    response.depth, response.nodes = analysis.depth, analysis.nodes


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


def _review_response(review: search.Review) -> pb.ReviewGameResponse:
    record = review.annotated
    response = pb.ReviewGameResponse(
        headers=[pb.Header(key=key, value=value) for key, value in record.headers],
        result=record.result,
        annotated_atn=write_atn(record),
    )
    *positions, end = record.positions()
    for position, played, verdict in zip(positions, record.moves, review.verdicts, strict=True):
        response.moves.add(
            move=played.move,
            player=PLAYERS[position.player],
            suffix=played.suffix,
            comment=played.comment,
            outcome=_OUTCOMES[verdict.outcome],
            is_blunder=verdict.is_blunder,
            best_moves=verdict.best_moves,
        )
    write_state(response.state, end)
    return response

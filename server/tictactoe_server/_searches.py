"""The methods that search. Only this module imports the engine, and with it numba."""

from collections.abc import Callable
from typing import TypeVar

import tictactoe_search as search
from tictactoe_api.v1 import move_service_pb2 as pb
from tictactoe_game import Position
from tictactoe_game.atn import read_atn, write_atn
from tictactoe_game.atn._reader import check_size
from tictactoe_search._census import check_countable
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
        self, position: Position, limits: pb.Limits, level: int, seed: int | None, call: Call
    ) -> int:
        return self._run(
            call,
            lambda stop: search.choose_move(
                position, self._limits(limits, call), level=level, seed=seed, stop=stop
            ),
        )

    def games_after_each_move(self, position: Position, call: Call) -> list[int]:
        check_countable(position.config)
        by_move = self._run(call, lambda stop: search.count_games_by_move(position, stop))
        return [counts.games for counts in by_move.values()]

    def analyze(self, request: pb.AnalyzeRequest, call: Call) -> pb.AnalyzeResponse:
        position, _ = read_position(request.position, request.model, self._store.catalog)
        self._budget.check(request.limits)
        response = pb.AnalyzeResponse()
        write_state(response.state, position)
        if position.is_over:
            return response

        analysis = self._run(
            call, lambda stop: search.analyze(position, self._limits(request.limits, call), stop)
        )
        response.outcome = _OUTCOMES[analysis.outcome]
        for move in analysis.moves:
            outcome = _OUTCOMES[move.outcome]
            response.moves.add(move=move.move, outcome=outcome, plies=move.plies, score=move.score)
        response.principal_variation.extend(analysis.principal_variation)
        response.depth, response.nodes = analysis.depth, analysis.nodes
        return response

    def count_games(self, request: pb.CountGamesRequest, call: Call) -> pb.CountGamesResponse:
        position, _ = read_position(request.position, request.model, self._store.catalog)
        check_countable(position.config)
        census = self._run(call, lambda stop: search.count_games(position, stop))
        return pb.CountGamesResponse(
            total=_game_counts(census.total),
            by_move=[_game_counts(counts, move) for move, counts in census.by_move.items()],
            games_by_length=census.games_by_length,
            games_up_to_symmetry=census.games_up_to_symmetry,
            positions=census.positions,
            positions_up_to_symmetry=census.positions_up_to_symmetry,
        )

    def review_game(self, request: pb.ReviewGameRequest, call: Call) -> pb.ReviewGameResponse:
        check_size(request.atn)
        self._budget.check(request.limits)

        def work(stop: search.StopFlag) -> pb.ReviewGameResponse:
            record = read_atn(request.atn)
            limits = self._limits(request.limits, call, _REVIEW_DIVISOR)
            return _review_response(search.review_game(record, limits, stop))

        return self._run(call, work)

    def _run(self, call: Call, work: Callable[[search.StopFlag], _Result]) -> _Result:
        stop = search.StopFlag()
        if not call.add_callback(stop.set):
            raise caller_gone()
        try:
            result = self._lane.run(call, lambda: work(stop))
            stop.raise_if_set()
        except search.StoppedError:
            raise caller_gone() from None
        return result

    def _limits(self, asked: pb.Limits, call: Call, divisor: int = 1) -> search.Limits:
        """A depth or node limit lifts the default time, which would make it unrepeatable."""
        default_ms = None if asked.ListFields() else max(1, self._budget.default_ms // divisor)
        return search.Limits(
            max_depth=asked.max_depth or None,
            max_nodes=asked.max_nodes or None,
            max_time_ms=asked.max_time_ms or default_ms,
            deadline_ms=self._budget.deadline_ms(call),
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

"""The request of each method, from a caller's Python values. Both clients send these."""

from collections.abc import Iterable
from typing import Any, Generic, NamedTuple, TypeVar

from tictactoe_api.v1 import move_service_pb2 as pb
from tictactoe_client._boards import Board, Game, cells_named, position_of
from tictactoe_client._errors import refusing_bad_input
from tictactoe_client._fields import (
    Budget,
    Choice,
    enum_value,
    integer,
    limits_of,
    player_of,
    rule_of,
    text,
    whole_number,
)
from tictactoe_game import config_for

_Response = TypeVar("_Response")

HEALTH = "Check"

# The deadline of a call that is given none. A review may have many others ahead of it.
QUICK_SECONDS, SLOW_SECONDS, _REVIEW_SECONDS = 10.0, 60.0, 600.0

_STREAMS = {"Analyze": "StreamAnalysis", "ReviewGame": "StreamReview"}


class Call(NamedTuple, Generic[_Response]):
    method: str
    request: Any
    usual_seconds: float = QUICK_SECONDS

    @property
    def is_slow(self) -> bool:
        return self.usual_seconds > QUICK_SECONDS

    @property
    def is_stream(self) -> bool:
        return self.method in _STREAMS.values()

    def as_stream(self) -> "Call[_Response]":
        return self._replace(method=_STREAMS[self.method])


def _search(method: str, request: Any, seconds: float = SLOW_SECONDS) -> Call[Any]:
    """The usual deadline must not shorten a search that was asked to think for long."""
    return Call(method, request, max(seconds, 2 * request.limits.max_time_ms / 1000))


@refusing_bad_input
def choose_move(
    board: Board,
    game: Game,
    model: str | None,
    engine: Choice,
    limits: Budget,
    level: int | None,
    seed: int | None,
) -> Call[pb.ChooseMoveResponse]:
    request = pb.ChooseMoveRequest(
        position=position_of(board, **game),
        model=text("model", model),
        engine=enum_value("engine", pb.Engine, engine),
        limits=limits_of(limits),
        level=integer("level", level),
        seed=integer("seed", seed, 64),
    )
    has_limits = limits is not None and bool(request.limits.ListFields())
    is_search = request.engine != pb.ENGINE_POLICY if request.engine else has_limits
    return _search("ChooseMove", request) if is_search else Call("ChooseMove", request)


@refusing_bad_input
def choose_swap2(
    board: Board, game: Game, model: str | None, limits: Budget, seed: int | None
) -> Call[pb.ChooseSwap2Response]:
    request = pb.ChooseSwap2Request(
        position=position_of(board, **game),
        model=text("model", model),
        limits=limits_of(limits),
        seed=integer("seed", seed, 64),
    )
    return _search("ChooseSwap2", request)


@refusing_bad_input
def move_scores(board: Board, game: Game, model: str | None) -> Call[pb.MoveScoresResponse]:
    request = pb.MoveScoresRequest(position=position_of(board, **game), model=text("model", model))
    return Call("MoveScores", request)


@refusing_bad_input
def quantum_branch(
    board: Board,
    game: Game,
    model: str | None,
    weighting: Choice,
    temperature: float | None,
    seed: int | None,
) -> Call[pb.QuantumBranchResponse]:
    request = pb.QuantumBranchRequest(
        position=position_of(board, **game),
        model=text("model", model),
        weighting=enum_value("weighting", pb.Weighting, weighting),
        temperature=temperature,
        seed=integer("seed", seed, 64),
    )
    must_count = request.weighting == pb.WEIGHTING_GAMES
    return Call("QuantumBranch", request, SLOW_SECONDS if must_count else QUICK_SECONDS)


@refusing_bad_input
def play_move(
    board: Board, game: Game, model: str | None, move: int | str | None
) -> Call[pb.PlayMoveResponse]:
    position = position_of(board, **game)
    if isinstance(move, str):
        move = config_for(len(position.cells)).parse_square(move)
    request = pb.PlayMoveRequest(
        position=position, model=text("model", model), move=integer("move", move)
    )
    return Call("PlayMove", request)


@refusing_bad_input
def analyze(
    board: Board,
    game: Game,
    model: str | None,
    engine: Choice,
    limits: Budget,
    lines: int | None,
    only_moves: Iterable[int | str] | str,
    omit_unsearched: bool,
    seed: int | None,
) -> Call[pb.AnalyzeResponse]:
    position = position_of(board, **game)
    request = pb.AnalyzeRequest(
        position=position,
        model=text("model", model),
        engine=enum_value("engine", pb.Engine, engine),
        limits=limits_of(limits),
        lines=integer("lines", lines),
        only_moves=cells_named(only_moves, config_for(len(position.cells))),
        omit_unsearched=bool(omit_unsearched),
        seed=integer("seed", seed, 64),
    )
    return _search("Analyze", request)


@refusing_bad_input
def count_games(board: Board, game: Game, model: str | None) -> Call[pb.CountGamesResponse]:
    request = pb.CountGamesRequest(position=position_of(board, **game), model=text("model", model))
    return Call("CountGames", request, SLOW_SECONDS)


@refusing_bad_input
def review_game(
    atn: str | None,
    model: str | None,
    engine: Choice,
    limits: Budget,
    moves: Iterable[int],
    *,
    board_size: int | None = None,
    win_length: int | None = None,
    rule: Choice = None,
    first_player: Choice = None,
) -> Call[pb.ReviewGameResponse]:
    request = pb.ReviewGameRequest(
        atn=text("atn", atn),
        moves=[whole_number("A move", move) for move in moves],
        board_size=integer("board_size", board_size) or 0,
        win_length=integer("win_length", win_length),
        rule=rule_of(rule),
        first_player=player_of(first_player),
        model=text("model", model),
        engine=enum_value("engine", pb.Engine, engine),
        limits=limits_of(limits),
    )
    return _search("ReviewGame", request, _REVIEW_SECONDS)


def list_models() -> Call[pb.ListModelsResponse]:
    return Call("ListModels", pb.ListModelsRequest())


def check_health() -> Call[Any]:
    from grpc_health.v1 import health_pb2  # only this method pays for the import

    return Call(HEALTH, health_pb2.HealthCheckRequest())

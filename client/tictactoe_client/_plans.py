"""Each client method as a plan: a generator that yields calls, and is sent their responses.

`Client` and `AsyncClient` differ only in how they carry a call out.
"""

from collections.abc import Generator, Iterable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, TypeVar

from google.protobuf.message import Message

from tictactoe_api.v1 import move_service_pb2 as pb
from tictactoe_client._fields import (
    Board,
    Budget,
    Choice,
    Metadata,
    Moves,
    enum_value,
    integer,
    limits_of,
    player_of,
    position_of,
    rule_of,
    text,
    whole_number,
)

_Response = TypeVar("_Response")

HEALTH = "Check"

_STREAMS = {"Analyze": "StreamAnalysis", "ReviewGame": "StreamReview"}


class CallOptions(NamedTuple):
    timeout: float | None
    metadata: Metadata


@dataclass(slots=True)
class Rpc:
    """One call. With no timeout of its own it has the client's: a longer one if it `is_slow`."""

    method: str
    request: Message
    options: CallOptions
    is_slow: bool = False


Plan = Generator[Rpc, Any, _Response]


def as_stream(plan: Plan[Any]) -> Rpc:
    """The streaming twin of a plan's one call."""
    rpc = next(plan)
    return replace(rpc, method=_STREAMS[rpc.method])


def _one(request: Message, options: CallOptions, is_slow: bool = False) -> Plan[Any]:
    method = type(request).__name__.removesuffix("Request")
    return (yield Rpc(method, request, options, is_slow))


def choose_move(
    board: Board,
    *,
    model: str | None = None,
    win_length: int | None = None,
    rule: Choice = None,
    first_player: Choice = None,
    next_player: Choice = None,
    last_moves: Moves = None,
    engine: Choice = None,
    limits: Budget = None,
    level: int | None = None,
    seed: int | None = None,
    timeout: float | None = None,
    metadata: Metadata = None,
) -> Plan[pb.ChooseMoveResponse]:
    """Pick a move, with the `policy`, `search` or `guided` engine, at a `level` from 1 to 5.

    With no engine, `limits` ask for the strongest search. Without them, the model plays alone.
    """
    request = pb.ChooseMoveRequest(
        position=position_of(board, win_length, rule, first_player, next_player, last_moves),
        model=text("model", model),
        engine=enum_value("engine", pb.Engine, engine),
        limits=limits_of(limits),
        level=integer("level", level),
        seed=integer("seed", seed, 64),
    )
    has_limits = limits is not None and bool(request.limits.ListFields())
    is_slow = request.engine != pb.ENGINE_POLICY if request.engine else has_limits
    return _one(request, CallOptions(timeout, metadata), is_slow)


def move_scores(
    board: Board,
    *,
    model: str | None = None,
    win_length: int | None = None,
    rule: Choice = None,
    first_player: Choice = None,
    next_player: Choice = None,
    last_moves: Moves = None,
    timeout: float | None = None,
    metadata: Metadata = None,
) -> Plan[pb.MoveScoresResponse]:
    """Get a model's logit and probability for each cell."""
    position = position_of(board, win_length, rule, first_player, next_player, last_moves)
    return _one(
        pb.MoveScoresRequest(position=position, model=text("model", model)),
        CallOptions(timeout, metadata),
    )


def quantum_branch(
    board: Board,
    *,
    model: str | None = None,
    win_length: int | None = None,
    rule: Choice = None,
    first_player: Choice = None,
    next_player: Choice = None,
    last_moves: Moves = None,
    weighting: Choice = None,
    temperature: float | None = None,
    seed: int | None = None,
    timeout: float | None = None,
    metadata: Metadata = None,
) -> Plan[pb.QuantumBranchResponse]:
    """Draw a random legal move, weighted `uniform`, by `games` or by `policy`."""
    request = pb.QuantumBranchRequest(
        position=position_of(board, win_length, rule, first_player, next_player, last_moves),
        model=text("model", model),
        weighting=enum_value("weighting", pb.Weighting, weighting),
        temperature=temperature,
        seed=integer("seed", seed, 64),
    )
    return _one(request, CallOptions(timeout, metadata), request.weighting == pb.WEIGHTING_GAMES)


def play_move(
    board: Board,
    move: int | None = None,
    *,
    model: str | None = None,
    win_length: int | None = None,
    rule: Choice = None,
    first_player: Choice = None,
    next_player: Choice = None,
    last_moves: Moves = None,
    timeout: float | None = None,
    metadata: Metadata = None,
) -> Plan[pb.PlayMoveResponse]:
    """Get the state after `move`, or with no move the state of the board as it is."""
    request = pb.PlayMoveRequest(
        position=position_of(board, win_length, rule, first_player, next_player, last_moves),
        model=text("model", model),
        move=integer("move", move),
    )
    return _one(request, CallOptions(timeout, metadata))


def analyze(
    board: Board,
    *,
    model: str | None = None,
    win_length: int | None = None,
    rule: Choice = None,
    first_player: Choice = None,
    next_player: Choice = None,
    last_moves: Moves = None,
    engine: Choice = None,
    limits: Budget = None,
    lines: int | None = None,
    seed: int | None = None,
    timeout: float | None = None,
    metadata: Metadata = None,
) -> Plan[pb.AnalyzeResponse]:
    """Rank every legal move, and give the best `lines` a search and a line of play each.

    The `engine` is `search` or `guided`; by default, the stronger for the game.
    """
    request = pb.AnalyzeRequest(
        position=position_of(board, win_length, rule, first_player, next_player, last_moves),
        model=text("model", model),
        engine=enum_value("engine", pb.Engine, engine),
        limits=limits_of(limits),
        lines=integer("lines", lines),
        seed=integer("seed", seed, 64),
    )
    return _one(request, CallOptions(timeout, metadata), is_slow=True)


def count_games(
    board: Board,
    *,
    model: str | None = None,
    win_length: int | None = None,
    rule: Choice = None,
    first_player: Choice = None,
    next_player: Choice = None,
    last_moves: Moves = None,
    timeout: float | None = None,
    metadata: Metadata = None,
) -> Plan[pb.CountGamesResponse]:
    """Count every game that can follow a position, on a board up to 4x4."""
    position = position_of(board, win_length, rule, first_player, next_player, last_moves)
    request = pb.CountGamesRequest(position=position, model=text("model", model))
    return _one(request, CallOptions(timeout, metadata), is_slow=True)


def review_game(
    atn: str | None = None,
    *,
    moves: Iterable[int] = (),
    board_size: int | None = None,
    win_length: int | None = None,
    rule: Choice = None,
    first_player: Choice = None,
    model: str | None = None,
    engine: Choice = None,
    limits: Budget = None,
    timeout: float | None = None,
    metadata: Metadata = None,
) -> Plan[pb.ReviewGameResponse]:
    """Judge each move of a game, given as text in any format, or as `moves` and `board_size`."""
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
    return _one(request, CallOptions(timeout, metadata), is_slow=True)


def list_models(
    *, timeout: float | None = None, metadata: Metadata = None
) -> Plan[pb.ListModelsResponse]:
    """List the served models."""
    return _one(pb.ListModelsRequest(), CallOptions(timeout, metadata))


def is_ready(*, timeout: float | None = None, metadata: Metadata = None) -> Plan[bool]:
    """Ask a server whether it wants calls. If none answers, raise `UnavailableError`."""
    from grpc_health.v1 import health_pb2  # only this method pays for the import

    response = yield Rpc(HEALTH, health_pb2.HealthCheckRequest(), CallOptions(timeout, metadata))
    return bool(response.status == health_pb2.HealthCheckResponse.SERVING)

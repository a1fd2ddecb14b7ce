"""The methods about one position. Handlers know neither gRPC nor HTTP."""

from collections.abc import Sequence
from concurrent.futures import Future
from functools import partial
from typing import TYPE_CHECKING

from tictactoe_api.v1 import move_service_pb2 as pb
from tictactoe_game import FULL_STRENGTH, Position, pick_move, random_source, rank_moves, softmax
from tictactoe_game.checks import check_level, check_temperature
from tictactoe_server._budget import Budget
from tictactoe_server._call import Call
from tictactoe_server._errors import RefusalError
from tictactoe_server._messages import PLAYERS, read_enum, read_position, write_state
from tictactoe_server._model_store import ModelStore

if TYPE_CHECKING:
    from tictactoe_server._searches import Searches

_USES_SEARCH = {pb.ENGINE_UNSPECIFIED: False, pb.ENGINE_POLICY: False, pb.ENGINE_SEARCH: True}
_WEIGHTINGS = {value: value or pb.WEIGHTING_UNIFORM for value in pb.Weighting.values()}


def search_disabled() -> RefusalError:
    return RefusalError(
        "SEARCH_DISABLED", "This needs search, and the server runs with --no-search."
    )


class Moves:
    def __init__(self, store: ModelStore, budget: Budget, searches: "Searches | None") -> None:
        self._store, self._budget, self._searches = store, budget, searches

    def choose_move(
        self, request: pb.ChooseMoveRequest, call: Call
    ) -> pb.ChooseMoveResponse | Future[pb.ChooseMoveResponse]:
        catalog = self._store.catalog
        position, model = read_position(request.position, request.model, catalog)
        position.require_in_progress()
        level = request.level if request.HasField("level") else FULL_STRENGTH
        seed = request.seed if request.HasField("seed") else None
        check_level(level)
        if request.HasField("limits"):
            self._budget.check(request.limits)

        if read_enum("engine", request.engine, _USES_SEARCH):
            respond = partial(_move_response, position)
            return self._search().choose_move(position, request.limits, level, seed, call, respond)
        model = model or catalog.default_for(position.config)
        response = _move_response(
            position, pick_move(position, model.move_scores(position), level, seed)
        )
        response.model, response.model_version = model.name, model.version
        return response

    def move_scores(self, request: pb.MoveScoresRequest, _call: Call) -> pb.MoveScoresResponse:
        catalog = self._store.catalog
        position, model = read_position(request.position, request.model, catalog)
        position.require_in_progress()
        model = model or catalog.default_for(position.config)
        scores = model.move_scores(position)
        return pb.MoveScoresResponse(
            scores=scores,
            probabilities=softmax(scores),
            ranked_moves=rank_moves(position, scores),
            player=PLAYERS[position.player],
            model=model.name,
            model_version=model.version,
        )

    def quantum_branch(
        self, request: pb.QuantumBranchRequest, call: Call
    ) -> pb.QuantumBranchResponse | Future[pb.QuantumBranchResponse]:
        catalog = self._store.catalog
        position, model = read_position(request.position, request.model, catalog)
        position.require_in_progress()
        weighting = read_enum("weighting", request.weighting, _WEIGHTINGS)
        temperature = request.temperature if request.HasField("temperature") else 1.0
        check_temperature(temperature)

        respond = partial(
            _branch_response, position, request.seed if request.HasField("seed") else None
        )
        if weighting == pb.WEIGHTING_UNIFORM:
            return respond([1] * len(position.legal_moves))
        if weighting == pb.WEIGHTING_GAMES:
            return self._search().games_after_each_move(position, call, respond)
        model = model or catalog.default_for(position.config)
        scores = model.move_scores(position)
        response = respond(softmax([scores[move] for move in position.legal_moves], temperature))
        response.model, response.model_version = model.name, model.version
        return response

    def play_move(self, request: pb.PlayMoveRequest, _call: Call) -> pb.PlayMoveResponse:
        position, _ = read_position(request.position, request.model, self._store.catalog)
        response = pb.PlayMoveResponse()
        has_move = request.HasField("move")
        write_state(response.state, position.play(request.move) if has_move else position)
        return response

    def list_models(self, _request: pb.ListModelsRequest, _call: Call) -> pb.ListModelsResponse:
        catalog = self._store.catalog
        response = pb.ListModelsResponse()
        for model in catalog.models.values():
            response.models.add(
                name=model.name,
                version=model.version,
                board_size=model.board_size,
                win_length=model.win_length,
                parameter_count=model.parameter_count,
                architecture=model.architecture,
                is_default=catalog.is_default(model),
            )
        return response

    def _search(self) -> "Searches":
        if self._searches is None:
            raise search_disabled()
        return self._searches


def _move_response(position: Position, move: int) -> pb.ChooseMoveResponse:
    response = pb.ChooseMoveResponse(move=move, player=PLAYERS[position.player])
    write_state(response.state, position.play(move))
    return response


def _branch_response(
    position: Position, seed: int | None, weights: Sequence[float]
) -> pb.QuantumBranchResponse:
    """Draw a legal move, given a weight for each."""
    moves = position.legal_moves
    (branch,) = random_source(position, seed).choices(range(len(moves)), weights)
    response = pb.QuantumBranchResponse(
        branch=branch,
        branch_count=len(moves),
        probability=weights[branch] / sum(weights),
        move=moves[branch],
        player=PLAYERS[position.player],
    )
    write_state(response.state, position.play(moves[branch]))
    return response

"""The methods about one position."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from tictactoe_api.v1 import move_service_pb2 as pb
from tictactoe_game import FULL_STRENGTH, InputError, Position, random_source
from tictactoe_game.checks import check_level, check_temperature
from tictactoe_runtime import OnnxPolicy
from tictactoe_server._methods.limits import SearchLimits
from tictactoe_server._methods.messages import (
    PLAYERS,
    RULES,
    credited,
    move_response,
    read_board,
    read_engine,
    read_enum,
    read_position,
    write_state,
)
from tictactoe_server._methods.packed import packed_floats, packed_int32s
from tictactoe_server._methods.table import Deadline, Plan
from tictactoe_server._methods.tensors import Array
from tictactoe_server._models.split import can_play
from tictactoe_server._models.store import ModelStore
from tictactoe_server._refusals import RefusalError
from tictactoe_server._work.boards import Board
from tictactoe_server._work.jobs import PickMove, ScoreMoves

if TYPE_CHECKING:
    from tictactoe_server._methods.searches import Searches

_WEIGHTINGS = {value: value or pb.WEIGHTING_UNIFORM for value in pb.Weighting.values()}


def search_disabled() -> RefusalError:
    return RefusalError(
        "SEARCH_DISABLED", "This needs search, and the server runs with --no-search."
    )


class Moves:
    def __init__(
        self, store: ModelStore, limits: SearchLimits, searches: "Searches | None"
    ) -> None:
        self._store, self._limits, self._searches = store, limits, searches

    def choose_move(
        self, request: pb.ChooseMoveRequest, deadline: Deadline
    ) -> Plan[pb.ChooseMoveResponse]:
        catalog = self._store.catalog
        seed = request.seed if request.HasField("seed") else None
        level = request.level if request.HasField("level") else FULL_STRENGTH
        board, named = read_board(request.position, request.model, catalog)
        try:
            check_level(level)
            engine = self._engine_for(request)
            if engine == pb.ENGINE_POLICY:
                split = named or catalog.default_for(board.config)
                model = split.only or split.draw(seed, partial(_can_take, board))
        except (InputError, RefusalError):
            board.playable()  # a fault of the board's is named first
            raise
        if engine == pb.ENGINE_POLICY:
            return credited(move_response((yield PickMove(model, board, level, seed))), model)

        position = board.playable()
        return (yield from self._search().choose_move(request, position, named, level, deadline))

    def move_scores(
        self, request: pb.MoveScoresRequest, _deadline: Deadline
    ) -> Plan[pb.MoveScoresResponse]:
        catalog = self._store.catalog
        position, named = read_position(request.position, request.model, catalog)
        position.require_in_progress()
        model = (named or catalog.default_for(position.config)).for_position(position)
        scores, value = yield ScoreMoves(model, position, with_value=True)
        response = _scores_response(scores)
        response.player = PLAYERS[position.player]
        if value is not None:
            response.x_expected_score = (1 + position.player * value) / 2
        return credited(response, model)

    def quantum_branch(
        self, request: pb.QuantumBranchRequest, _deadline: Deadline
    ) -> Plan[pb.QuantumBranchResponse]:
        catalog = self._store.catalog
        seed = request.seed if request.HasField("seed") else None
        position, named = read_position(request.position, request.model, catalog)
        position.require_in_progress()
        weighting = read_enum("weighting", request.weighting, _WEIGHTINGS)
        temperature = request.temperature if request.HasField("temperature") else 1.0
        check_temperature(temperature)

        if weighting == pb.WEIGHTING_UNIFORM:
            return _branch_response(position, seed, None)
        if weighting == pb.WEIGHTING_GAMES:
            games = yield self._search().for_games_after_each_move(position)
            return _branch_response(position, seed, games)
        model = (named or catalog.default_for(position.config)).for_position(position, seed)
        scores, _ = yield ScoreMoves(model, position, with_value=False)
        chances = _softmax(scores[scores > -np.inf], temperature).tolist()
        return credited(_branch_response(position, seed, chances), model)

    def play_move(self, request: pb.PlayMoveRequest, _deadline: Deadline) -> pb.PlayMoveResponse:
        position, _ = read_position(request.position, request.model, self._store.catalog)
        response = pb.PlayMoveResponse()
        has_move = request.HasField("move")
        write_state(response.state, position.play(request.move) if has_move else position)
        return response

    def list_models(
        self, _request: pb.ListModelsRequest, _deadline: Deadline
    ) -> pb.ListModelsResponse:
        catalog = self._store.catalog
        response = pb.ListModelsResponse(has_search=self._searches is not None)
        for model in catalog.models.values():
            response.models.add(
                name=model.name,
                version=model.version,
                board_size=model.board_size,
                win_length=model.win_length,
                rule=RULES[model.config.rule],
                parameter_count=model.parameter_count,
                architecture=model.architecture,
                is_default=catalog.is_default(model),
                has_value=model.has_value,
                has_patterns=model.patterns is not None,
                history=model.history,
                providers=model.execution.providers,
                threads=model.execution.threads,
            )
        for name, split in catalog.aliases.items():
            weights = {model.name: weight for model, weight in split.weights.items()}
            response.aliases.add(name=name, weights=weights)
        return response

    def _engine_for(self, request: pb.ChooseMoveRequest) -> "pb.Engine.ValueType":
        engine = read_engine(request.engine) if request.engine else pb.ENGINE_POLICY
        if request.HasField("limits"):
            self._limits.check(request.limits)
            if self._searches and request.limits.ListFields():
                return request.engine  # which, left out, is the strongest search
        return engine

    def _search(self) -> "Searches":
        if self._searches is None:
            raise search_disabled()
        return self._searches


def _can_take(board: Board, model: OnnxPolicy) -> bool:
    return not (model.history or board.next_player) or can_play(board.playable(), model)


def _softmax(scores: Array, temperature: float) -> Array:
    with np.errstate(over="ignore"):  # the least temperatures lead to -inf, which is right
        weights: Array = np.exp(np.subtract(scores, scores.max(), dtype=np.float64) / temperature)
    weights /= weights.sum()
    return weights


def _scores_response(scores: Array) -> pb.MoveScoresResponse:
    ranked = (-scores).argsort(kind="stable")[: np.count_nonzero(scores > -np.inf)]
    fields = pb.MoveScoresResponse
    return pb.MoveScoresResponse.FromString(
        packed_floats(fields.SCORES_FIELD_NUMBER, scores)
        + packed_floats(fields.PROBABILITIES_FIELD_NUMBER, _softmax(scores, 1.0))
        + packed_int32s(fields.RANKED_MOVES_FIELD_NUMBER, ranked)
    )


def _branch_response(
    position: Position, seed: int | None, weights: Sequence[float] | None
) -> pb.QuantumBranchResponse:
    """Draw a legal move, given a weight for each, or none."""
    moves = position.legal_moves
    weights = weights or [1] * len(moves)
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

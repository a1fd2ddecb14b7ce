"""A served model with the interface of `TicTacToePolicy`."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import Generic, TypeVar

from tictactoe_api.v1 import move_service_pb2 as pb
from tictactoe_client._boards import Board
from tictactoe_client._errors import BadInputError, ModelNotFoundError
from tictactoe_client._fields import config_of
from tictactoe_game import GameConfig
from tictactoe_game.checks import quote

_Move = TypeVar("_Move")
_Scores = TypeVar("_Scores")


class _ServedModel(Generic[_Move, _Scores]):
    def __init__(
        self,
        served: pb.ListModelsResponse,
        model: str | None,
        choose_move: Callable[..., _Move],
        move_scores: Callable[..., _Scores],
    ) -> None:
        info = find_model(served, model)
        self.name = model or info.name
        self.config = config_of(info.board_size, info)
        self.board_size = info.board_size
        self.win_length = info.win_length
        self.parameter_count = info.parameter_count
        self.history = info.history
        self._choose_move: Callable[[Board], _Move] = partial(choose_move, model=self.name)
        self._move_scores: Callable[[Board], _Scores] = partial(move_scores, model=self.name)


class RemotePolicy(_ServedModel[pb.ChooseMoveResponse, pb.MoveScoresResponse]):
    """Get one from `Client.policy`. It follows the model's reloads, unless a version is named."""

    def choose_move(self, board: Board) -> int:
        return self._choose_move(board).move

    def move_scores(self, board: Board) -> list[float]:
        return list(self._move_scores(board).scores)


class AsyncRemotePolicy(
    _ServedModel[Awaitable[pb.ChooseMoveResponse], Awaitable[pb.MoveScoresResponse]]
):
    """Get one from `AsyncClient.policy`."""

    async def choose_move(self, board: Board) -> int:
        return (await self._choose_move(board)).move

    async def move_scores(self, board: Board) -> list[float]:
        return list((await self._move_scores(board)).scores)


def find_model(listing: pb.ListModelsResponse, wanted: str | None) -> pb.ModelInfo:
    """An alias is described by its heaviest model."""
    models, aliases = listing.models, {alias.name: alias.weights for alias in listing.aliases}
    served = ", ".join([*aliases, *(info.name for info in models)]) or "none"
    if weights := aliases.get(wanted or ""):
        wanted = max(sorted(weights), key=weights.__getitem__)
    if wanted:
        for info in models:
            if wanted in (info.name, f"{info.name}@{info.version}"):
                return info
        raise ModelNotFoundError(
            f"No model is {quote(wanted)}; served: {served}.", "MODEL_NOT_FOUND"
        )
    for info in models:
        if len(models) == 1 or (
            info.is_default and config_of(info.board_size, info) == GameConfig(3)
        ):
            return info
    raise BadInputError(f"Name one of the served models: {served}.", "MODEL_AMBIGUOUS")

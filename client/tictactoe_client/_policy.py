"""A served model with the interface of `TicTacToePolicy`."""

from typing import TYPE_CHECKING, Generic, TypeVar

from tictactoe_api.v1 import move_service_pb2 as pb
from tictactoe_client._errors import BadInputError, ModelNotFoundError
from tictactoe_client._fields import Board, config_of
from tictactoe_game import GameConfig
from tictactoe_game.checks import quote

if TYPE_CHECKING:
    from tictactoe_client._client import AsyncClient, Client

_Client = TypeVar("_Client", "Client", "AsyncClient")


class _ServedModel(Generic[_Client]):
    def __init__(self, client: _Client, served: pb.ListModelsResponse, model: str | None) -> None:
        info = _find(served, model)
        self._client: _Client = client
        self.name = model or info.name
        self.config = config_of(info.board_size, info)
        self.board_size = info.board_size
        self.win_length = info.win_length
        self.parameter_count = info.parameter_count
        self.history = info.history


class RemotePolicy(_ServedModel["Client"]):
    """Get one from `Client.policy`. It follows the model's reloads, unless a version is named."""

    def choose_move(self, board: Board) -> int:
        return self._client.choose_move(board, model=self.name).move

    def move_scores(self, board: Board) -> list[float]:
        return list(self._client.move_scores(board, model=self.name).scores)


class AsyncRemotePolicy(_ServedModel["AsyncClient"]):
    """Get one from `AsyncClient.policy`."""

    async def choose_move(self, board: Board) -> int:
        return (await self._client.choose_move(board, model=self.name)).move

    async def move_scores(self, board: Board) -> list[float]:
        return list((await self._client.move_scores(board, model=self.name)).scores)


def _find(listing: pb.ListModelsResponse, wanted: str | None) -> pb.ModelInfo:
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

"""A thin client for the move service. Responses are the contract's own typed messages."""

from tictactoe_api.v1.move_service_pb2 import Limits, Position
from tictactoe_client._async_client import AsyncClient
from tictactoe_client._client import Client
from tictactoe_client._errors import (
    AuthenticationError,
    BadInputError,
    DeadlineExceededError,
    ModelNotFoundError,
    OverloadedError,
    TicTacToeError,
    UnavailableError,
)
from tictactoe_client._fields import Budget, config_of
from tictactoe_client._policy import AsyncRemotePolicy, RemotePolicy

__all__ = [
    "AsyncClient",
    "AsyncRemotePolicy",
    "AuthenticationError",
    "BadInputError",
    "Budget",
    "Client",
    "DeadlineExceededError",
    "Limits",
    "ModelNotFoundError",
    "OverloadedError",
    "Position",
    "RemotePolicy",
    "TicTacToeError",
    "UnavailableError",
    "config_of",
]

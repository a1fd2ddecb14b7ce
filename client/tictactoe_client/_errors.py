"""What a call can raise."""

from collections.abc import Callable
from functools import wraps
from typing import Any, ParamSpec, TypeVar

import grpc

from tictactoe_api import REASON_KEY, REQUEST_ID_KEY, RETRY_PUSHBACK_KEY
from tictactoe_game import InputError

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


class TicTacToeError(Exception):
    """`reason` is the contract's, or the name of the gRPC code where the service gave none.

    `request_id` is the call's in the server's log, or `None` if no call was made.
    """

    def __init__(self, message: str, reason: str, request_id: str | None = None) -> None:
        super().__init__(message, reason)
        self.message, self.reason, self.request_id = message, reason, request_id

    def __str__(self) -> str:
        return self.message


class BadInputError(TicTacToeError, ValueError):
    """The request is wrong, and the message says how."""


class ModelNotFoundError(BadInputError):
    """No such model, version or game is served."""


class AuthenticationError(TicTacToeError):
    """The token is missing or wrong."""


class OverloadedError(TicTacToeError):
    """The server shed the call, and its retries too."""

    retry_after: float | None = None
    """In how many seconds the server asked to be tried again."""


class UnavailableError(TicTacToeError):
    """No server could be reached."""


class DeadlineExceededError(TicTacToeError):
    """No answer came in time."""


_ERRORS = {
    grpc.StatusCode.INVALID_ARGUMENT: BadInputError,
    grpc.StatusCode.NOT_FOUND: ModelNotFoundError,
    grpc.StatusCode.UNAUTHENTICATED: AuthenticationError,
    grpc.StatusCode.RESOURCE_EXHAUSTED: OverloadedError,
    grpc.StatusCode.CANCELLED: OverloadedError,  # how gRPC's core sheds
    grpc.StatusCode.UNAVAILABLE: UnavailableError,
    grpc.StatusCode.DEADLINE_EXCEEDED: DeadlineExceededError,
}


def closed_error() -> TicTacToeError:
    return TicTacToeError("The client was closed; make a new one for more calls.", "CLIENT_CLOSED")


def translated(cause: BaseException, address: str, request_id: str | None = None) -> BaseException:
    if not isinstance(cause, grpc.RpcError):
        return cause
    error = _from_status(cause, address, request_id)
    error.__cause__ = cause
    return error


def refusing_bad_input(function: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
    """What the rules refuse before any call is a `BadInputError`, as from the server."""

    @wraps(function)
    def checked(*args: _Arguments.args, **kwargs: _Arguments.kwargs) -> _Result:
        try:
            return function(*args, **kwargs)
        except InputError as error:
            raise BadInputError(str(error), error.reason) from None

    return checked


def _from_status(status: Any, address: str, request_id: str | None) -> TicTacToeError:
    code, details = status.code(), " ".join((status.details() or "").split())
    trailers = dict(iter(status.trailing_metadata() or ()))
    if REASON_KEY in trailers:
        message = details
    elif code == grpc.StatusCode.DEADLINE_EXCEEDED:
        message = f"No answer came from {address} in time; raise the timeout, or {_HOW_TO_START}."
    elif code == grpc.StatusCode.UNAVAILABLE:
        message = f"Cannot reach a server at {address}; {_advice(details.lower())}."
    else:
        message = f"The call to {address} failed with {code.name}: {details}"
    reason, request_id = (
        trailers.get(REASON_KEY, code.name),
        trailers.get(REQUEST_ID_KEY, request_id),
    )
    error = _ERRORS.get(code, TicTacToeError)(message, reason, request_id)
    if isinstance(error, OverloadedError) and int(trailers.get(RETRY_PUSHBACK_KEY, 0)) > 0:
        error.retry_after = int(trailers[RETRY_PUSHBACK_KEY]) / 1000
    return error


_HOW_TO_START = "start a server with `tictactoe-server` (or `make serve`, or the command's --local)"


def _advice(details: str) -> str:
    if "refused" not in details and any(
        word in details for word in ("ssl", "tls", "handshake", "peer", "socket closed", "verif")
    ):
        return "the connection broke off, so check that both ends agree on TLS and certificates"
    return f"check the address, or {_HOW_TO_START}"

"""What the two clients share: their settings, their channels, and how a call is set up."""

import asyncio
import math
from collections.abc import Iterable, Sequence
from typing import Any, TypeVar, Unpack, cast

import grpc

from tictactoe_api import MAX_MESSAGE_BYTES
from tictactoe_client._attempts import Attempts
from tictactoe_client._boards import Rules, is_list_of_moves
from tictactoe_client._channels import Channels
from tictactoe_client._connection import Connection, FilePath
from tictactoe_client._errors import closed_error, refusing_bad_input
from tictactoe_client._fields import Metadata
from tictactoe_client._requests import Call
from tictactoe_game import InputError, LimitExceededError

_Rules = TypeVar("_Rules", bound=Rules)

_LONGEST_SECONDS = 86_400


class BaseClient:
    def __init__(
        self,
        address: str | Sequence[str] | None = None,
        *,
        timeout: float | None = None,
        token: str | None = None,
        tls: bool = False,
        tls_ca: FilePath | None = None,
        tls_cert: FilePath | None = None,
        tls_key: FilePath | None = None,
        tls_server_name: str | None = None,
        metadata: Metadata = None,
        interceptors: Sequence[Any] = (),
    ) -> None:
        """Calls are balanced over every address given, and every address of a DNS name.

        The address defaults to `TICTACTOE_ADDRESS`, else `localhost:50051`. `timeout` is each
        call's deadline in seconds, retries included: by default 10, and for searches, counts
        and batches 60, for reviews 600, or twice `max_time_ms` if that is longer.
        Any `tls_` argument turns TLS on; `tls` alone trusts the public authorities.
        `metadata` goes with every call. `interceptors` are gRPC's; `grpc.aio`'s for `AsyncClient`.
        """
        files = tls_ca, tls_cert, tls_key
        uses_tls = tls or any(setting is not None for setting in (*files, tls_server_name))
        self._connection = refusing_bad_input(Connection)(
            address, token, files if uses_tls else None, tls_server_name, metadata, interceptors
        )
        self.address = self._connection.address
        self._timeout = timeout
        self._is_closed = False
        self._channels: dict[asyncio.AbstractEventLoop | None, Channels] = {}

    def _channels_for(self, loop: asyncio.AbstractEventLoop | None, api: Any) -> Channels:
        """Those of `grpc.aio` belong to one event loop."""
        if not (channels := self._channels.get(loop)):
            for other in list(self._channels):
                if other and other.is_closed():
                    self._channels.pop(other, None)
            channels = self._channels.setdefault(loop, Channels(self._connection, api))
        if self._is_closed:
            raise closed_error()
        return channels

    @refusing_bad_input
    def _attempts(
        self,
        call: Call[Any],
        timeout: float | None,
        metadata: Metadata,
        loop: asyncio.AbstractEventLoop | None = None,
    ) -> Attempts:
        channels = self._channels_for(loop, grpc.aio if loop else grpc)
        asked = self._timeout if timeout is None else timeout
        seconds = call.usual_seconds if asked is None else asked
        if not 0 < seconds < math.inf:
            raise InputError(f"timeout must be a finite number of seconds above 0, not {seconds}.")
        if call.request.ByteSize() > MAX_MESSAGE_BYTES:  # gRPC's own refusal looks like overload
            raise LimitExceededError(f"A request may be {MAX_MESSAGE_BYTES:,} bytes at most.")
        seconds = min(seconds, _LONGEST_SECONDS)
        return Attempts(
            call, seconds, metadata, self._connection, channels, lambda: self._is_closed
        )


def has_moves(boards: Iterable[Any], given: Rules, usual_size: int | None) -> bool:
    board_size = given.get("board_size") or usual_size
    return any(is_list_of_moves(board, board_size) for board in boards)


def filled_in(given: _Rules, **usual: Unpack[Rules]) -> _Rules:
    return cast(
        "_Rules", {**usual, **{key: value for key, value in given.items() if value is not None}}
    )

"""The two clients. Every call of either takes one path: a plan, carried out by `_run`."""

import asyncio
import math
from collections.abc import AsyncGenerator, Generator, Sequence
from contextlib import ExitStack
from time import monotonic, sleep
from typing import Any, Self

import grpc

from tictactoe_api import MAX_MESSAGE_BYTES
from tictactoe_client import _batch_plans, _plans
from tictactoe_client._attempts import Attempts
from tictactoe_client._channels import Channels
from tictactoe_client._connection import Connection, FilePath
from tictactoe_client._errors import TicTacToeError, closed_error, translated, translated_errors
from tictactoe_client._fields import Metadata
from tictactoe_client._methods import async_streaming, awaitable, blocking, streaming
from tictactoe_client._plans import Plan, Rpc
from tictactoe_client._policy import AsyncRemotePolicy, RemotePolicy
from tictactoe_game import InputError, LimitExceededError

_QUICK_SECONDS, _SLOW_SECONDS = 10.0, 60.0
_LONGEST_SECONDS = 86_400


class _BaseClient:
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
        and batches 60, or twice `max_time_ms` if that is longer.
        Any `tls_` argument turns TLS on; `tls` alone trusts the public authorities.
        `metadata` goes with every call. `interceptors` are gRPC's; `grpc.aio`'s for `AsyncClient`.
        """
        files = tls_ca, tls_cert, tls_key
        uses_tls = tls or any(setting is not None for setting in (*files, tls_server_name))
        with translated_errors(str(address)):
            self._connection = Connection(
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

    def _deadline_of(self, rpc: Rpc) -> float:
        default = _slow_seconds(rpc.request) if rpc.is_slow else _QUICK_SECONDS
        asked = self._timeout if rpc.options.timeout is None else rpc.options.timeout
        timeout = default if asked is None else asked
        if not 0 < timeout < math.inf:
            raise InputError(f"timeout must be a finite number of seconds above 0, not {timeout}.")
        if rpc.request.ByteSize() > MAX_MESSAGE_BYTES:  # gRPC's own refusal looks like overload
            raise LimitExceededError(f"A request may be {MAX_MESSAGE_BYTES:,} bytes at most.")
        return monotonic() + min(timeout, _LONGEST_SECONDS)

    def _attempts(self, rpc: Rpc, loop: asyncio.AbstractEventLoop | None = None) -> Attempts:
        try:
            channels = self._channels_for(loop, grpc.aio if loop else grpc)
            deadline = self._deadline_of(rpc)
            return Attempts(rpc, deadline, self._connection, channels, lambda: self._is_closed)
        except InputError as error:
            raise translated(error, self.address) from None


def _slow_seconds(request: Any) -> float:
    """The default deadline must not shorten a search that was asked to think for long."""
    thinking_ms = request.limits.max_time_ms if hasattr(request, "limits") else 0
    return max(_SLOW_SECONDS, 2 * thinking_ms / 1000)


class Client(_BaseClient):
    """A blocking client, safe to share between threads. It connects on first use."""

    choose_move = blocking(_plans.choose_move)
    move_scores = blocking(_plans.move_scores)
    quantum_branch = blocking(_plans.quantum_branch)
    play_move = blocking(_plans.play_move)
    analyze = blocking(_plans.analyze)
    count_games = blocking(_plans.count_games)
    review_game = blocking(_plans.review_game)
    stream_analysis = streaming(_plans.analyze, "stream_analysis")
    stream_review = streaming(_plans.review_game, "stream_review")
    list_models = blocking(_plans.list_models)
    batch_choose_move = blocking(_batch_plans.batch_choose_move)
    batch_move_scores = blocking(_batch_plans.batch_move_scores)
    is_ready = blocking(_plans.is_ready)

    def policy(self, model: str | None = None) -> RemotePolicy:
        """Stand in for `TicTacToePolicy`. With no name: the only model, else 3x3's default."""
        return RemotePolicy(self, self.list_models(), model)

    def close(self) -> None:
        """Calls that are under way, and later ones, fail with the reason `CLIENT_CLOSED`."""
        self._is_closed = True
        for channels in list(self._channels.values()):
            for channel in channels.retire():
                channel.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_exception: object) -> None:
        self.close()

    def _call(self, rpc: Rpc) -> Any:
        attempts = self._attempts(rpc)
        while True:
            try:
                with attempts.call() as response:
                    return response
            except Exception as error:
                sleep(attempts.pause_after(error))

    def _stream(self, rpc: Rpc) -> Generator[Any, None, None]:
        """Once a message has come, the call is not tried again: its progress would start over."""
        attempts = self._attempts(rpc)
        with ExitStack() as calls:
            while True:
                try:
                    call = calls.enter_context(attempts.call())
                    calls.callback(call.cancel)
                    first = next(call)
                    break
                except Exception as error:
                    sleep(attempts.pause_after(error))
            yield first
            try:
                yield from call
            except Exception as error:
                raise attempts.error_for(error) from error

    def _run(self, plan: Plan[Any]) -> Any:
        try:
            rpc = next(plan)
            while True:
                try:
                    response = self._call(rpc)
                except TicTacToeError as error:
                    rpc = plan.throw(error)
                else:
                    rpc = plan.send(response)
        except StopIteration as end:
            return end.value


class AsyncClient(_BaseClient):
    """`Client` for asyncio. It may be made anywhere, and connects in each loop that uses it."""

    choose_move = awaitable(_plans.choose_move)
    move_scores = awaitable(_plans.move_scores)
    quantum_branch = awaitable(_plans.quantum_branch)
    play_move = awaitable(_plans.play_move)
    analyze = awaitable(_plans.analyze)
    count_games = awaitable(_plans.count_games)
    review_game = awaitable(_plans.review_game)
    stream_analysis = async_streaming(_plans.analyze, "stream_analysis")
    stream_review = async_streaming(_plans.review_game, "stream_review")
    list_models = awaitable(_plans.list_models)
    batch_choose_move = awaitable(_batch_plans.batch_choose_move)
    batch_move_scores = awaitable(_batch_plans.batch_move_scores)
    is_ready = awaitable(_plans.is_ready)

    async def policy(self, model: str | None = None) -> AsyncRemotePolicy:
        """See `Client.policy`."""
        return AsyncRemotePolicy(self, await self.list_models(), model)

    async def close(self) -> None:
        """See `Client.close`."""
        self._is_closed = True
        here = asyncio.get_running_loop()
        for loop, channels in list(self._channels.items()):
            for channel in channels.retire():
                if loop and loop is not here and loop.is_running():
                    await asyncio.wrap_future(
                        asyncio.run_coroutine_threadsafe(channel.close(), loop)
                    )
                else:
                    await channel.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_exception: object) -> None:
        await self.close()

    async def _call(self, rpc: Rpc) -> Any:
        attempts = self._attempts(rpc, asyncio.get_running_loop())
        while True:
            try:
                with attempts.call() as call:
                    return await call
            except (Exception, asyncio.CancelledError) as error:
                await asyncio.sleep(attempts.pause_after(error))

    async def _stream(self, rpc: Rpc) -> AsyncGenerator[Any, None]:
        """See `Client._stream`."""
        attempts = self._attempts(rpc, asyncio.get_running_loop())
        with ExitStack() as calls:
            while True:
                try:
                    call = calls.enter_context(attempts.call())
                    calls.callback(call.cancel)
                    messages = aiter(call)
                    first = await anext(messages)
                    break
                except (Exception, asyncio.CancelledError) as error:
                    await asyncio.sleep(attempts.pause_after(error))
            yield first
            try:
                async for message in messages:
                    yield message
            except (Exception, asyncio.CancelledError) as error:
                raise attempts.error_for(error) from error

    async def _run(self, plan: Plan[Any]) -> Any:
        try:
            rpc = next(plan)
            while True:
                try:
                    response = await self._call(rpc)
                except TicTacToeError as error:
                    rpc = plan.throw(error)
                else:
                    rpc = plan.send(response)
        except StopIteration as end:
            return end.value

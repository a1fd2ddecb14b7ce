"""The two clients. Every call of either takes one path: a plan, carried out by `_run`."""

import math
from collections.abc import Callable, Coroutine, Sequence
from functools import wraps
from inspect import Parameter, signature
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

import grpc

from tictactoe_api import MAX_MESSAGE_BYTES
from tictactoe_api.v1.move_service_pb2_grpc import MoveServiceStub
from tictactoe_client import _batch_plans, _plans
from tictactoe_client._connection import Connection, FilePath
from tictactoe_client._errors import TicTacToeError, translated_errors
from tictactoe_client._plans import HEALTH, Plan, Rpc
from tictactoe_client._policy import AsyncRemotePolicy, RemotePolicy
from tictactoe_game import InputError, LimitExceededError

_Arguments = ParamSpec("_Arguments")
_Response = TypeVar("_Response")

_QUICK_SECONDS, _SLOW_SECONDS = 10.0, 60.0
_LONGEST_SECONDS = 86_400


class _BaseClient:
    _api: Any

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
    ) -> None:
        """Calls are balanced over every address given, and every address of a DNS name.

        The address defaults to `TICTACTOE_ADDRESS`, else `localhost:50051`. `timeout` is each
        call's deadline in seconds, retries included: by default 10, and 60 for searches, counts
        and batches. Any `tls_` argument turns TLS on; `tls` alone trusts the public authorities.
        """
        files = tls_ca, tls_cert, tls_key
        uses_tls = tls or any(setting is not None for setting in (*files, tls_server_name))
        with translated_errors(str(address)):
            self._connection = Connection(
                address, token, files if uses_tls else None, tls_server_name
            )
        self.address = self._connection.address
        self._timeout = timeout
        # A connection carries 32 calls at once, so slow ones get their own and never hold up a
        # move. Health's channel does not avoid the very servers that it should report on.
        quick, slow = self._connection.open(self._api), self._connection.open(self._api)
        self._quick_stub, self._slow_stub = MoveServiceStub(quick), MoveServiceStub(slow)
        self._health_channel = self._connection.open(self._api, avoid_unready=False)
        self._channels = quick, slow, self._health_channel

    def _start(self, rpc: Rpc) -> Any:
        default = _SLOW_SECONDS if rpc.is_slow else _QUICK_SECONDS
        timeout = next(t for t in (rpc.timeout, self._timeout, default) if t is not None)
        if not 0 < timeout < math.inf:
            raise InputError(f"timeout must be a finite number of seconds above 0, not {timeout}.")
        if rpc.request.ByteSize() > MAX_MESSAGE_BYTES:  # gRPC's own refusal looks like overload
            raise LimitExceededError(f"A request may be {MAX_MESSAGE_BYTES:,} bytes at most.")
        stub: Any = self._slow_stub if rpc.is_slow else self._quick_stub
        if rpc.method == HEALTH:
            from grpc_health.v1.health_pb2_grpc import HealthStub

            stub = HealthStub(self._health_channel)
        return getattr(stub, rpc.method)(
            rpc.request, timeout=min(timeout, _LONGEST_SECONDS), metadata=self._connection.metadata
        )


def _as_method(plan: Callable[..., Any], method: Callable[..., Any]) -> Any:
    """Give a method its plan's name, text and arguments, for `help` and editors."""
    arguments = [Parameter("self", Parameter.POSITIONAL_ONLY), *signature(plan).parameters.values()]
    vars(method)["__signature__"] = signature(method).replace(parameters=arguments)
    return wraps(plan)(method)


def _blocking(
    plan: Callable[_Arguments, Plan[_Response]],
) -> Callable[Concatenate["Client", _Arguments], _Response]:
    def method(self: "Client", /, *args: _Arguments.args, **kwargs: _Arguments.kwargs) -> Any:
        with translated_errors(self.address):
            return self._run(plan(*args, **kwargs))

    return _as_method(plan, method)  # type: ignore[no-any-return]


def _awaitable(
    plan: Callable[_Arguments, Plan[_Response]],
) -> Callable[Concatenate["AsyncClient", _Arguments], Coroutine[Any, Any, _Response]]:
    async def method(
        self: "AsyncClient", /, *args: _Arguments.args, **kwargs: _Arguments.kwargs
    ) -> Any:
        with translated_errors(self.address):
            return await self._run(plan(*args, **kwargs))

    return _as_method(plan, method)  # type: ignore[no-any-return]


class Client(_BaseClient):
    """A blocking client, safe to share between threads. It connects on first use."""

    _api = grpc

    choose_move = _blocking(_plans.choose_move)
    move_scores = _blocking(_plans.move_scores)
    quantum_branch = _blocking(_plans.quantum_branch)
    play_move = _blocking(_plans.play_move)
    analyze = _blocking(_plans.analyze)
    count_games = _blocking(_plans.count_games)
    review_game = _blocking(_plans.review_game)
    list_models = _blocking(_plans.list_models)
    batch_choose_move = _blocking(_batch_plans.batch_choose_move)
    batch_move_scores = _blocking(_batch_plans.batch_move_scores)
    is_ready = _blocking(_plans.is_ready)

    def policy(self, model: str | None = None) -> RemotePolicy:
        """Stand in for `TicTacToePolicy`. With no name: the only model, else 3x3's default."""
        return RemotePolicy(self, self.list_models(), model)

    def close(self) -> None:
        for channel in self._channels:
            channel.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_exception: object) -> None:
        self.close()

    def _run(self, plan: Plan[Any]) -> Any:
        try:
            rpc = next(plan)
            while True:
                try:
                    with translated_errors(self.address):
                        response = self._start(rpc)
                except TicTacToeError as error:
                    rpc = plan.throw(error)
                else:
                    rpc = plan.send(response)
        except StopIteration as end:
            return end.value


class AsyncClient(_BaseClient):
    """`Client` for asyncio. Make it inside the event loop that will use it."""

    _api = grpc.aio

    choose_move = _awaitable(_plans.choose_move)
    move_scores = _awaitable(_plans.move_scores)
    quantum_branch = _awaitable(_plans.quantum_branch)
    play_move = _awaitable(_plans.play_move)
    analyze = _awaitable(_plans.analyze)
    count_games = _awaitable(_plans.count_games)
    review_game = _awaitable(_plans.review_game)
    list_models = _awaitable(_plans.list_models)
    batch_choose_move = _awaitable(_batch_plans.batch_choose_move)
    batch_move_scores = _awaitable(_batch_plans.batch_move_scores)
    is_ready = _awaitable(_plans.is_ready)

    async def policy(self, model: str | None = None) -> AsyncRemotePolicy:
        """See `Client.policy`."""
        return AsyncRemotePolicy(self, await self.list_models(), model)

    async def close(self) -> None:
        for channel in self._channels:
            await channel.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_exception: object) -> None:
        await self.close()

    async def _run(self, plan: Plan[Any]) -> Any:
        try:
            rpc = next(plan)
            while True:
                try:
                    with translated_errors(self.address):
                        response = await self._start(rpc)
                except TicTacToeError as error:
                    rpc = plan.throw(error)
                else:
                    rpc = plan.send(response)
        except StopIteration as end:
            return end.value

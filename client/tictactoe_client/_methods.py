"""Making a client's typed methods out of plans."""

from collections.abc import AsyncGenerator, Callable, Coroutine, Generator
from functools import wraps
from inspect import Parameter, signature
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec, TypeVar

from tictactoe_client._errors import translated, translated_errors
from tictactoe_client._plans import Plan, as_stream
from tictactoe_game import InputError

if TYPE_CHECKING:
    from tictactoe_client._client import AsyncClient, Client

_Arguments = ParamSpec("_Arguments")
_Response = TypeVar("_Response")


def _as_method(plan: Callable[..., Any], method: Callable[..., Any]) -> Any:
    """Give a method its plan's name, text and arguments, for `help` and editors."""
    arguments = [Parameter("self", Parameter.POSITIONAL_ONLY), *signature(plan).parameters.values()]
    vars(method)["__signature__"] = signature(method).replace(parameters=arguments)
    return wraps(plan)(method)


def blocking(
    plan: Callable[_Arguments, Plan[_Response]],
) -> Callable[Concatenate["Client", _Arguments], _Response]:
    def method(self: "Client", /, *args: _Arguments.args, **kwargs: _Arguments.kwargs) -> Any:
        try:
            return self._run(plan(*args, **kwargs))
        except InputError as error:
            raise translated(error, self.address) from None

    return _as_method(plan, method)  # type: ignore[no-any-return]


def awaitable(
    plan: Callable[_Arguments, Plan[_Response]],
) -> Callable[Concatenate["AsyncClient", _Arguments], Coroutine[Any, Any, _Response]]:
    async def method(
        self: "AsyncClient", /, *args: _Arguments.args, **kwargs: _Arguments.kwargs
    ) -> Any:
        try:
            return await self._run(plan(*args, **kwargs))
        except InputError as error:
            raise translated(error, self.address) from None

    return _as_method(plan, method)  # type: ignore[no-any-return]


def streaming(
    plan: Callable[_Arguments, Plan[_Response]], name: str
) -> Callable[Concatenate["Client", _Arguments], Generator[_Response, None, None]]:
    return _stream_method(plan, name)  # type: ignore[no-any-return]


def async_streaming(
    plan: Callable[_Arguments, Plan[_Response]], name: str
) -> Callable[Concatenate["AsyncClient", _Arguments], AsyncGenerator[_Response, None]]:
    return _stream_method(plan, name)  # type: ignore[no-any-return]


def _stream_method(plan: Callable[..., Plan[Any]], name: str) -> Any:
    def method(self: "Client | AsyncClient", /, *args: Any, **kwargs: Any) -> Any:
        with translated_errors(self.address):
            return self._stream(as_stream(plan(*args, **kwargs)))

    _as_method(plan, method)
    method.__name__ = method.__qualname__ = name
    method.__doc__ = (
        f"Yield `{plan.__name__}`'s response as it grows, and last the whole of it.\n\n"
        "Leaving the loop cancels the call."
    )
    return method

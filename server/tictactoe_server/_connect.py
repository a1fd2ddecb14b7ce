"""The service over HTTP, in the unary Connect protocol."""

import asyncio
import re
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response

from tictactoe_game._errors import echo
from tictactoe_server._connect_codec import (
    check_length,
    decompress,
    error_response,
    parse_json,
    write_json,
)
from tictactoe_server._errors import RefusalError, caller_gone, overloaded
from tictactoe_server._lane import MAX_WAITING
from tictactoe_server._service import Method, Service, parse_binary

_JSON, _BINARY = "application/json", "application/proto"
_MOVE_THREADS = 4
_MAX_CALLS = 128


class _HttpCall:
    def __init__(self, timeout_ms: str | None) -> None:
        if timeout_ms is not None and not re.fullmatch(r"[0-9]{1,10}", timeout_ms):
            raise RefusalError("FIELD_INVALID", "connect-timeout-ms must be a whole number.")
        self._deadline = time.monotonic() + int(timeout_ms) / 1000 if timeout_ms else None
        self._lock = threading.Lock()
        self._callbacks: list[Callable[[], None]] | None = []

    def is_active(self) -> bool:
        return self._callbacks is not None

    def time_remaining(self) -> float | None:
        return None if self._deadline is None else max(0, self._deadline - time.monotonic())

    def add_callback(self, callback: Callable[[], None]) -> bool:
        with self._lock:
            if self._callbacks is not None:
                self._callbacks.append(callback)
            return self.is_active()

    def end(self) -> None:
        with self._lock:
            callbacks, self._callbacks = self._callbacks or [], None
        for callback in callbacks:
            callback()


class ConnectEndpoint:
    def __init__(self, service: Service, search_threads: int) -> None:
        self._methods = service.methods
        self._pool = ThreadPoolExecutor(_MOVE_THREADS + search_threads + MAX_WAITING, "http-call")
        self._calls = 0

    async def handle(self, request: Request) -> Response:
        name = request.path_params["method"]
        method = self._methods.get(name)
        if method is None:
            problem = f"There is no method {echo(name)}; these exist: {', '.join(self._methods)}."
            return JSONResponse({"code": "unimplemented", "message": problem}, 404)
        media_type = request.headers.get("content-type", "").partition(";")[0].strip().lower()
        if media_type not in (_JSON, _BINARY):
            problem = f"content-type must be {_JSON} or {_BINARY}, not {echo(media_type)}."
            return error_response(RefusalError("FIELD_INVALID", problem), 415)

        try:
            call = _HttpCall(request.headers.get("connect-timeout-ms"))
            body = await _read_body(request)
            if self._calls >= _MAX_CALLS:
                raise overloaded()
        except RefusalError as refusal:
            method.count_refusal(refusal)
            return error_response(refusal)
        authorization = request.headers.get("authorization", "")
        return await self._run(
            request, call, lambda: _answer(method, body, call, authorization, media_type)
        )

    async def _run(
        self, request: Request, call: _HttpCall, work: Callable[[], Response]
    ) -> Response:
        """Wait for the answer, unless the caller leaves or its deadline passes first."""
        answer = asyncio.get_running_loop().run_in_executor(self._pool, work)
        self._calls += 1
        answer.add_done_callback(self._release)
        disconnect: asyncio.Future[Any] = asyncio.ensure_future(request.receive())
        try:
            await asyncio.wait(
                [answer, disconnect],
                timeout=call.time_remaining(),
                return_when=asyncio.FIRST_COMPLETED,
            )
            if answer.done():
                return answer.result()
            content = {"code": "deadline_exceeded", "message": "The call's deadline has passed."}
            return JSONResponse(content, 504)
        finally:
            call.end()
            disconnect.cancel()

    def _release(self, _answer: object) -> None:
        self._calls -= 1


async def _read_body(request: Request) -> bytes:
    check_length(int(request.headers.get("content-length", 0)))
    body = bytearray()
    try:
        async for chunk in request.stream():
            body += chunk
            check_length(len(body))
    except ClientDisconnect:
        raise caller_gone() from None
    return decompress(bytes(body), request.headers.get("content-encoding", "").lower())


def _answer(
    method: Method, body: bytes, call: _HttpCall, authorization: str, media_type: str
) -> Response:
    is_json = media_type == _JSON
    if not call.is_active():
        method.count_refusal(caller_gone())
        return error_response(caller_gone())
    try:
        message = method.answer(body, call, authorization, parse_json if is_json else parse_binary)
    except RefusalError as refusal:
        return error_response(refusal)
    content = write_json(message) if is_json else message.SerializeToString()
    return Response(content, media_type=media_type)

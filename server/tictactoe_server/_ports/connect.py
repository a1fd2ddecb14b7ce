"""The Connect protocol: unary calls and server streams.

The `connectrpc` library (0.13) cannot stand in for this. It reads a whole body before any code of
ours could hold it to the memory budget, encodes replies on the port's thread, and answers an
oversized request with `resource_exhausted`, where the contract says `LIMIT_EXCEEDED`.
"""

import base64
import re
import time
from collections.abc import Iterable
from typing import Any

from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.types import Receive, Scope, Send

from tictactoe_api import REQUEST_ID_KEY
from tictactoe_game import InputError
from tictactoe_game.checks import quote
from tictactoe_server._calls.call import Call, Route, StreamCall
from tictactoe_server._calls.codecs import BINARY, JSON
from tictactoe_server._calls.request_ids import request_id_for
from tictactoe_server._calls.status import Status, connect_name
from tictactoe_server._ports.connect_stream import ConnectStream
from tictactoe_server._ports.http_call import HTTP_STATUSES, HttpCaller, HttpCalls

_UNARY_CODECS = {"application/json": JSON, "application/proto": BINARY}
_STREAM_CODECS = {"application/connect+json": JSON, "application/connect+proto": BINARY}


class Connect:
    """An ASGI application for `/{service}/{method}`."""

    def __init__(self, routes: Iterable[Route], calls: HttpCalls) -> None:
        self.services: dict[str, dict[str, Route]] = {}
        for route in routes:
            self.services.setdefault(route.method.service, {})[route.method.name] = route
        self._calls = calls

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        *_, service, name = scope["path"].split("/")
        methods = self.services[service]
        media_type = request.headers.get("content-type", "").partition(";")[0].strip().lower()
        route = methods.get(name)
        codecs = _STREAM_CODECS if route and route.method.is_streaming else _UNARY_CODECS
        if route is None:
            problem = f"There is no method {quote(name)}; these exist: {', '.join(methods)}."
            response = JSONResponse({"code": "unimplemented", "message": problem}, 404)
        elif media_type not in codecs:
            problem = f"content-type must be {' or '.join(codecs)}, not {quote(media_type)}."
            response = _error_response(Status("FIELD_INVALID", problem), 415)
        elif route.method.is_streaming:
            await self._stream(route, ConnectStream(request), media_type, send)
            return
        else:
            await self._answer(route, HttpCaller(request), media_type, send)
            return
        response.headers[REQUEST_ID_KEY] = request_id_for(request.headers.get(REQUEST_ID_KEY, ""))
        await response(scope, receive, send)

    async def _answer(self, route: Route, caller: HttpCaller, media_type: str, send: Send) -> None:
        def response_for(answer: bytes | Status) -> Response:
            if isinstance(answer, bytes):
                return Response(answer, media_type=media_type)
            return _error_response(answer)

        call = Call(route, caller, _UNARY_CODECS[media_type])
        await self._start(call, caller)
        await caller.respond(response_for, send)

    async def _stream(
        self, route: Route, caller: ConnectStream, media_type: str, send: Send
    ) -> None:
        call = StreamCall(route, caller, _STREAM_CODECS[media_type])
        await self._start(call, caller)
        await caller.stream(media_type, _error, send)

    async def _start(self, call: Call, caller: HttpCaller) -> None:
        timeout_ms = caller.header("connect-timeout-ms")
        if not re.fullmatch(r"[0-9]{0,10}", timeout_ms):
            call.fail(InputError("connect-timeout-ms must be a whole number."))
            return
        if timeout_ms:
            caller.deadline = time.time() + int(timeout_ms) / 1000
        await self._calls.start(call, caller)


def _error(status: Status) -> dict[str, Any]:
    details = [
        {
            "type": detail.DESCRIPTOR.full_name,
            "value": base64.b64encode(detail.SerializeToString()).decode().rstrip("="),
        }
        for detail in status.details()
    ]
    return {
        "code": connect_name(status.code),
        "message": status.message,
        "details": details,
    }


def _error_response(status: Status, http_status: int | None = None) -> JSONResponse:
    http_status = http_status or HTTP_STATUSES[status.code]
    return JSONResponse(_error(status), http_status, status.http_headers())

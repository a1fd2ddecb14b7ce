"""The unary Connect protocol.

The `connectrpc` library (0.13) cannot stand in for this. It reads a whole body before any code of
ours could hold it to the memory budget, encodes replies on the port's thread, and answers an
oversized request with `resource_exhausted`, where the contract says `LIMIT_EXCEEDED`.
"""

import asyncio
import base64
import re
import time
from collections.abc import Iterable

from grpc import StatusCode
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.types import Receive, Scope, Send

from tictactoe_api import REASON_KEY
from tictactoe_game import InputError
from tictactoe_game.checks import quote
from tictactoe_server._calls.call import Call, Route
from tictactoe_server._calls.codecs import BINARY, JSON
from tictactoe_server._calls.status import Status
from tictactoe_server._ports.http_call import HttpCaller
from tictactoe_server._work.quick import QuickWork

_CODECS = {"application/json": JSON, "application/proto": BINARY}

_HTTP_STATUSES = {
    StatusCode.INVALID_ARGUMENT: 400,
    StatusCode.UNAUTHENTICATED: 401,
    StatusCode.NOT_FOUND: 404,
    StatusCode.RESOURCE_EXHAUSTED: 429,
    StatusCode.CANCELLED: 499,
    StatusCode.INTERNAL: 500,
    StatusCode.UNIMPLEMENTED: 501,
}


class Connect:
    """An ASGI application for `/{service}/{method}`."""

    def __init__(self, routes: Iterable[Route], work: QuickWork) -> None:
        self.services: dict[str, dict[str, Route]] = {}
        for route in routes:
            self.services.setdefault(route.method.service, {})[route.method.name] = route
        self._work = work
        self._has_turn_coming = False

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        *_, service, name = scope["path"].split("/")
        methods = self.services[service]
        media_type = request.headers.get("content-type", "").partition(";")[0].strip().lower()
        if name not in methods:
            problem = f"There is no method {quote(name)}; these exist: {', '.join(methods)}."
            response = JSONResponse({"code": "unimplemented", "message": problem}, 404)
            await response(scope, receive, send)
        elif media_type not in _CODECS:
            problem = f"content-type must be {' or '.join(_CODECS)}, not {quote(media_type)}."
            await _error_response(Status("FIELD_INVALID", problem), 415)(scope, receive, send)
        else:
            await self._answer(methods[name], HttpCaller(request), media_type, send)

    async def _answer(self, route: Route, caller: HttpCaller, media_type: str, send: Send) -> None:
        def response_for(answer: bytes | Status) -> Response:
            if isinstance(answer, bytes):
                return Response(answer, media_type=media_type)
            if call.time_remaining() > 0:
                return _error_response(answer)
            late = {"code": "deadline_exceeded", "message": "The deadline passed."}
            return JSONResponse(late, 504)

        call = Call(route, caller, _CODECS[media_type])
        timeout_ms = caller.header("connect-timeout-ms")
        if not re.fullmatch(r"[0-9]{0,10}", timeout_ms):
            call.fail(InputError("connect-timeout-ms must be a whole number."))
        elif call.is_admitted():
            if timeout_ms:
                caller.deadline = time.time() + int(timeout_ms) / 1000
            await caller.upload(call, route.memory.uploads, self._work.submit)
            self._take_turns_soon()
        await caller.respond(response_for, send)

    def _take_turns_soon(self) -> None:
        """After the requests that have arrived meanwhile, so that their moves share a batch."""
        if self._work.waiting and not self._has_turn_coming:
            self._has_turn_coming = True
            asyncio.get_running_loop().call_soon(self._take_turns)

    def _take_turns(self) -> None:
        self._has_turn_coming = False
        self._work.take_turns()
        self._take_turns_soon()


def _error_response(status: Status, http_status: int | None = None) -> JSONResponse:
    info = base64.b64encode(status.error_info().SerializeToString()).decode().rstrip("=")
    content = {
        "code": status.code.name.lower().replace("cancelled", "canceled"),
        "message": status.message,
        "details": [{"type": "google.rpc.ErrorInfo", "value": info}],
    }
    http_status = http_status or _HTTP_STATUSES[status.code]
    return JSONResponse(content, http_status, {REASON_KEY: status.reason})

"""The unary Connect protocol.

The `connectrpc` library (0.13) cannot stand in for this. It reads a whole body before any code of
ours could hold it to the memory budget, encodes replies on the port's thread, and answers an
oversized request with `resource_exhausted`, where the contract says `LIMIT_EXCEEDED`.
"""

import base64
import re
import time
from collections.abc import Iterable

from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.types import Receive, Scope, Send

from tictactoe_api import REASON_KEY, REQUEST_ID_KEY
from tictactoe_game import InputError
from tictactoe_game.checks import quote
from tictactoe_server._calls.call import Call, Route
from tictactoe_server._calls.codecs import BINARY, JSON
from tictactoe_server._calls.request_ids import request_id_for
from tictactoe_server._calls.status import Status
from tictactoe_server._ports.http_call import HTTP_STATUSES, HttpCaller, HttpCalls

_CODECS = {"application/json": JSON, "application/proto": BINARY}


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
        if name not in methods:
            problem = f"There is no method {quote(name)}; these exist: {', '.join(methods)}."
            response = JSONResponse({"code": "unimplemented", "message": problem}, 404)
        elif media_type not in _CODECS:
            problem = f"content-type must be {' or '.join(_CODECS)}, not {quote(media_type)}."
            response = _error_response(Status("FIELD_INVALID", problem), 415)
        else:
            await self._answer(methods[name], HttpCaller(request), media_type, send)
            return
        response.headers[REQUEST_ID_KEY] = request_id_for(request.headers.get(REQUEST_ID_KEY, ""))
        await response(scope, receive, send)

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
        else:
            if timeout_ms:
                caller.deadline = time.time() + int(timeout_ms) / 1000
            await self._calls.start(call, caller)
        await caller.respond(response_for, send)


def _error_response(status: Status, http_status: int | None = None) -> JSONResponse:
    info = base64.b64encode(status.error_info().SerializeToString()).decode().rstrip("=")
    content = {
        "code": status.code.name.lower().replace("cancelled", "canceled"),
        "message": status.message,
        "details": [{"type": "google.rpc.ErrorInfo", "value": info}],
    }
    http_status = http_status or HTTP_STATUSES[status.code]
    return JSONResponse(content, http_status, {REASON_KEY: status.reason})

"""The service over HTTP, in the unary Connect protocol."""

import asyncio
import math
import re
import time
from collections.abc import Mapping
from concurrent.futures import Future
from typing import Any

from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response

from tictactoe_game.checks import quote
from tictactoe_server._call import Call
from tictactoe_server._connect_codec import (
    check_length,
    decompress,
    error_response,
    parse_json,
    write_json,
)
from tictactoe_server._errors import RefusalError, caller_gone
from tictactoe_server._service import Answer, Method, parse_binary

_JSON, _BINARY = "application/json", "application/proto"


async def answer_call(methods: Mapping[str, Method], request: Request) -> Response:
    name = request.path_params["method"]
    method = methods.get(name)
    if method is None:
        problem = f"There is no method {quote(name)}; these exist: {', '.join(methods)}."
        return JSONResponse({"code": "unimplemented", "message": problem}, 404)
    media_type = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    if media_type not in (_JSON, _BINARY):
        problem = f"content-type must be {_JSON} or {_BINARY}, not {quote(media_type)}."
        return error_response(RefusalError("FIELD_INVALID", problem), 415)
    try:
        call = Call(_deadline_of(request))
        body = await _read_body(request)
    except RefusalError as refusal:
        method.count_refusal(refusal)
        return error_response(refusal)

    parse = parse_json if media_type == _JSON else parse_binary
    answer = method.answer(body, call, request.headers.get("authorization", ""), parse)
    if isinstance(answer, Future):
        answer = await _unless_caller_leaves(answer, request, call)
    if not isinstance(answer, RefusalError):
        content = write_json(answer) if media_type == _JSON else answer.SerializeToString()
        return Response(content, media_type=media_type)
    if call.time_remaining() <= 0:
        return JSONResponse({"code": "deadline_exceeded", "message": "The deadline passed."}, 504)
    return error_response(answer)


def _deadline_of(request: Request) -> float:
    timeout_ms = request.headers.get("connect-timeout-ms")
    if timeout_ms is None:
        return math.inf
    if not re.fullmatch(r"[0-9]{1,10}", timeout_ms):
        raise RefusalError("FIELD_INVALID", "connect-timeout-ms must be a whole number.")
    return time.time() + int(timeout_ms) / 1000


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


async def _unless_caller_leaves(answer: Future[Answer], request: Request, call: Call) -> Answer:
    answered = asyncio.wrap_future(answer)
    disconnected: asyncio.Future[Any] = asyncio.ensure_future(request.receive())
    seconds = call.time_remaining()
    try:
        await asyncio.wait(
            [answered, disconnected],
            timeout=seconds if seconds < math.inf else None,
            return_when=asyncio.FIRST_COMPLETED,
        )
        return answered.result() if answered.done() else caller_gone()
    finally:
        call.end()
        answered.cancel()
        disconnected.cancel()

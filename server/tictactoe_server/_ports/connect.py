"""The Connect protocol: unary calls and server streams.

The `connectrpc` library (0.13) cannot stand in for this. It reads a whole body before any code of
ours could hold it to the memory budget, encodes replies on the port's thread, and answers an
oversized request with `resource_exhausted`, where the contract says `LIMIT_EXCEEDED`.
"""

import base64
import struct
import time
from collections.abc import Iterable
from typing import Any

import orjson

from tictactoe_api import REQUEST_ID_KEY
from tictactoe_game import InputError
from tictactoe_game.checks import quote
from tictactoe_server._calls.call import Call, Route, StreamCall
from tictactoe_server._calls.codecs import BINARY, JSON
from tictactoe_server._calls.request_ids import request_id_for
from tictactoe_server._calls.status import Status, connect_name
from tictactoe_server._ports.http_body import decompress, read_encoding
from tictactoe_server._ports.http_call import HTTP_STATUSES, JSON_TYPE, HttpCaller, HttpCalls
from tictactoe_server._ports.http_connection import Exchange

_UNARY_CODECS = {"application/json": JSON, "application/proto": BINARY}
_STREAM_CODECS = {"application/connect+json": JSON, "application/connect+proto": BINARY}

_PREFIX = struct.Struct(">BI")  # of an envelope: its flags, and its message's length
_PLAIN, _COMPRESSED, _END = 0, 1, 2
_ENCODING_KEY = "connect-content-encoding"


class Connect:
    """Answers a POST to `/{service}/{method}`."""

    def __init__(self, routes: Iterable[Route], calls: HttpCalls) -> None:
        self.services: dict[str, dict[str, Route]] = {}
        for route in routes:
            self.services.setdefault(route.method.service, {})[route.method.name] = route
        self._calls = calls

    def answer(self, exchange: Exchange, service: str, name: str) -> None:
        methods = self.services[service]
        if not (route := methods.get(name)):
            problem = f"There is no method {quote(name)}; these exist: {', '.join(methods)}."
            _turn_away(exchange, 404, {"code": "unimplemented", "message": problem}, {})
            return
        media_type = exchange.header("content-type").partition(";")[0].strip().lower()
        codecs = _STREAM_CODECS if route.method.is_streaming else _UNARY_CODECS
        if not (codec := codecs.get(media_type)):
            problem = f"content-type must be {' or '.join(codecs)}, not {quote(media_type)}."
            status = Status("FIELD_INVALID", problem)
            _turn_away(exchange, 415, _error(status), status.http_headers())
        elif route.method.is_streaming:
            stream = _Stream(exchange, self._calls, media_type)
            stream.start(StreamCall(route, stream, codec))
        else:
            caller = _Unary(exchange, self._calls, media_type)
            caller.start(Call(route, caller, codec))


class _Unary(HttpCaller):
    def __init__(self, exchange: Exchange, calls: HttpCalls, media_type: str) -> None:
        super().__init__(exchange, calls)
        self._media_type = media_type

    def start(self, call: Call) -> None:
        if timeout_ms := self.header("connect-timeout-ms"):
            if not (timeout_ms.isascii() and timeout_ms.isdecimal() and len(timeout_ms) <= 10):
                call.fail(InputError("connect-timeout-ms must be a whole number."))
                return
            self.deadline = time.time() + int(timeout_ms) / 1000
        super().start(call)

    def _respond(self, answer: bytes | Status) -> None:
        if isinstance(answer, bytes):
            self._exchange.respond(200, self._headers(), answer)
        else:
            headers = self._headers() | JSON_TYPE | answer.http_headers()
            self._exchange.respond(
                HTTP_STATUSES[answer.code], headers, orjson.dumps(_error(answer))
            )

    def _headers(self) -> dict[str, str]:
        return {"content-type": self._media_type, REQUEST_ID_KEY: self.request_id}


class _Stream(_Unary):
    """Messages in envelopes. The status is 200 whatever comes: a refusal is in the last one.

    Only the latest update waits for a caller that is slow to read.
    """

    _update, _is_open = b"", False

    def update(self, body: bytes) -> None:
        self._on_the_loop(self._offer, body)

    def _read(self, call: Call) -> None:
        super()._read(call)
        if not self._reading:
            self._open()

    def _open(self) -> None:
        if not self._is_open:
            self._is_open = True
            self._exchange.start_stream(self._headers())

    def _on_news(self) -> None:
        self._offer(self._update)
        super()._on_news()

    def _offer(self, update: bytes) -> None:
        self._update = b"" if self._exchange.is_answered else update  # a search is slow to notice
        if self._update and not self._socket.is_congested:
            self._exchange.stream(_envelope(_PLAIN, update), is_last=False)
            self._update = b""

    def _respond(self, answer: bytes | Status) -> None:
        if isinstance(answer, bytes):
            ending = _envelope(_PLAIN, answer) + _envelope(_END, b"{}")
        else:
            metadata = {name: [value] for name, value in answer.http_headers().items()}
            ending = _envelope(_END, orjson.dumps({"error": _error(answer), "metadata": metadata}))
        self._open()
        self._exchange.stream(ending, is_last=True)

    def _message_in(self, body: bytes) -> bytes:
        encoding = read_encoding(_ENCODING_KEY, self.header(_ENCODING_KEY))
        prefix, message = body[: _PREFIX.size], body[_PREFIX.size :]
        if prefix == _PREFIX.pack(_PLAIN, len(message)):
            return message
        if prefix != _PREFIX.pack(_COMPRESSED, len(message)):
            raise InputError(
                "The body must be one request in an envelope: a zero byte, "
                "the message's length in four big-endian bytes, and the message."
            )
        if not encoding:
            raise InputError(f"A compressed message needs the header {_ENCODING_KEY}: gzip.")
        return decompress(message, encoding)


def _envelope(flags: int, message: bytes) -> bytes:
    return _PREFIX.pack(flags, len(message)) + message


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


def _turn_away(exchange: Exchange, status: int, error: object, headers: dict[str, str]) -> None:
    headers[REQUEST_ID_KEY] = request_id_for(exchange.header(REQUEST_ID_KEY))
    exchange.respond(status, headers | JSON_TYPE, orjson.dumps(error))

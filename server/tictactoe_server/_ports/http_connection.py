"""One HTTP/1.1 connection, on the callbacks of httptools.

A call over ASGI takes a task and several awaits. With uvicorn those cost more than a move does.
"""

import asyncio
import logging
import time
from collections import deque
from collections.abc import Callable, Mapping
from contextlib import suppress
from http import HTTPStatus
from types import MappingProxyType
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote

import httptools

from tictactoe_api import REQUEST_ID_KEY
from tictactoe_server._calls.request_ids import request_id_for
from tictactoe_server._logs import log

if TYPE_CHECKING:
    from tictactoe_server._ports.http_port import HttpPort

Headers = Mapping[str, str]

_MOST_HEAD_BYTES = 32 << 10
_MOST_HEADERS = 100
_MOST_PIPELINED = 128

_PHRASES = {status.value: status.phrase for status in HTTPStatus}
TEXT = {"content-type": "text/plain; charset=utf-8"}


class Exchange:
    """A request, from when its head has come, and its response. Only the port's thread uses it.

    `on_news` runs when more of the body has come, the caller has caught up, or it has gone.
    """

    on_news: Callable[[], None] | None = None
    always: Headers = MappingProxyType({})  # which go with any response
    has_begun = is_read = is_answered = is_lost = _is_awaited = False

    def __init__(
        self, connection: "Connection", parser: Any, url: bytes, headers: list[tuple[bytes, bytes]]
    ) -> None:
        self.connection, self.body, self._lines = connection, bytearray(), headers
        self.method: str = parser.get_method().decode()
        self.path = unquote((httptools.parse_url(url).path or b"/").decode())
        self._headers = dict(reversed(headers))
        self._is_modern = parser.get_http_version() != "1.0"
        self.keeps_alive: bool = self._is_modern and parser.should_keep_alive()
        if self._is_modern and b"host" not in self._headers:
            raise ValueError("HTTP/1.1 needs a host")

    def header(self, name: str) -> str:
        value = self._headers.get(name.encode())
        return value.decode("latin-1").rstrip() if value else ""

    def headers(self, name: str) -> list[str]:
        return [value.decode("latin-1") for key, value in self._lines if key == name.encode()]

    def await_body(self) -> None:
        if not self._is_awaited and self._expects_leave():
            self.connection.write(b"HTTP/1.1 100 Continue\r\n\r\n")
        self._is_awaited = True

    def respond(self, status: int, headers: Headers, body: bytes = b"") -> None:
        if not (self.is_read or self._is_awaited) and self._expects_leave():
            self.keeps_alive = False  # its body may or may not follow
        length = "" if status == HTTPStatus.NOT_MODIFIED else f"content-length: {len(body)}\r\n"
        self._end(self._head(status, headers, length) + (b"" if self.method == "HEAD" else body))

    def start_stream(self, headers: Headers) -> None:
        framing = "transfer-encoding: chunked\r\n" * self._is_modern
        self.connection.write(self._head(HTTPStatus.OK, headers, framing))

    def stream(self, part: bytes, is_last: bool) -> None:
        if self._is_modern:
            part = b"%x\r\n%b\r\n%b" % (len(part), part, b"0\r\n\r\n" * is_last)
        self._end(part) if is_last else self.connection.write(part)

    def _expects_leave(self) -> bool:
        return self._is_modern and self.header("expect").lower() == "100-continue"

    def _head(self, status: int, headers: Headers, framing: str) -> bytes:
        closing = "" if self.keeps_alive else "connection: close\r\n"
        headers = {**headers, **self.always} if self.always else headers
        return self.connection.head(status, headers, framing + closing)

    def _end(self, content: bytes) -> None:
        self.is_answered, self.body = True, bytearray()
        self.connection.write(content)
        self.connection.move_on()


class Connection(asyncio.BufferedProtocol):
    """It answers its requests in turn, and reads no further while one waits behind another."""

    def __init__(self, port: "HttpPort") -> None:
        self.port, self.waiting_since = port, time.monotonic()
        self.is_congested = self.has_backpressure = self._is_paused = self._is_ending = False
        self._exchanges: deque[Exchange] = deque()
        self._parser: Any = httptools.HttpRequestParser(self)
        self._url, self._head_bytes = b"", 0
        self._headers: list[tuple[bytes, bytes]] = []

    @property
    def awaits_caller(self) -> bool:
        """Whether the caller is to send or to read, and not we to answer."""
        first = self._exchanges[0] if self._exchanges else None
        return not first or not first.is_read or first.is_answered or self.is_congested

    def head(self, status: int, headers: Headers, lines: str) -> bytes:
        for name, value in headers.items():
            lines += f"{name}: {value}\r\n"
        head = f"HTTP/1.1 {status} {_PHRASES.get(status, '')}\r\n{lines}date: {self.port.date}"
        return f"{head}\r\n\r\n".encode("latin-1")

    def write(self, content: bytes) -> None:
        if not self._transport.is_closing():
            self._transport.write(content)

    def set_backpressure(self, is_on: bool) -> None:
        """A caller is not stalling while it is we who do not read."""
        self.has_backpressure, self.waiting_since = is_on, time.monotonic()
        self._adjust_reading()

    def abort(self) -> None:
        self._transport.abort()

    def close_when_idle(self) -> None:
        if self._exchanges and not self._exchanges[0].is_answered:
            self._exchanges[0].keeps_alive = False
        else:
            self._transport.close()

    def move_on(self) -> None:
        """Past a request that is read and answered, once the caller has taken the answer."""
        self.waiting_since = time.monotonic()
        first = self._exchanges[0] if self._exchanges else None
        if not first or not first.is_answered or self.is_congested:
            return
        if not first.keeps_alive and (first.is_read or first.header("expect")):
            self._transport.close()
        elif first.is_read:
            self._exchanges.popleft()
            if self._exchanges:
                self.port.loop.call_soon(self._advance)

    # For the event loop

    def connection_made(self, transport: Any) -> None:
        self._transport = transport
        self.host: str = (transport.get_extra_info("peername") or ["unknown"])[0]
        self.port.add(self)

    def connection_lost(self, _error: Exception | None) -> None:
        self.port.connections.discard(self)
        self._parser = None  # it refers back to this, and a cycle would hold memory
        if self._exchanges:
            self._exchanges[0].is_lost = True
            self._tell(self._exchanges[0])
        self._exchanges.clear()

    def get_buffer(self, _size_hint: int) -> memoryview:
        return self.port.read_buffer

    def buffer_updated(self, length: int) -> None:
        if self._is_ending:
            return
        self._head_bytes += length
        try:
            self._parse(self.port.read_buffer[:length])
            if self._head_bytes > _MOST_HEAD_BYTES:
                raise httptools.HttpParserError
        except httptools.HttpParserError:
            self._stop_parsing()
        self._advance()

    def pause_writing(self) -> None:
        """The time that the answer took is not the caller's to make up for."""
        self.is_congested, self.waiting_since = True, time.monotonic()

    def resume_writing(self) -> None:
        self.is_congested = False
        self.port.loop.call_soon(self._advance)

    # For the parser

    def on_url(self, part: bytes) -> None:
        self._url += part

    def on_header(self, name: bytes, value: bytes) -> None:
        if len(self._headers) >= _MOST_HEADERS:
            raise ValueError("too many headers")
        self._headers.append((name.lower(), value))

    def on_headers_complete(self) -> None:
        if len(self._exchanges) >= _MOST_PIPELINED:
            raise ValueError("too many requests ahead of their answers")
        if not self._parser.should_upgrade():
            self._exchanges.append(Exchange(self, self._parser, self._url, self._headers))
            self._url, self._headers, self._head_bytes = b"", [], 0

    def on_body(self, part: bytes) -> None:
        self._head_bytes = 0
        if not (exchange := self._exchanges[-1]).is_answered:
            exchange.body += part

    def on_message_complete(self) -> None:
        if not self._url:  # or it is an upgrade, which is parsed again
            self._exchanges[-1].is_read = True
            self._headers.clear()  # any trailers
            self._is_ending = not self._exchanges[-1].keeps_alive

    def _parse(self, content: bytes | memoryview) -> None:
        while True:
            try:
                self._parser.feed_data(content)
                return
            except httptools.HttpParserUpgrade as upgrade:
                content = self._without_upgrade() + content[upgrade.args[0] :]

    def _without_upgrade(self) -> bytes:
        """Java and `curl --http2` offer one with each call, and the parser then skips the body."""
        method, version = self._parser.get_method(), self._parser.get_http_version()
        if method == b"CONNECT":
            raise httptools.HttpParserError
        lines = [b"%b %b HTTP/%b" % (method, self._url, version.encode())]
        lines += [b"%b: %b" % line for line in self._headers if line[0] != b"upgrade"]
        self._parser, self._url, self._headers = httptools.HttpRequestParser(self), b"", []
        return b"\r\n".join([*lines, b"", b""])

    def _stop_parsing(self) -> None:
        """The whole requests before the fault still get their answers."""
        self._is_ending = True
        if self._exchanges and self._exchanges[0].is_read:
            *_, last = (exchange for exchange in self._exchanges if exchange.is_read)
            last.keeps_alive = False
            return
        if not (self._exchanges and self._exchanges[0].is_answered):
            text = "That is not an HTTP/1.1 request, or its head is too long.\n"
            headers = TEXT | {REQUEST_ID_KEY: request_id_for(""), "connection": "close"}
            self.write(self.head(400, headers, f"content-length: {len(text)}\r\n") + text.encode())
        self._transport.close()

    def _advance(self) -> None:
        if self._exchanges and not self._transport.is_closing():
            first = self._exchanges[0]
            was_answered = first.is_answered
            self._tell(first)
            if was_answered and first.is_read:
                self.move_on()
        self._adjust_reading()

    def _tell(self, exchange: Exchange) -> None:
        try:
            if exchange.on_news:
                exchange.on_news()
            elif not (exchange.has_begun or exchange.is_lost):
                exchange.has_begun = True
                self.port.app(exchange)
        except Exception as error:  # one call's fault must not end the loop that serves all
            log("call failed", logging.ERROR, error=error)
            self.abort()

    def _adjust_reading(self) -> None:
        should_pause = self.has_backpressure or len(self._exchanges) > 1
        if should_pause != self._is_paused:
            self._is_paused, transport = should_pause, self._transport
            with suppress(RuntimeError):  # it has just closed
                (transport.pause_reading if should_pause else transport.resume_reading)()

"""A call over HTTP: reading its body within the memory budget, and waiting for its answer."""

import asyncio
import math
import time
import zlib
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import Send

from tictactoe_api import MAX_MESSAGE_BYTES
from tictactoe_game import InputError, LimitExceededError
from tictactoe_game.checks import quote
from tictactoe_server._calls.call import Call, Submit
from tictactoe_server._calls.status import Status
from tictactoe_server._ports.http_port import Connection
from tictactoe_server._refusals import RefusalError, caller_gone
from tictactoe_server._work.memory import SMALL_BYTES
from tictactoe_server._work.uploads import Upload, Uploads

Respond = Callable[[bytes | Status], Response]


class HttpCaller:
    """A caller's host counts as one connection, as HTTP/1.1 needs a new one for each call."""

    shares_streams = False

    def __init__(self, request: Request) -> None:
        self.deadline = math.inf
        self.connection = request.client.host if request.client else "unknown"
        self._request, self._socket = request, Connection.of(request.scope)
        self._loop = asyncio.get_running_loop()
        self._answer: asyncio.Future[bytes | Status] = self._loop.create_future()
        self._on_sent: Callable[[], None] | None = None
        self._watch: asyncio.Task[None] | None = None

    def header(self, name: str) -> str:
        return self._request.headers.get(name, "")

    def on_leaving(self, callback: Callable[[], None]) -> None:
        self._watch = self._loop.create_task(self._await_leaving(callback))

    def reply(self, body: bytes, on_sent: Callable[[], None] | None = None) -> None:
        self._on_sent = on_sent
        self._on_the_loop(self._settle, body)

    def refuse(self, status: Status) -> None:
        self._on_the_loop(self._settle, status)

    def cancel(self) -> None:
        self._on_the_loop(self._socket.abort)

    async def upload(self, call: Call, uploads: Uploads, submit: Submit) -> None:
        """Read the request, and start the call."""
        has_place = asyncio.Event()
        upload = Upload(self.connection, lambda: self._on_the_loop(has_place.set), self.cancel)

        async def take_place() -> None:
            if not has_place.is_set():
                uploads.join(upload)
                self._socket.hold_back(True)
                await has_place.wait()
                self._socket.hold_back(False)
            upload.note_progress()

        try:
            call.start(await self._read_body(take_place), submit)
        except (InputError, RefusalError) as error:
            call.fail(error)
        finally:
            uploads.leave(upload, was_refused=call.was_shed)

    async def respond(self, respond: Respond, send: Send) -> None:
        response = respond(await self._answer)
        if self._watch:
            self._watch.cancel()
        try:
            await response(self._request.scope, self._request.receive, send)
            if self._on_sent:
                await self._socket.drain()
        finally:
            if self._on_sent:
                self._on_sent()
            self._on_sent = self._watch = None  # or cycles would hold the request and the reply

    async def _read_body(self, take_place: Callable[[], Awaitable[None]]) -> bytes:
        _check_length(int(self.header("content-length") or 0))
        chunks, length = [], 0
        try:
            async for chunk in self._request.stream():
                chunks.append(chunk)
                _check_length(length := length + len(chunk))
                if length > SMALL_BYTES:
                    await take_place()
        except ClientDisconnect:
            raise caller_gone() from None
        return _decompress(b"".join(chunks), self.header("content-encoding").lower())

    async def _await_leaving(self, callback: Callable[[], None]) -> None:
        seconds = self.deadline - time.time()
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds if seconds < math.inf else None):
                await self._request.receive()  # with the body read, only a disconnection is left
        callback()

    def _settle(self, answer: bytes | Status) -> None:
        if not self._answer.cancelled():
            self._answer.set_result(answer)

    def _on_the_loop(self, action: Callable[..., None], *arguments: Any) -> None:
        if asyncio._get_running_loop() is self._loop:
            action(*arguments)
            return
        with suppress(RuntimeError):  # the port has closed
            self._loop.call_soon_threadsafe(action, *arguments)


def _decompress(body: bytes, encoding: str) -> bytes:
    if encoding in ("", "identity"):
        return body
    if encoding != "gzip":
        raise InputError(f"content-encoding may be gzip, not {quote(encoding)}.")
    try:
        body = zlib.decompressobj(wbits=31).decompress(body, MAX_MESSAGE_BYTES + 1)
    except zlib.error:
        raise InputError("The body is not gzip, as its header says.") from None
    _check_length(len(body))
    return body


def _check_length(length: int) -> None:
    if length > MAX_MESSAGE_BYTES:
        raise LimitExceededError(f"A request may be {MAX_MESSAGE_BYTES:,} bytes at most.")

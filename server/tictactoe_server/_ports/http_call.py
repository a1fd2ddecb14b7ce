"""A call over HTTP: reading its body within the memory budget, and waiting for its answer."""

import asyncio
import math
import sys
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

from grpc import StatusCode
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import Send

from tictactoe_api import REQUEST_ID_KEY
from tictactoe_game import InputError
from tictactoe_server._calls.call import Call, Submit
from tictactoe_server._calls.status import Status
from tictactoe_server._ports.http_body import check_length, decompress, read_encoding
from tictactoe_server._ports.http_port import Connection
from tictactoe_server._ports.proxies import FORWARDED_KEY
from tictactoe_server._refusals import RefusalError, caller_gone, overloaded
from tictactoe_server._work.jobs import Job, Search, Waiter
from tictactoe_server._work.memory import SMALL_BYTES
from tictactoe_server._work.quick import QuickWork
from tictactoe_server._work.uploads import Upload, Uploads

Respond = Callable[[bytes | Status], Response]

_ENCODING_KEY = "content-encoding"

HTTP_STATUSES = {
    StatusCode.INVALID_ARGUMENT: 400,
    StatusCode.UNAUTHENTICATED: 401,
    StatusCode.NOT_FOUND: 404,
    StatusCode.RESOURCE_EXHAUSTED: 429,
    StatusCode.CANCELLED: 499,
    StatusCode.INTERNAL: 500,
    StatusCode.UNIMPLEMENTED: 501,
    StatusCode.DEADLINE_EXCEEDED: 504,
}


class HttpCalls:
    """Starts the calls of every protocol on the port, and does their quick work."""

    def __init__(self, work: QuickWork, uploads: Uploads) -> None:
        self._work, self._uploads = work, uploads
        self._has_turn_coming = False

    async def start(self, call: Call, caller: "HttpCaller") -> None:
        def submit(job: Job, waiter: Waiter) -> None:
            if isinstance(job, Search) and caller.is_crowding:
                waiter.fail(overloaded("The HTTP port has too many calls waiting"))
            else:
                self._work.submit(job, waiter)

        if call.is_admitted():
            await caller.upload(call, self._uploads, submit)
            self._take_turns_soon()

    def _take_turns_soon(self) -> None:
        """After the requests that have arrived meanwhile, so that their moves share a batch."""
        if self._work.waiting and not self._has_turn_coming:
            self._has_turn_coming = True
            asyncio.get_running_loop().call_soon(self._take_turns)

    def _take_turns(self) -> None:
        self._has_turn_coming = False
        self._work.take_turns()
        self._take_turns_soon()


class HttpCaller:
    """A caller's host counts as one connection, as HTTP/1.1 needs a new one for each call."""

    most_streams, shares_streams = sys.maxsize, False

    def __init__(self, request: Request, protocol: str = "connectrpc") -> None:
        self.protocol, self.deadline, self.request_id = protocol, math.inf, ""
        self._request, self._socket = request, Connection.of(request.scope)
        host = request.client.host if request.client else "unknown"
        forwarded = request.headers.getlist(FORWARDED_KEY)
        host = self._socket.proxies.forwarded_host(host, forwarded) or host
        self.connection = self.client = self.peer = host
        self._loop = asyncio.get_running_loop()
        self._answer: asyncio.Future[bytes | Status] = self._loop.create_future()
        self._on_sent: Callable[[], None] | None = None
        self._watch: asyncio.Task[None] | None = None

    @property
    def is_crowding(self) -> bool:
        return self._socket.is_crowding()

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
        response.headers[REQUEST_ID_KEY] = self.request_id
        await self._finish(response(self._request.scope, self._request.receive, send))

    async def _finish(self, sending: Awaitable[None]) -> None:
        """Send the answer, and then let go of the call."""
        if self._watch:
            self._watch.cancel()
        try:
            await sending
            if self._on_sent:
                await self._socket.drain()
        finally:
            if self._on_sent:
                self._on_sent()
            self._on_sent = self._watch = None  # or cycles would hold the request and the reply

    async def _read_body(self, take_place: Callable[[], Awaitable[None]]) -> bytes:
        check_length(int(self.header("content-length") or 0))
        chunks, length = [], 0
        try:
            async for chunk in self._request.stream():
                chunks.append(chunk)
                check_length(length := length + len(chunk))
                if length > SMALL_BYTES:
                    await take_place()
        except ClientDisconnect:
            raise caller_gone() from None
        return self._message_in(b"".join(chunks))

    def _message_in(self, body: bytes) -> bytes:
        encoding = read_encoding(_ENCODING_KEY, self.header(_ENCODING_KEY))
        return decompress(body, encoding) if encoding else body

    async def _await_leaving(self, callback: Callable[[], None]) -> None:
        seconds = self.deadline - time.time()
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds if seconds < math.inf else None):
                while (await self._request.receive())["type"] != "http.disconnect":
                    pass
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

"""A call over HTTP: reading its body within the memory budget, and sending its answer."""

import asyncio
import math
import sys
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import suppress
from threading import get_ident
from typing import Any

from grpc import StatusCode

from tictactoe_game import InputError
from tictactoe_server._calls.call import Call
from tictactoe_server._calls.status import Status
from tictactoe_server._ports.http_body import check_length, decompress, read_encoding
from tictactoe_server._ports.http_connection import Exchange
from tictactoe_server._ports.proxies import FORWARDED_KEY, Proxies
from tictactoe_server._refusals import RefusalError, caller_gone, overloaded
from tictactoe_server._work.jobs import Job, Search, Waiter
from tictactoe_server._work.memory import SMALL_BYTES
from tictactoe_server._work.quick import QuickWork
from tictactoe_server._work.uploads import Upload, Uploads

_ENCODING_KEY = "content-encoding"

JSON_TYPE = {"content-type": "application/json"}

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
    """What the calls of every protocol on the port share."""

    def __init__(self, work: QuickWork, uploads: Uploads, proxies: Proxies) -> None:
        self.work, self.uploads, self.proxies = work, uploads, proxies
        self._has_turn_coming = False

    def take_turns_soon(self) -> None:
        """After the requests that have arrived meanwhile, so that their moves share an array."""
        if self.work.waiting and not self._has_turn_coming:
            self._has_turn_coming = True
            asyncio.get_running_loop().call_soon(self._take_turns)

    def _take_turns(self) -> None:
        self._has_turn_coming = False
        self.work.take_turns()
        self.take_turns_soon()


class HttpCaller(ABC):
    """A caller's host counts as one connection, as HTTP/1.1 needs a new one for each call."""

    protocol, most_streams, shares_streams = "connectrpc", sys.maxsize, False
    deadline, request_id = math.inf, ""

    # Each of these refers back to the caller, and so is let go of as soon as it has served.
    _reading: Call | None = None
    _upload: Upload | None = None
    _timer: asyncio.TimerHandle | None = None
    _on_leaving: Callable[[], None] | None = None
    _on_sent: Callable[[], None] | None = None

    def __init__(self, exchange: Exchange, calls: HttpCalls) -> None:
        self._exchange, self._calls, self._thread = exchange, calls, get_ident()
        self._socket = exchange.connection

    @property
    def peer(self) -> str:
        host, forwarded = self._socket.host, self._exchange.headers(FORWARDED_KEY)
        return self._calls.proxies.forwarded_host(host, forwarded) or host

    connection = client = peer

    def header(self, name: str) -> str:
        return self._exchange.header(name)

    def start(self, call: Call) -> None:
        """Read the request, and then start the call."""
        if call.is_admitted():
            self._reading, self._exchange.on_news = call, self._on_news
            self._read(call)

    def on_leaving(self, callback: Callable[[], None]) -> None:
        self._on_leaving = callback
        if self.deadline < math.inf or self._exchange.is_lost:
            seconds = 0 if self._exchange.is_lost else self.deadline - time.time()
            self._timer = self._socket.port.loop.call_later(seconds, callback)

    def reply(self, body: bytes, on_sent: Callable[[], None] | None = None) -> None:
        self._on_the_loop(self._settle, body, on_sent)

    def refuse(self, status: Status) -> None:
        self._on_the_loop(self._settle, status, None)

    def cancel(self) -> None:
        self._on_the_loop(self._socket.abort)

    @abstractmethod
    def _respond(self, answer: bytes | Status) -> None: ...

    def _on_news(self) -> None:
        if self._reading:
            self._read(self._reading)
        elif self._exchange.is_answered:
            self._let_go()
        elif self._exchange.is_lost and self._on_leaving:
            self._on_leaving()

    def _read(self, call: Call) -> None:
        try:
            if (message := self._whole_message()) is None:
                return
            self._reading = None
            call.start(message, self._submit)
        except (InputError, RefusalError) as error:
            self._reading = None
            call.fail(error)
        if self._upload:
            self._calls.uploads.leave(self._upload, was_refused=call.was_shed)
            self._upload = None
            self._socket.set_backpressure(False)
        self._calls.take_turns_soon()

    def _whole_message(self) -> bytes | None:
        exchange = self._exchange
        if exchange.is_lost:
            raise caller_gone()
        if len(exchange.body) > SMALL_BYTES and not self._has_place():
            return None
        if not exchange.is_read:
            check_length(int(self.header("content-length") or 0))
            exchange.await_body()
            return None
        body, exchange.body = bytes(exchange.body), bytearray()
        return self._message_in(body)

    def _has_place(self) -> bool:
        check_length(len(self._exchange.body))
        if not self._upload:
            self._upload = Upload(self.peer, lambda: self._later(self._take_place), self.cancel)
            self._socket.set_backpressure(True)
            self._calls.uploads.join(self._upload)
        self._upload.note_progress()
        return not self._socket.has_backpressure

    def _take_place(self) -> None:
        if self._reading:
            self._socket.set_backpressure(False)
            self._read(self._reading)

    def _message_in(self, body: bytes) -> bytes:
        named = self.header(_ENCODING_KEY)
        encoding = named and read_encoding(_ENCODING_KEY, named)
        return decompress(body, encoding) if encoding else body

    def _submit(self, job: Job, waiter: Waiter) -> None:
        if isinstance(job, Search) and self._socket.port.is_crowded():
            waiter.finish(overloaded("The HTTP port has too many calls waiting"))
        else:
            self._calls.work.submit(job, waiter)

    def _settle(self, answer: bytes | Status, on_sent: Callable[[], None] | None) -> None:
        if self._timer:
            self._timer.cancel()
        self._on_sent, self._on_leaving, self._timer = on_sent, None, None
        self._respond(answer)
        self._let_go()

    def _let_go(self) -> None:
        """Once the caller has read most of the response, or has gone."""
        if self._on_sent:
            if self._socket.is_congested and not self._exchange.is_lost:
                return
            self._on_sent()
        self._on_sent = self._exchange.on_news = None

    def _on_the_loop(self, action: Callable[..., None], *arguments: Any) -> None:
        action(*arguments) if get_ident() == self._thread else self._later(action, *arguments)

    def _later(self, action: Callable[..., None], *arguments: Any) -> None:
        with suppress(RuntimeError):  # the port has closed
            self._socket.port.loop.call_soon_threadsafe(action, *arguments)

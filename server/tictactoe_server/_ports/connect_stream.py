"""A server stream of the Connect protocol: messages in envelopes, and then one that ends it."""

import asyncio
import json
import struct
from collections.abc import Callable
from typing import Any

from starlette.requests import Request
from starlette.types import Message, Send

from tictactoe_api import REQUEST_ID_KEY
from tictactoe_game import InputError
from tictactoe_server._calls.status import Status
from tictactoe_server._ports.http_body import decompress, read_encoding
from tictactoe_server._ports.http_call import HttpCaller

_PREFIX = struct.Struct(">BI")  # of an envelope: its flags, and its message's length
_PLAIN, _COMPRESSED, _END = 0, 1, 2
_ENCODING_KEY = "connect-content-encoding"


class ConnectStream(HttpCaller):
    """Only the latest update waits for a caller that is slow to read."""

    def __init__(self, request: Request) -> None:
        super().__init__(request)
        self._update = b""
        self._has_news = asyncio.Event()

    def update(self, body: bytes) -> None:
        self._on_the_loop(self._keep, body)

    async def stream(
        self, media_type: str, error_for: Callable[[Status], dict[str, Any]], send: Send
    ) -> None:
        """The status is 200 whatever comes: a refusal is in the last envelope."""
        headers = {"content-type": media_type, REQUEST_ID_KEY: self.request_id}
        raw_headers = [(name.encode(), value.encode()) for name, value in headers.items()]
        await send({"type": "http.response.start", "status": 200, "headers": raw_headers})
        while update := await self._next_update():
            await send(_chunk(update, is_last=False))

        answer = await self._answer
        if isinstance(answer, bytes):
            ending = _envelope(_PLAIN, answer) + _envelope(_END, b"{}")
        else:
            metadata = {name: [value] for name, value in answer.http_headers().items()}
            refusal = {"error": error_for(answer), "metadata": metadata}
            ending = _envelope(_END, json.dumps(refusal).encode())
        await self._finish(send(_chunk(ending, is_last=True)))

    async def _next_update(self) -> bytes:
        """Wait until there is one and the caller can take it. The answer ends them."""
        await self._has_news.wait()
        await self._socket.drain()
        self._has_news.clear()
        update, self._update = self._update, b""
        return update

    def _keep(self, body: bytes) -> None:
        if not self._answer.done():  # a search takes a moment to notice
            self._update = _envelope(_PLAIN, body)
            self._has_news.set()

    def _settle(self, answer: bytes | Status) -> None:
        super()._settle(answer)
        self._update = b""
        self._has_news.set()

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


def _chunk(content: bytes, is_last: bool) -> Message:
    return {"type": "http.response.body", "body": content, "more_body": not is_last}

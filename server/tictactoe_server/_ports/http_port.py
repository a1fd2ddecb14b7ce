"""An HTTP listener on a thread of its own, which idle and stalled connections cannot fill."""

import asyncio
import math
import socket
import ssl
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from email.utils import formatdate
from functools import partial

from tictactoe_server._health import Health
from tictactoe_server._ports.http_connection import Connection, Exchange

if sys.platform == "win32":
    from asyncio import new_event_loop
else:
    from uvloop import new_event_loop

App = Callable[[Exchange], None]

_PATIENCE_SECONDS = 10.0
_TICK_SECONDS = 0.1
_SHARE_FOR_WAITING = 3 / 4

# A connection that meets backpressure holds what was last read from it.
_READ_BYTES = 32 << 10


class HttpPort:
    loop: asyncio.AbstractEventLoop

    def __init__(
        self,
        name: str,
        app: App,
        listener: socket.socket,
        health: Health,
        tls: ssl.SSLContext | None,
        most_connections: int,
    ) -> None:
        self.name, self.app, self.date = name, app, ""
        self.port: int = listener.getsockname()[1]
        self.connections: set[Connection] = set()
        self.read_buffer = memoryview(bytearray(_READ_BYTES))
        self._listener, self._health, self._tls, self._cap = listener, health, tls, most_connections
        self._opening: set[asyncio.Task[None]] = set()  # or the collector might take one
        self._stop_by = math.inf
        self._thread = threading.Thread(target=self._run, name=name, daemon=True)

    def start(self) -> None:
        self._health.beat(self.name)
        self._thread.start()

    def stop(self, grace_seconds: float) -> None:
        """Take no more calls. `join` waits for the accepted ones."""
        self._stop_by = time.monotonic() + grace_seconds

    def join(self) -> None:
        self._thread.join(1 + max(0, self._stop_by - time.monotonic()))

    def add(self, connection: Connection) -> None:
        """When it is full, turning the newcomer away would turn away health checks too."""
        self.connections.add(connection)
        if len(self.connections) > self._cap:
            longest = min(self._idle(), key=lambda other: other.waiting_since)
            longest.abort()
            self.connections.discard(longest)

    def is_crowded(self) -> bool:
        """Whether so many callers wait for answers that a health check might find no room."""
        most = self._cap * _SHARE_FOR_WAITING
        return len(self.connections) > most and len(self.connections) - len(self._idle()) > most

    def _idle(self) -> list[Connection]:
        return [connection for connection in self.connections if connection.awaits_caller]

    def _run(self) -> None:
        with asyncio.Runner(loop_factory=new_event_loop) as runner:
            runner.run(self._serve())

    async def _serve(self) -> None:
        self.loop, self.date = asyncio.get_running_loop(), formatdate(usegmt=True)
        self._listener.setblocking(False)
        self._listener.listen(self._cap)
        accepting = asyncio.create_task(self._accept())
        while self._stop_by == math.inf:
            await self._tick()
        accepting.cancel()
        await asyncio.wait([accepting])
        self._listener.close()
        while self.connections and time.monotonic() < self._stop_by:
            for connection in self.connections.copy():
                connection.close_when_idle()
            await self._tick()
        for connection in self.connections.copy():
            connection.abort()
        self._health.retire(self.name)

    async def _accept(self) -> None:
        """All that wait. uvloop's server takes one a turn, which leaves a probe behind a flood."""
        while True:
            try:
                self._open((await self.loop.sock_accept(self._listener))[0])
                for _ in range(self._cap):
                    self._open(self._listener.accept()[0])
            except BlockingIOError:
                pass
            except OSError:  # such as for want of a descriptor
                await asyncio.sleep(_TICK_SECONDS)

    def _open(self, accepted: socket.socket) -> None:
        async def handshake() -> None:
            patience = _PATIENCE_SECONDS if self._tls else None
            with suppress(OSError):
                await self.loop.connect_accepted_socket(
                    partial(Connection, self),
                    accepted,
                    ssl=self._tls,
                    ssl_handshake_timeout=patience,
                )

        self._opening.add(task := self.loop.create_task(handshake()))
        task.add_done_callback(self._opening.discard)

    async def _tick(self) -> None:
        await asyncio.sleep(_TICK_SECONDS)
        self._health.beat(self.name)
        self.date, long_ago = formatdate(usegmt=True), time.monotonic() - _PATIENCE_SECONDS
        for connection in [each for each in self.connections if each.waiting_since < long_ago]:
            if connection.awaits_caller and not connection.has_backpressure:
                connection.abort()

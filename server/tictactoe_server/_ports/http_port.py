"""An HTTP listener on a thread of its own, which idle and stalled connections cannot fill.

Only this module leans on uvicorn's inner workings.
"""

import asyncio
import math
import socket
import ssl
import threading
import time
from functools import partial
from typing import Any

import uvicorn
from starlette.types import ASGIApp, Scope
from uvicorn.protocols.http.h11_impl import H11Protocol

from tictactoe_server._ports.proxies import Proxies
from tictactoe_server._vitals import Vitals

_PATIENCE_SECONDS = 10.0
_SHARE_FOR_WAITING = 3 / 4

# asyncio reads 256 kB at a time, which each connection that is held back would then hold.
_READ_BYTES = 32 << 10


class Connection(H11Protocol):
    """uvicorn waits for ever on a caller that sends or reads nothing."""

    def __init__(self, cap: int, proxies: Proxies, **settings: Any) -> None:
        super().__init__(**settings)
        self.proxies = proxies
        self.app_state = {"connection": self}  # which uvicorn copies into each request's scope
        self.access_log = False
        self._cap = cap
        self._is_held_back = False

    @staticmethod
    def of(scope: Scope) -> "Connection":
        connection: Connection = scope["state"]["connection"]
        return connection

    def hold_back(self, is_held_back: bool) -> None:
        """A caller is not stalling while it is we who do not read."""
        self._is_held_back = is_held_back
        self._waiting_since = time.monotonic()

    def is_crowding(self) -> bool:
        """Whether so many callers wait for answers that a health check might find no room."""
        most = self._cap * _SHARE_FOR_WAITING
        return len(self.connections) > most and len(self.connections) - len(self._idle()) > most

    def abort(self) -> None:
        self.transport.abort()

    async def drain(self) -> None:
        """Wait until the caller has read most of the response, or has gone."""
        await self.flow.drain()

    def connection_made(self, transport: Any) -> None:
        super().connection_made(transport)
        transport.max_size = _READ_BYTES
        self._waiting_since = time.monotonic()
        self._watch()
        if len(self.connections) > self._cap:
            self._make_room()

    def connection_lost(self, exc: Exception | None) -> None:
        self._next_look.cancel()
        super().connection_lost(exc)

    def pause_writing(self) -> None:
        """The time that the answer took is not the caller's to make up for."""
        self._waiting_since = time.monotonic()
        super().pause_writing()

    def on_response_complete(self) -> None:
        self._waiting_since = time.monotonic()
        super().on_response_complete()

    def _make_room(self) -> None:
        """Turning the newcomer away would turn away health checks too."""
        longest = min(self._idle(), key=lambda other: other._waiting_since)
        longest.abort()
        self.connections.discard(longest)

    def _idle(self) -> list["Connection"]:
        ours = (other for other in self.connections if isinstance(other, Connection))
        return [other for other in ours if other._awaits_caller()]

    def _awaits_caller(self) -> bool:
        cycle = self.cycle
        return not cycle or cycle.more_body or cycle.response_complete or self.flow.write_paused

    def _watch(self) -> None:
        self._next_look: asyncio.TimerHandle = self.loop.call_later(1, self._watch)
        has_stalled = time.monotonic() - self._waiting_since > _PATIENCE_SECONDS
        if has_stalled and self._awaits_caller() and not self._is_held_back:
            self.abort()


class _Config(uvicorn.Config):
    def configure_logging(self) -> None:
        """uvicorn would change its loggers, which another server in the process may be using."""


class HttpPort(uvicorn.Server):
    def __init__(
        self,
        name: str,
        app: ASGIApp,
        listener: socket.socket,
        vitals: Vitals,
        tls: ssl.SSLContext | None,
        most_connections: int,
        proxies: Proxies,
    ) -> None:
        self.name, self._vitals = name, vitals
        self.port: int = listener.getsockname()[1]
        protocol: Any = partial(Connection, most_connections, proxies)
        config = _Config(
            app,
            http=protocol,
            ws="none",
            loop="asyncio",
            lifespan="off",
            server_header=False,
            proxy_headers=False,
            timeout_keep_alive=int(_PATIENCE_SECONDS) - 1,  # uvicorn's 5 s is a player's own pace
            backlog=most_connections,
        )
        config.load()
        config.ssl = tls
        super().__init__(config)
        self._thread = threading.Thread(target=self.run, args=([listener],), name=name, daemon=True)

    async def on_tick(self, counter: int) -> bool:
        self._vitals.beat(self.name)
        if should_exit := await super().on_tick(counter):
            self._vitals.retire(self.name)
        return should_exit

    def start(self) -> None:
        self._vitals.beat(self.name)
        self._thread.start()

    def stop(self, grace_seconds: float) -> None:
        """Take no more calls. `join` waits for the accepted ones."""
        self.config.timeout_graceful_shutdown = math.ceil(grace_seconds)
        self.should_exit = True

    def join(self) -> None:
        self._thread.join(1 + (self.config.timeout_graceful_shutdown or 0))

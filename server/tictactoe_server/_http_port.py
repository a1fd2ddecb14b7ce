"""An HTTP listener on a thread of its own, which idle and stalled connections cannot fill."""

import asyncio
import socket
import ssl
import threading
import time
from typing import Any

import uvicorn
from starlette.types import ASGIApp
from uvicorn.protocols.http.h11_impl import H11Protocol

_MAX_CONNECTIONS = 512
_PATIENCE_SECONDS = 10.0


class _GuardedProtocol(H11Protocol):
    """uvicorn waits for ever on a caller that sends or reads nothing."""

    def connection_made(self, transport: Any) -> None:
        super().connection_made(transport)
        self._waiting_since = time.monotonic()
        self._watch()
        if len(self.connections) > _MAX_CONNECTIONS:
            # Make room: turning the newcomer away would turn away health checks too.
            waiting = [
                connection
                for connection in self.connections
                if isinstance(connection, _GuardedProtocol) and connection._awaits_caller()
            ]
            min(waiting, key=lambda connection: connection._waiting_since).transport.abort()

    def connection_lost(self, exc: Exception | None) -> None:
        self._next_look.cancel()
        super().connection_lost(exc)

    def on_response_complete(self) -> None:
        self._waiting_since = time.monotonic()
        super().on_response_complete()

    def _awaits_caller(self) -> bool:
        if self.transport.is_closing():
            return False
        cycle = self.cycle
        return not cycle or cycle.more_body or cycle.response_complete or self.flow.write_paused

    def _watch(self) -> None:
        self._next_look: asyncio.TimerHandle = self.loop.call_later(1, self._watch)
        if self._awaits_caller() and time.monotonic() - self._waiting_since > _PATIENCE_SECONDS:
            self.transport.abort()


class HttpPort:
    def __init__(
        self, app: ASGIApp, listener: socket.socket, tls: ssl.SSLContext | None, grace_seconds: int
    ) -> None:
        self.port: int = listener.getsockname()[1]
        config = uvicorn.Config(
            app,
            http=_GuardedProtocol,
            ws="none",
            loop="asyncio",
            lifespan="off",
            log_config=None,
            access_log=False,
            server_header=False,
            proxy_headers=False,
            backlog=_MAX_CONNECTIONS,
            timeout_graceful_shutdown=grace_seconds,
        )
        config.load()
        config.ssl = tls
        self._server = uvicorn.Server(config)
        self._thread = threading.Thread(
            target=self._server.run, args=([listener],), name="http", daemon=True
        )

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        """Take no more calls. `join` waits for the accepted ones."""
        self._server.should_exit = True

    def join(self) -> None:
        self._thread.join()


def listen(host: str, port: int, flag: str) -> socket.socket:
    try:
        # IPv4 where the name has it, as that is where clients of `localhost` look first.
        family, *_, address = min(socket.getaddrinfo(host, port, type=socket.SOCK_STREAM))
        listener = socket.create_server(address, family=family, dualstack_ipv6=host == "::")
    except OSError as error:
        cause = (error.strerror or "").partition(" (")[0].lower()
        raise OSError(
            f"Cannot listen on {host} port {port}: {cause}; choose another {flag} or --host."
        ) from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener

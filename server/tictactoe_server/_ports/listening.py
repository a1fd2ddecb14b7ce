"""Listening sockets, and how many connections each may take."""

import socket
import sys
from dataclasses import dataclass
from typing import Self

# For model and token files, libraries, and the ports' own needs.
_RESERVED_DESCRIPTORS = 64


@dataclass(frozen=True)
class ConnectionCaps:
    grpc: int
    http: int
    probe: int

    @classmethod
    def within(cls, memory_budget_mb: int) -> Self:
        """Stay below the limit on descriptors, so that callers cannot keep a file from being read.

        An HTTP port may briefly have five times its cap: it may accept a backlog at each turn
        of its loop, and takes several turns to close the connections that make room.
        """
        spare = max(_descriptor_limit() - _RESERVED_DESCRIPTORS, 32)
        http, probe = min(4 * memory_budget_mb, spare // 10), min(64, max(1, spare // 40))
        return cls(min(16 * memory_budget_mb, spare - 5 * (http + probe)), http, probe)


def _descriptor_limit() -> int:
    if sys.platform == "win32":
        return sys.maxsize
    import resource

    limit, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
    return sys.maxsize if limit == resource.RLIM_INFINITY else limit


def listen(host: str, port: int, flag: str, is_shared: bool = False) -> socket.socket:
    """The kernel deals a shared port's connections out among the sockets on it."""
    if host in ("0.0.0.0", "::"):  # as for gRPC, either means every address of both families
        host = "::" if socket.has_dualstack_ipv6() else "0.0.0.0"
    try:
        # IPv4 where the name has it, as that is where clients of `localhost` look first.
        family, *_, address = min(socket.getaddrinfo(host, port, type=socket.SOCK_STREAM))
        listener = socket.create_server(
            address, family=family, reuse_port=is_shared, dualstack_ipv6=host == "::"
        )
    except OSError as error:
        cause = (error.strerror or "").partition(" (")[0].lower()
        raise OSError(
            f"Cannot listen on {host} port {port}: {cause}; choose another {flag} or --host."
        ) from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def reserve(host: str, port: int, flag: str) -> socket.socket:
    """Hold a port that workers will share. Another server is refused, even while none listens."""
    with listen(host, port, flag) as alone:
        address, held = alone.getsockname(), socket.socket(alone.family)
    held.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, 1)
    held.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)  # past an earlier run's connections
    held.bind(address)
    held.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 0)
    return held

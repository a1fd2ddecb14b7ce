"""How a client reaches its servers: addresses, balancing, TLS and the token."""

import ipaddress
import json
import os
import re
import socket
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import grpc

from tictactoe_api import REQUEST_ID_KEY
from tictactoe_client._errors import UnavailableError
from tictactoe_client._fields import Metadata, headers_of
from tictactoe_game import InputError
from tictactoe_game.checks import quote
from tictactoe_support.tokens import TOKEN_RULE, is_token

FilePath = str | os.PathLike[str]

DEFAULT_ADDRESS = "localhost:50051"

_ADDRESS = re.compile(
    r"(?P<resolver>dns://[\w.:-]*/)?(?P<host>\[[0-9a-fA-F:.]+\]|[\w.-]+)(?::(?P<port>[0-9]{1,5}))?"
)

_OPTIONS = {
    "grpc.initial_reconnect_backoff_ms": 100,
    "grpc.max_reconnect_backoff_ms": 500,
    # Only a ping shows that a server has frozen. Ours allow one in 5 s.
    "grpc.keepalive_time_ms": 10_500,
    "grpc.keepalive_timeout_ms": 3000,
    "grpc.http2.ping_timeout_ms": 3000,
    "grpc.keepalive_permit_without_calls": 1,
    "grpc.http2.max_pings_without_data": 0,
    "grpc.dns_min_time_between_resolutions_ms": 2000,
    "grpc.max_receive_message_length": 16 << 20,
    "grpc.service_config_disable_resolution": 1,
    "grpc.use_local_subchannel_pool": 1,
    "grpc.enable_http_proxy": 0,  # a proxy would take over resolving, and so balancing
}


class Connection:
    """Checked settings, from which either kind of channel can be opened."""

    def __init__(
        self,
        address: str | Sequence[str] | None,
        token: str | None,
        tls_files: tuple[FilePath | None, FilePath | None, FilePath | None] | None,
        server_name: str | None,
        metadata: Metadata,
        interceptors: Sequence[Any],
    ) -> None:
        if address is None:
            address = os.environ.get("TICTACTOE_ADDRESS") or DEFAULT_ADDRESS
        self.address = address if isinstance(address, str) else ",".join(address)
        endpoints = [_read_address(part.strip()) for part in self.address.split(",")]
        resolver, host, port = endpoints[0]
        self._target = _joined(endpoints) if len(endpoints) > 1 else f"{resolver}{host}:{port}"
        self.may_have_replicas = len(endpoints) > 1 or not _is_one_machine(host)
        self._authority = server_name or f"{host}:{port}"
        self._credentials = _credentials(*tls_files) if tls_files else None

        if token is not None and not is_token(token):
            raise InputError(f"The token is not valid: {TOKEN_RULE}.")
        self._headers = headers_of(metadata) + [("authorization", f"Bearer {token}")] * bool(token)
        self._interceptors = tuple(interceptors)

    def headers_for(self, metadata: Metadata) -> list[tuple[str, str | bytes]]:
        """A call's own replace the client's. It always has an id, so even a timeout can name it."""
        headers = self._headers.copy()
        if metadata:
            own = headers_of(metadata)
            headers = own + [header for header in headers if header[0] not in dict(own)]
        if REQUEST_ID_KEY not in dict(headers):
            headers.append((REQUEST_ID_KEY, os.urandom(8).hex()))
        return headers

    def open(self, api: Any, *, only_ready: bool) -> Any:
        """Open a channel of `grpc` or `grpc.aio`.

        One that uses `only_ready` servers fails at once if it has none, for another to take over.
        """
        config: dict[str, object] = {"loadBalancingConfig": [{"round_robin": {}}]}
        if only_ready:
            config["healthCheckConfig"] = {"serviceName": ""}
        options = [
            *_OPTIONS.items(),
            ("grpc.service_config", json.dumps(config)),
            ("grpc.default_authority", self._authority),
        ]
        extras = {"interceptors": self._interceptors} if api is grpc.aio else {}
        if self._credentials:
            channel = api.secure_channel(self._target, self._credentials, options, **extras)
        else:
            channel = api.insecure_channel(self._target, options, **extras)
        return channel if extras else grpc.intercept_channel(channel, *self._interceptors)


def _read_address(text: str) -> tuple[str, str, int]:
    match = _ADDRESS.fullmatch(text)
    port = int(match["port"] or 50051) if match else 0
    if not match or not 0 < port < 65536:
        raise InputError(f"{quote(text)} is not an address; write HOST:PORT, as {DEFAULT_ADDRESS}.")
    return match["resolver"] or "dns:///", match["host"], port


def _is_one_machine(host: str) -> bool:
    try:
        ipaddress.ip_address(host.strip("[]"))
    except ValueError:
        return host == "localhost"
    return True


def _joined(endpoints: list[tuple[str, str, int]]) -> str:
    """gRPC takes a list only of IP addresses of one family, so names are resolved here, once."""
    found: dict[str, None] = {}
    for _, host, port in endpoints:
        try:
            records = socket.getaddrinfo(host.strip("[]"), port, type=socket.SOCK_STREAM)
        except (OSError, UnicodeError):
            raise UnavailableError(f"Cannot find the host {host}.", "UNAVAILABLE") from None
        addresses = [str(record[4][0]) for record in records]
        ipv4 = [f"{address}:{port}" for address in addresses if ":" not in address]
        found |= dict.fromkeys(ipv4 or [f"[{address}]:{port}" for address in addresses])
    if not any(address.startswith("[") for address in found):
        return "ipv4:" + ",".join(found)
    return "ipv6:" + ",".join(re.sub(r"^([0-9.]+)", r"[::ffff:\1]", address) for address in found)


def _credentials(
    ca: FilePath | None, cert: FilePath | None, key: FilePath | None
) -> grpc.ChannelCredentials:
    if (cert is None) != (key is None):
        raise InputError("A client certificate needs both its certificate and its key.")
    return grpc.ssl_channel_credentials(
        _read_pem(ca, "CERTIFICATE"), _read_pem(key, "PRIVATE KEY"), _read_pem(cert, "CERTIFICATE")
    )


def _read_pem(path: FilePath | None, label: str) -> bytes | None:
    if path is None:
        return None
    try:
        content = Path(path).read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    if f"{label}-----".encode() not in content:
        raise InputError(f"{path} holds no PEM {label.lower()}.")
    return content

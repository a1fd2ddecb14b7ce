"""TLS and bearer tokens. A setting that cannot be honoured is an error, never a fallback."""

import hashlib
import hmac
import logging
import ssl
from dataclasses import dataclass
from pathlib import Path

import grpc

from tictactoe_game import InputError
from tictactoe_server._errors import RefusalError
from tictactoe_server._logs import log
from tictactoe_server._model_files import stamp_of
from tictactoe_server._settings import Settings
from tictactoe_support.tokens import read_tokens


@dataclass(frozen=True)
class Tls:
    """The same identity and trust, in the form that each port needs."""

    for_grpc: grpc.ServerCredentials
    for_http: ssl.SSLContext


def load_tls(settings: Settings) -> Tls | None:
    cert, key, client_ca = settings.tls_cert, settings.tls_key, settings.tls_client_ca
    if not (cert or key or client_ca):
        return None
    if not (cert and key):
        raise InputError("TLS needs both --tls-cert and --tls-key.")

    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    try:
        context.load_cert_chain(cert, key, password=lambda: b"")  # or it would prompt for one
    except OSError as error:
        raise InputError(
            f"--tls-cert {cert} and --tls-key {key} are not a PEM certificate "
            "and its unencrypted key."
        ) from error
    if client_ca:
        context.verify_mode = ssl.CERT_REQUIRED
        try:
            context.load_verify_locations(client_ca)
        except OSError as error:
            raise InputError(f"--tls-client-ca {client_ca} holds no PEM certificate.") from error
    credentials = grpc.ssl_server_credentials(
        [(key.read_bytes(), cert.read_bytes())],
        root_certificates=client_ca.read_bytes() if client_ca else None,
        require_client_auth=client_ca is not None,
    )
    return Tls(credentials, context)


class Tokens:
    """The tokens of a file. Only their digests are kept: equal in length, and safe in a dump."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._stamp = stamp_of(path)
        self._digests = self._read()

    def refresh(self) -> None:
        """Take up a changed file. If it is unusable, the last tokens stay in force."""
        if (stamp := stamp_of(self._path)) == self._stamp:
            return
        self._stamp = stamp
        try:
            self._digests = self._read()
        except (InputError, OSError) as error:
            log("token file refused", logging.ERROR, cause=error)
        else:
            log("tokens reloaded", count=len(self._digests))

    def check(self, authorization: str) -> None:
        scheme, _, token = authorization.partition(" ")
        offered = _digest(token.strip())
        matches = sum(hmac.compare_digest(offered, digest) for digest in self._digests)
        if not matches or scheme.lower() != "bearer":
            raise RefusalError(
                "TOKEN_INVALID",
                "This server needs a valid token, as 'authorization: Bearer TOKEN'.",
            )

    def _read(self) -> list[bytes]:
        return [_digest(token) for token in read_tokens(self._path)]


def _digest(token: str) -> bytes:
    return hashlib.sha256(token.encode(errors="replace")).digest()

"""TLS. A setting that cannot be honoured is an error, never a fallback."""

import ssl
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import grpc

from tictactoe_game import InputError
from tictactoe_server._settings import Settings


@dataclass(frozen=True)
class Tls:
    """The same identity and trust, in the form that each port needs."""

    for_grpc: Callable[[], grpc.ServerCredentials]  # making them starts gRPC, which cannot fork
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
    credentials = partial(
        grpc.ssl_server_credentials,
        [(key.read_bytes(), cert.read_bytes())],
        root_certificates=client_ca.read_bytes() if client_ca else None,
        require_client_auth=client_ca is not None,
    )
    return Tls(credentials, context)

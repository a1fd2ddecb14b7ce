"""The server's settings, and their defaults. The command's help describes each."""

import re
from dataclasses import dataclass
from ipaddress import IPv4Network, IPv6Network, ip_network
from pathlib import Path

from tictactoe_game import InputError

LEAST_MB_FOR_A_WORKER = 64

_ORIGIN = re.compile(r"\*|null|https?://[^/\s?#@]+")


@dataclass(frozen=True)
class Settings:
    models: tuple[Path, ...] = ()
    with_bundled: bool = False
    default_models: tuple[str, ...] = ()
    routing: Path | None = None
    poll_seconds: float = 1.0
    providers: tuple[str, ...] = ()
    model_threads: int = 1

    host: str = "127.0.0.1"
    port: int = 50051
    http_port: int = 8080
    probe_port: int | None = None
    cors_origins: tuple[str, ...] = ()
    trusted_proxies: tuple[IPv4Network | IPv6Network, ...] = ()
    drain_seconds: float = 0.0
    max_connection_age_seconds: float | None = None

    workers: int = 1
    memory_budget_mb: int = 256
    search: bool = True
    search_threads: int = 2
    analysis_threads: int = 1
    default_search_ms: int = 1000
    max_search_ms: int = 30_000

    tls_cert: Path | None = None
    tls_key: Path | None = None
    tls_client_ca: Path | None = None
    token_file: Path | None = None

    log_format: str = "text"
    log_level: str = "info"
    access_log: bool = False

    capture: Path | None = None
    capture_rate: float = 0.1
    capture_mb: float = 100

    def __post_init__(self) -> None:
        if not 0 < self.default_search_ms <= self.max_search_ms:
            raise InputError(
                "--default-search-ms must be 1 or more, and may not exceed --max-search-ms."
            )
        if not 0 <= self.capture_rate <= 1:
            raise InputError(f"--capture-rate is a share from 0 to 1, not {self.capture_rate:g}.")
        if not 0.01 <= self.capture_mb <= 1e6:
            raise InputError(
                f"--capture-mb must be from 0.01 to a million, not {self.capture_mb:g}."
            )
        if self.worker_memory_mb < LEAST_MB_FOR_A_WORKER:
            raise InputError(
                f"{self.workers} workers need a --memory-budget-mb of at least "
                f"{self.workers * LEAST_MB_FOR_A_WORKER}."
            )

    @property
    def worker_memory_mb(self) -> int:
        return self.memory_budget_mb // self.workers

    def address(self, port: int) -> str:
        return f"[{self.host}]:{port}" if ":" in self.host else f"{self.host}:{port}"


def read_origin(text: str) -> str:
    origin = text.lower().removesuffix("/")
    if origin.startswith("file:"):
        raise InputError(
            "A page in a file has no origin of its own for --cors-origin; serve it over HTTP."
        )
    if not _ORIGIN.fullmatch(origin):
        raise InputError(
            f"--cors-origin takes an origin such as https://example.com, not {text!r}."
        )
    return origin


def read_network(text: str) -> IPv4Network | IPv6Network:
    try:
        return ip_network(text.strip(), strict=False)
    except ValueError:
        raise InputError(
            f"--trusted-proxy takes an address, or a network such as 10.0.0.0/8, not {text!r}."
        ) from None

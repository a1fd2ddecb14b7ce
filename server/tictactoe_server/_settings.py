"""The server's settings. The command's help describes each."""

from dataclasses import dataclass
from pathlib import Path

from tictactoe_game import InputError


@dataclass(frozen=True)
class Settings:
    models: tuple[Path, ...]
    with_bundled: bool
    default_models: tuple[str, ...]
    routing: Path | None
    poll_seconds: float

    host: str
    port: int
    http_port: int
    probe_port: int | None
    cors_origins: tuple[str, ...]
    drain_seconds: float
    max_connection_age_seconds: float | None

    memory_budget_mb: int
    search: bool
    search_threads: int
    default_search_ms: int
    max_search_ms: int

    tls_cert: Path | None
    tls_key: Path | None
    tls_client_ca: Path | None
    token_file: Path | None

    log_format: str
    log_level: str

    def __post_init__(self) -> None:
        if self.default_search_ms > self.max_search_ms:
            raise InputError("--default-search-ms may not exceed --max-search-ms.")

    def address(self, port: int) -> str:
        return f"[{self.host}]:{port}" if ":" in self.host else f"{self.host}:{port}"

"""The real server, inside another program's process."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Self

from tictactoe_game import InputError
from tictactoe_server._settings import Settings, read_origin

if TYPE_CHECKING:
    from tictactoe_server._server import Server

_Path = str | os.PathLike[str]


class LocalServer:
    """Serves on free loopback ports from `start` to `stop`, or for the length of a `with` block.

    The arguments are those of `tictactoe-server`, whose `TICTACTOE_*` variables it ignores. It
    logs to the logger `tictactoe`, and sets up no handler for that or for any signal.
    """

    address: str
    """Of the gRPC port, as `Client` takes it. It is set by `start`."""

    http_address: str

    def __init__(
        self,
        models: Iterable[_Path] | _Path = (),
        *,
        search: bool = True,
        with_bundled: bool = False,
        default_models: Iterable[str] = (),
        routing: _Path | None = None,
        token_file: _Path | None = None,
        cors_origins: Iterable[str] = (),
        default_search_ms: int | None = None,
        max_search_ms: int = Settings.max_search_ms,
        poll_seconds: float = Settings.poll_seconds,
        access_log: bool = False,
        providers: Iterable[str] = (),
        model_threads: int = Settings.model_threads,
        capture: _Path | None = None,
        capture_rate: float = Settings.capture_rate,
        capture_mb: float = Settings.capture_mb,
    ) -> None:
        self._settings = Settings(
            models=tuple(map(Path, [models] if isinstance(models, str | os.PathLike) else models)),
            with_bundled=with_bundled,
            default_models=tuple(default_models),
            routing=None if routing is None else Path(routing),
            port=0,
            http_port=0,
            cors_origins=tuple(map(read_origin, cors_origins)),
            search=search,
            default_search_ms=default_search_ms or min(Settings.default_search_ms, max_search_ms),
            max_search_ms=max_search_ms,
            poll_seconds=poll_seconds,
            token_file=None if token_file is None else Path(token_file),
            access_log=access_log,
            providers=tuple(providers),
            model_threads=model_threads,
            capture=None if capture is None else Path(capture),
            capture_rate=capture_rate,
            capture_mb=capture_mb,
        )
        self._server: Server | None = None

    @property
    def url(self) -> str:
        """Of the HTTP port."""
        return f"http://{self.http_address}"

    def start(self) -> Self:
        """Return once it is ready. A model that cannot be served is an `InputError`."""
        from tictactoe_server._server import Server  # the package must import without its extra

        if self._server:
            return self
        for path in self._settings.models:
            if not path.exists():
                raise InputError(f"The model file or folder {path} does not exist.")
        self._server = server = Server(self._settings)
        server.start()
        try:
            if server.store.loader.problems:
                raise InputError(" ".join(server.store.loader.problems))
            server.warm_up()
        except BaseException:
            self.stop()
            raise
        server.report_ready()
        self.address, self.http_address = server.addresses["grpc"], server.addresses["http"]
        return self

    def stop(self) -> None:
        """Answer the calls under way, cutting searches short, and end every thread."""
        server, self._server = self._server, None
        if server:
            server.report_draining()
            server.stop(search_seconds=0)
            server.join()

    def __enter__(self) -> Self:
        return self.start()

    def __exit__(self, *_exception: object) -> None:
        self.stop()

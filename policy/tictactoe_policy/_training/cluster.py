"""Self-play on a Dask cluster. Its scheduler gives a lost worker's games to the others."""

import asyncio
import time
from collections.abc import Callable
from concurrent.futures import Executor
from contextlib import suppress

from distributed import Client, WorkerPlugin

from tictactoe_game import InputError
from tictactoe_search import warm_up

_CONNECT_SECONDS = 10
_LOOK_SECONDS = 0.5
_PATIENCE_SECONDS = 600


class _WarmUp(WorkerPlugin):  # type: ignore[misc]
    """Each worker compiles the engine before it takes games, also one that joins later."""

    async def setup(self, worker: object) -> None:
        await asyncio.to_thread(warm_up)  # its heartbeats go on meanwhile


class Cluster:
    def __init__(self, address: str, warn: Callable[[str], object]) -> None:
        try:
            self._client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except ValueError as error:
            raise InputError(
                f"{address} is not a scheduler's address, as tcp://HOST:8786."
            ) from error
        except OSError as error:
            raise ConnectionError(f"No Dask scheduler answers at {address}.") from error
        self.executor: Executor = self._client.get_executor(pure=False)
        self._address, self._warn, self._plugin = address, warn, f"warm-up-{self._client.id}"
        self._empty_since: float | None = None

    def warm_up(self) -> None:
        """Before the run's clock starts."""
        self.check()
        while self._empty_since is not None:
            time.sleep(_LOOK_SECONDS)
            self.check()
        try:
            self._client.register_plugin(_WarmUp(), self._plugin)
        except ImportError as error:
            raise ChildProcessError(
                f"A worker cannot start the engine ({error}); install the same version on each."
            ) from error

    def check(self) -> None:
        try:
            has_workers = bool(self._client.nthreads())
        except Exception as error:  # Dask has several ways to say so
            raise ConnectionError(f"The Dask scheduler at {self._address} has gone.") from error
        minutes = _PATIENCE_SECONDS // 60
        if has_workers:
            self._empty_since = None
        elif self._empty_since is None:
            self._empty_since = time.monotonic()
            self._warn(
                f"The cluster has no worker; waiting up to {minutes} minutes for one. "
                f"Start some with: dask worker {self._address} --nworkers -1 --nthreads 1"
            )
        elif time.monotonic() > self._empty_since + _PATIENCE_SECONDS:
            raise ConnectionError(f"The cluster has had no worker for {minutes} minutes.")

    def close(self) -> None:
        with self._client, suppress(Exception):  # the scheduler may have gone
            self._client.unregister_worker_plugin(self._plugin)

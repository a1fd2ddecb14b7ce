"""Where self-play runs: in processes of this machine, or on a Dask cluster. Both are executors."""

import os
import signal
import threading
import time
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor, Executor
from contextlib import AbstractContextManager, contextmanager

import loky

from tictactoe_game import InputError
from tictactoe_search import warm_up
from tictactoe_support.commands import require_extra

_CONNECT_SECONDS = 10
_ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


def workers_for(count: int | None, scheduler: str | None) -> AbstractContextManager[Executor]:
    return _processes(count or loky.cpu_count()) if scheduler is None else _cluster(scheduler)


@contextmanager
def _processes(count: int) -> Iterator[Executor]:
    """The standard library's pool would run the caller's script again in each worker."""
    warm_up()  # or each worker would compile the engine for itself
    pool = loky.ProcessPoolExecutor(
        count, initializer=_follow, initargs=(os.getpid(),), env=_ONE_THREAD
    )
    try:
        yield pool
    except BrokenExecutor as error:
        raise ChildProcessError("A worker died; it may have run out of memory.") from error
    finally:
        pool.shutdown(kill_workers=True)


def _follow(parent: int) -> None:
    """The parent answers Ctrl-C, and a worker ends when it does."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def _cluster(address: str) -> Iterator[Executor]:
    """The scheduler gives a lost worker's games to the others."""
    require_extra("cluster", "distributed")
    from distributed import Client

    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except ValueError as error:
        raise InputError(f"{address} is not a scheduler's address, as tcp://HOST:8786.") from error
    except OSError as error:
        raise ConnectionError(f"No Dask scheduler answers at {address}.") from error
    with client:
        client.wait_for_workers(1)
        client.submit(warm_up, pure=False).result()  # before the clock starts
        yield client.get_executor(pure=False)

"""Where self-play runs: in processes of this machine, or on a Dask cluster."""

import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Executor
from contextlib import closing, contextmanager
from typing import NamedTuple

import loky

from tictactoe_search import warm_up
from tictactoe_support.commands import require_extra

_ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
# A line network's workers load torch after their first task. loky would take that for a leak.
_ROOM_FOR_TORCH = {"LOKY_MAX_MEMORY_LEAK_SIZE": "2e9"}


class Workers(NamedTuple):
    """Whoever waits for them calls `check` every so often. It raises if no result can come."""

    executor: Executor
    check: Callable[[], None] = lambda: None


@contextmanager
def workers_for(
    count: int | None, scheduler: str | None, warn: Callable[[str], object]
) -> Iterator[Workers]:
    if scheduler is None:
        with _processes(count or loky.cpu_count()) as pool:
            yield Workers(pool)
        return
    require_extra("cluster", "distributed")
    from tictactoe_policy._training.cluster import Cluster

    with closing(Cluster(scheduler, warn)) as cluster:
        cluster.warm_up()
        yield Workers(cluster.executor, cluster.check)


@contextmanager
def _processes(count: int) -> Iterator[Executor]:
    """The standard library's pool would run the caller's script again in each worker."""
    warm_up()  # or each worker would compile the engine for itself
    pool = loky.ProcessPoolExecutor(
        count, initializer=_follow, initargs=(os.getpid(),), env=_ONE_THREAD | _ROOM_FOR_TORCH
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

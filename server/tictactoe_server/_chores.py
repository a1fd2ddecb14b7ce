"""Tasks that repeat, each on a thread of its own."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from tictactoe_server._logs import log

_PATIENCE_SECONDS = 0.02


class Chores:
    def __init__(self) -> None:
        self._stopped = threading.Event()
        self._threads: dict[threading.Thread, threading.Lock] = {}

    def repeat(self, name: str, seconds: float, *tasks: Callable[[], None]) -> None:
        """On the clock's own beat, so that all the workers revoke a token at one moment."""
        busy = threading.Lock()

        def loop() -> None:
            while not self._stopped.wait(seconds - time.monotonic() % seconds):
                for task in tasks:
                    with busy:
                        try:
                            task()
                        except Exception as error:
                            log("background task failed", logging.ERROR, error=error, task=name)

        thread = threading.Thread(target=loop, name=name, daemon=True)
        self._threads[thread] = busy
        thread.start()

    @contextmanager
    def paused(self) -> Iterator[bool]:
        """Whether no task is under way. If so, none starts during the block."""
        with ExitStack() as held:
            for busy in self._threads.values():
                if not busy.acquire(timeout=_PATIENCE_SECONDS):
                    yield False
                    return
                held.callback(busy.release)
            yield True

    def stop(self) -> None:
        self._stopped.set()

    def join(self) -> None:
        for thread in self._threads:
            thread.join()

"""gRPC's worker threads, with a bounded queue and a guard against callers that stall."""

import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from queue import SimpleQueue
from typing import Any, TypeVar

import grpc

_Message = TypeVar("_Message")

_MAX_QUEUED = 192

# How long a caller may take over its request, and how long once stalled callers pile up.
_PATIENCE_SECONDS = 5.0
_CROWDED_PATIENCE_SECONDS = 0.15

# grpcio only counts calls by their futures, for a limit that is not set here.
_DONE: Future[Any] = Future()
_DONE.set_result(None)


class GuardedPool(ThreadPoolExecutor):
    """grpcio asks for this base class. Its queue is unbounded and slow, so none of it is used."""

    def __init__(self, name: str, threads: int) -> None:
        super().__init__(1)
        self._thread_count = threads
        self._calls: SimpleQueue[tuple[Callable[..., Any], tuple[Any, ...]]] = SimpleQueue()
        self._reading: dict[grpc.ServicerContext, float] = {}
        self._shedding_thread: int | None = None
        for _ in range(threads):
            threading.Thread(target=self._work, name=name, daemon=True).start()

    def submit(self, function: Callable[..., Any], /, *args: Any, **_: Any) -> Future[Any]:
        if self._calls.qsize() < _MAX_QUEUED:
            self._calls.put((function, args))
        else:
            # Run the handler here and now: it sees `is_shedding`, and refuses without reading.
            self._shedding_thread = threading.get_ident()
            function(*args)
        return _DONE

    @property
    def is_shedding(self) -> bool:
        return self._shedding_thread == threading.get_ident()

    def read(self, requests: Iterator[_Message], context: grpc.ServicerContext) -> _Message | None:
        """Wait for the caller's next message, where `cancel_stalled` can end the wait."""
        self._reading[context] = time.monotonic()
        try:
            return next(requests, None)
        finally:
            del self._reading[context]

    def cancel_stalled(self) -> None:
        reading = self._reading.copy()
        is_crowded = len(reading) > self._thread_count // 2
        patience = _CROWDED_PATIENCE_SECONDS if is_crowded else _PATIENCE_SECONDS
        for context, since in reading.items():
            if time.monotonic() - since > patience:
                context.cancel()

    def _work(self) -> None:
        while True:
            function, args = self._calls.get()
            function(*args)
            del function, args  # or an idle thread would keep its last call alive

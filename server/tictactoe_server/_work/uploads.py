"""The few places in which a large request may be uploaded. The rest meet backpressure."""

import math
import threading
import time
from collections.abc import Callable

from tictactoe_server._work.fair_queue import FairQueue

# How long an upload may show no progress while others wait for its place.
_PATIENCE_SECONDS = 1.0

# A place rests after its request is refused, or callers who try again at once would take all the
# processor for uploads that come to nothing.
_REST_SECONDS = 0.15


class Upload:
    """`start` is called when it has a place, and `cancel` if it stalls there; on any thread."""

    def __init__(self, connection: str, start: Callable[[], None], cancel: Callable[[], None]):
        self.connection, self.start, self.cancel = connection, start, cancel
        self.progressed_at = math.inf

    def forget_caller(self) -> None:
        """The callbacks refer back to this, and a cycle would hold memory until it is collected."""
        self.start = self.cancel = lambda: None

    def note_progress(self) -> None:
        self.progressed_at = time.monotonic()


class Uploads:
    def __init__(self, places: int, most_waiting: int) -> None:
        self._places, self._most_waiting = places, most_waiting
        self._lock = threading.Lock()
        self._waiting: FairQueue[Upload] = FairQueue()
        self._arrivals: dict[Upload, None] = {}  # the same, by their arrival
        self._active: set[Upload] = set()
        self._resting_until: list[float] = []

    @property
    def waiting(self) -> int:
        return len(self._waiting)

    @property
    def is_busy(self) -> bool:
        return bool(self._active or self._waiting)

    @property
    def is_full(self) -> bool:
        """A port that has backpressure should take up no more bulky calls for now."""
        return len(self._waiting) >= self._most_waiting

    def join(self, upload: Upload) -> None:
        with self._lock:
            if self._waiting or not self._has_place():
                self._waiting.add(upload.connection, upload)
                self._arrivals[upload] = None
                return
            self._occupy(upload)
        upload.start()

    def leave(self, upload: Upload, *, was_refused: bool = False) -> None:
        with self._lock:
            if upload in self._arrivals:
                self._stop_waiting(upload)
            elif upload in self._active and was_refused:
                self._resting_until.append(time.monotonic() + _REST_SECONDS)
            self._active.discard(upload)
        upload.forget_caller()
        if self._waiting:
            self._fill_places()

    def tend(self) -> None:
        """A stalled upload's place goes to the latest arrival: those before it may stall too."""
        now = time.monotonic()
        with self._lock:
            self._resting_until = [until for until in self._resting_until if until > now]
            stalled = [u for u in self._active if now - u.progressed_at > _PATIENCE_SECONDS]
            swaps = list(zip(stalled, reversed(self._arrivals), strict=False))
            for old, new in swaps:
                self._active.remove(old)
                self._stop_waiting(new)
                self._occupy(new)
        for old, new in swaps:
            old.cancel()
            new.start()
        self._fill_places()

    def _fill_places(self) -> None:
        starting = []
        with self._lock:
            while self._waiting and self._has_place():
                starting.append(self._waiting.take(next(iter(self._waiting.owners()))))
                self._stop_waiting(starting[-1])
                self._occupy(starting[-1])
        for upload in starting:
            upload.start()

    def _has_place(self) -> bool:
        return len(self._active) + len(self._resting_until) < self._places

    def _occupy(self, upload: Upload) -> None:
        self._active.add(upload)
        upload.note_progress()

    def _stop_waiting(self, upload: Upload) -> None:
        self._waiting.remove(upload.connection, upload)
        self._arrivals.pop(upload, None)

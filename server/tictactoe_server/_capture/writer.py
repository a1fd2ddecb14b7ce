"""Putting captures into words and onto the disk, on a thread that no call waits for."""

import logging
import threading
from collections import deque
from collections.abc import Callable
from time import perf_counter
from typing import Any

import orjson

from tictactoe_server._capture.folder import CaptureFolder
from tictactoe_server._logs import log

Entry = Callable[[], dict[str, Any]]
"""Makes a line's fields."""

_MOST_WAITING = 20_000

# It shares the interpreter with the calls, so it takes a twentieth of the time, in short turns.
_TURN_SECONDS, _REST_SECONDS = 0.001, 0.02
_FLUSH_SECONDS = 3.0


class CaptureWriter:
    def __init__(self, folder: CaptureFolder) -> None:
        self._folder, self._is_failing = folder, False
        self._waiting: deque[Entry] = deque()
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._write, name="capture", daemon=True)

    @property
    def room(self) -> int:
        """For how many more entries."""
        return max(0, _MOST_WAITING - len(self._waiting))

    def add(self, entry: Entry) -> None:
        self._waiting.append(entry)

    def start(self) -> None:
        self._thread.start()

    def close(self) -> None:
        """Write what waits. A disk that hangs does not hold up the exit."""
        self._closing.set()
        if self._thread.is_alive():
            self._thread.join(_FLUSH_SECONDS)

    def _write(self) -> None:
        while not self._closing.wait(_REST_SECONDS) or self._waiting:
            if not self._waiting:
                continue
            try:
                self._folder.write(self._lines_of_a_turn())
            except Exception as error:
                if not self._is_failing:
                    log("capture failing", logging.WARNING, cause=error)
                self._is_failing = True
            else:
                if self._is_failing:
                    log("capture working again")
                self._is_failing = False

    def _lines_of_a_turn(self) -> list[bytes]:
        lines, end = [], perf_counter() + _TURN_SECONDS
        while self._waiting and perf_counter() < end:
            lines.append(orjson.dumps(self._waiting.popleft()(), option=orjson.OPT_APPEND_NEWLINE))
        return lines

"""Writing lines to a stream that may be full, slow or closed, without ever waiting for it.

With `QueueHandler`, a stalled stream would hold the lock of Python's buffer, and hang the exit.
"""

import os
import select
import threading
import time
from typing import TextIO

_MOST_WAITING_BYTES = 1 << 20

# Under load, lines then go out together, and not at the cost of a switch of threads for each.
_REST_SECONDS = 0.002


class LogWriter:
    """A thread does the writing. Lines that cannot wait for it, or be written, count as `lost`."""

    def __init__(self, stream: TextIO | None) -> None:
        self.lost = 0
        self._stream = stream
        self._lines: list[bytes] = []
        self._waiting_bytes = 0
        self._changed = threading.Condition()
        threading.Thread(target=self._write_lines, name="log", daemon=True).start()

    def write(self, line: str) -> None:
        content = f"{line}\n".encode(errors="backslashreplace")
        with self._changed:
            if self._waiting_bytes + len(content) > _MOST_WAITING_BYTES:
                self.lost += 1
                return
            self._lines.append(content)
            self._waiting_bytes += len(content)
            self._changed.notify_all()

    def flush(self, seconds: float) -> None:
        with self._changed:
            self._changed.wait_for(lambda: not self._waiting_bytes, seconds)

    def _write_lines(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._lines)
                lines, self._lines = self._lines, []
            content = b"".join(lines)
            unwritten = self._write(content)
            with self._changed:
                self.lost += unwritten.count(b"\n")
                self._waiting_bytes -= len(content)
                self._changed.notify_all()
            time.sleep(_REST_SECONDS)

    def _write(self, content: bytes) -> bytes:
        """Past Python's buffer, whose lock another thread could wait for. Return what is left."""
        while content and self._stream:
            try:
                content = content[os.write(self._stream.fileno(), content) :]
            except BlockingIOError:
                select.select([], [self._stream], [])
            except OSError:
                break
        return content

"""Writing lines to a stream that may be full, slow or closed, without ever waiting for it."""

import os
import select
import threading
from collections import deque
from typing import TextIO

_MOST_WAITING_BYTES = 1 << 20


class LogWriter:
    """A thread does the writing. Lines that cannot wait for it, or be written, count as `lost`."""

    def __init__(self, stream: TextIO | None) -> None:
        self.lost = 0
        self._stream = stream
        self._lines: deque[bytes] = deque()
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
                content = self._lines.popleft()
            was_written = self._write(content)
            with self._changed:
                self.lost += not was_written
                self._waiting_bytes -= len(content)
                self._changed.notify_all()

    def _write(self, content: bytes) -> bool:
        """Past Python's buffer, whose lock another thread could wait for."""
        while content and self._stream:
            try:
                content = content[os.write(self._stream.fileno(), content) :]
            except BlockingIOError:
                select.select([], [self._stream], [])
            except OSError:
                break
        return not content

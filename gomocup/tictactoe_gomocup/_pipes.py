"""The lines from the manager, and those to it."""

import os
import threading
from collections.abc import Callable, Iterator
from queue import Queue
from typing import NoReturn, Self

from tictactoe_support.streams import take_stream

_LONGEST_LINE, _MOST_WAITING_LINES = 4096, 1000


class Pipes:
    def __init__(self, incoming: int, outgoing: int) -> None:
        """It takes over these descriptors."""
        self._input = os.fdopen(incoming, encoding="utf-8-sig", errors="replace")
        self._output = os.fdopen(outgoing, "wb")
        self._lines: Queue[str | None] = Queue(_MOST_WAITING_LINES)

    @classmethod
    def standard(cls) -> Self:
        """Nothing else may write: managers take any line for a reply, even on standard error."""
        os.close(take_stream(2))
        return cls(take_stream(0), take_stream(1))

    def lines(self, on_arrival: Callable[[str], None]) -> Iterator[str]:
        """`on_arrival` sees each line at once, even while the engine thinks."""

        def read() -> None:
            try:
                while line := self._input.readline(_LONGEST_LINE):
                    if line := line.strip():
                        on_arrival(line)
                        self._lines.put(line)
            finally:
                self._lines.put(None)

        threading.Thread(target=read, daemon=True).start()
        return iter(self._lines.get, None)

    def write(self, line: str) -> None:
        try:
            self._output.write(f"{' '.join(line.split())}\n".encode("ascii", "replace"))
            self._output.flush()
        except OSError:  # the manager has gone
            self.hang_up(1)

    def hang_up(self, status: int) -> NoReturn:
        """Python's own exit aborts the process if a thread is inside the compiler."""
        os._exit(status)

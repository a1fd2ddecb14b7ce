"""Numbers that the server's processes share. Each writes its own, and reads them all.

prometheus_client's multiprocess mode costs a call over three times as much, and needs a writable
folder. It also has no place for the phase and the heartbeats.
"""

import json
import mmap
import struct
import threading
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self, TypeAlias

Key = tuple[str, ...]
Row: TypeAlias = "memoryview[float]"

_SIZE = 16 << 20  # for about 80,000 rows; only the pages in use take memory
_END = struct.Struct("Q")  # at the start: where the next entry goes
_ENTRY = struct.Struct("II")  # the bytes of its key, and of its row


class SharedCounters:
    """Named rows of numbers, in memory that forks share. A worker's outlasts the worker."""

    def __init__(self) -> None:
        self._memory = memoryview(mmap.mmap(-1, _SIZE))
        self._end = self._memory[: _END.size].cast("Q")
        self._end[0] = self._read_to = _END.size
        self._rows: dict[Key, Row] = {}
        self._lock = threading.RLock()

    def row(self, *key: str, width: int = 1) -> Row:
        """Find it, or add one of zeros. Only their writer may add."""
        if key in self._rows:
            return self._rows[key]
        with self._lock:
            self._catch_up()
            if key not in self._rows:
                self._append(key, width)
            return self._rows[key]

    def rows(self, kind: str) -> dict[Key, Row]:
        """Those whose key starts with `kind`, by the rest of it."""
        with self._lock:
            self._catch_up()
            return {key[1:]: row for key, row in self._rows.items() if key[0] == kind}

    def _append(self, key: Key, width: int) -> None:
        name = json.dumps(key).encode()
        name += b" " * (-len(name) % 8)  # a number that is aligned is written in one piece
        entry = _ENTRY.pack(len(name), 8 * width) + name + bytes(8 * width)
        start = self._end[0]
        if start + len(entry) > _SIZE:  # then this process alone knows of it
            self._rows[key] = memoryview(bytearray(8 * width)).cast("d")
            return
        self._memory[start : start + len(entry)] = entry
        self._end[0] += len(entry)  # last, so that no reader meets half an entry
        self._catch_up()

    def _catch_up(self) -> None:
        while self._read_to < self._end[0]:
            key_size, row_size = _ENTRY.unpack_from(self._memory, self._read_to)
            row_at = self._read_to + _ENTRY.size + key_size
            key = tuple(json.loads(bytes(self._memory[row_at - key_size : row_at])))
            self._rows[key] = self._memory[row_at : row_at + row_size].cast("d")
            self._read_to = row_at + row_size


@dataclass(frozen=True)
class ServerCounters:
    """`lead` is that of the process that the operator started. With one worker, it is the only."""

    own: SharedCounters
    lead: SharedCounters
    workers: Sequence[SharedCounters] = field(default=())

    @classmethod
    def for_workers(cls, count: int) -> Self:
        lead = SharedCounters()
        return cls(lead, lead, [SharedCounters() for _ in range(count if count > 1 else 0)])

    def each(self, kind: str) -> dict[Key, list[list[float]]]:
        """A copy of every process's rows of a kind."""
        found: dict[Key, list[list[float]]] = {}
        for counters in (self.lead, *self.workers):
            for key, row in counters.rows(kind).items():
                found.setdefault(key, []).append(list(row))
        return found

    def totals(self, kind: str) -> dict[Key, list[float]]:
        return {key: sum_of(rows) for key, rows in self.each(kind).items()}


def sum_of(rows: Sequence[Sequence[float]]) -> list[float]:
    return [sum(column) for column in zip(*rows, strict=True)]

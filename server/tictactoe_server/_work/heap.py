"""Giving freed memory back to the system, so that the budget holds for the process too.

A flood leaves small, lasting objects among the large buffers that it frees. glibc then keeps the
gaps, and takes new memory for the next buffers: in time, as much again as the calls hold.
"""

import ctypes
import mmap
import platform
from pathlib import Path

_STATM = Path("/proc/self/statm")


def can_trim_heap() -> bool:
    return _STATM.exists() and platform.libc_ver()[0] == "glibc"


class HeapTrimmer:
    """Trims only after `growth` bytes, as a page that was given back is slow to use again."""

    def __init__(self, growth: int) -> None:
        self._growth = growth
        self._malloc_trim = ctypes.CDLL(None).malloc_trim
        self._least_resident = _resident_bytes()

    def tend(self) -> None:
        resident = _resident_bytes()
        if resident > self._least_resident + self._growth:
            self._malloc_trim(ctypes.c_size_t(0))
            self._least_resident = _resident_bytes()
        else:
            self._least_resident = min(self._least_resident, resident)


def _resident_bytes() -> int:
    return int(_STATM.read_bytes().split()[1]) * mmap.PAGESIZE

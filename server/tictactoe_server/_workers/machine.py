"""How many workers this machine, or this container, has room for."""

import sys
from contextlib import suppress
from pathlib import Path

# For a worker's own pages, its searches and its share of the budget for calls.
_MB_FOR_A_WORKER = 256

_MEMORY_LIMITS = "/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"

CAN_SHARE_PORTS = sys.platform == "linux"
"""Elsewhere, one of the sockets on a port would get all its connections."""


def workers_that_fit(cores_each: int = 1) -> int:
    """By the cores within the process's affinity and its container's quota."""
    import loky  # it would delay every other start

    most: int = loky.cpu_count() // cores_each if CAN_SHARE_PORTS else 1
    for path in _MEMORY_LIMITS:
        with suppress(OSError, ValueError):  # there is no such file, or no limit in it
            most = min(most, int(Path(path).read_text()) // (_MB_FOR_A_WORKER << 20))
    return max(1, most)

"""Who gets the processor first. Only Linux gives each thread a priority of its own.

Moves always come before the lane. On a single core they must also come before gRPC's network
threads, which in a flood would spend the whole core on refusals. With more cores those threads
have room, and at a low priority they would only lose out to other processes.
"""

import os
import sys
from contextlib import suppress
from pathlib import Path

_LANE_NICENESS = 10
_NETWORK_NICENESS_ON_ONE_CORE, _LANE_NICENESS_ON_ONE_CORE = 14, 19

_NETWORK_THREADS = ("event_engine", "lifeguard")  # any later ones are started by these


def lower_this_lane_thread() -> None:
    if sys.platform == "linux":
        with suppress(OSError):
            os.nice(_LANE_NICENESS_ON_ONE_CORE if _has_one_core() else _LANE_NICENESS)


def lower_network_threads() -> None:
    if not _has_one_core():
        return
    niceness = os.nice(0) + _NETWORK_NICENESS_ON_ONE_CORE
    for task in Path("/proc/self/task").glob("*"):
        with suppress(OSError):
            if (task / "comm").read_text().strip() in _NETWORK_THREADS:
                os.setpriority(os.PRIO_PROCESS, int(task.name), niceness)


def _has_one_core() -> bool:
    return sys.platform == "linux" and len(os.sched_getaffinity(0)) == 1

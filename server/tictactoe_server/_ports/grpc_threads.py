"""How the kernel schedules the threads on which gRPC's core reads and writes.

Each reply wakes one of them, which takes the core from the port's thread to write just that reply.
Under Linux's batch policy it waits its turn, and then writes many: a fifth more calls a second.
It would also wait behind a search or another program, so that policy is only for a busy port.
"""

import os
import sys
from contextlib import suppress
from pathlib import Path

# Calls that shared their turn in one tick of the port, from which it is busy, and then calm again.
_BUSY_CALLS, _CALM_CALLS = 40, 10


class CoreThreads:
    def __init__(self) -> None:
        self._is_busy = False

    def note_calls(self, count: int) -> None:
        if (count >= (_CALM_CALLS if self._is_busy else _BUSY_CALLS)) != self._is_busy:
            self._is_busy = not self._is_busy
            _set_batch_policy(self._is_busy)


def _set_batch_policy(is_on: bool) -> None:
    """Any other policy is the operator's choice. A thread may have ended, or a sandbox refuse."""
    if sys.platform == "linux":
        old, new = (os.SCHED_OTHER, os.SCHED_BATCH) if is_on else (os.SCHED_BATCH, os.SCHED_OTHER)
        with suppress(OSError):
            for task in Path("/proc/self/task").iterdir():
                with suppress(OSError):
                    is_grpcs = (task / "comm").read_bytes() == b"event_engine\n"
                    if is_grpcs and os.sched_getscheduler(int(task.name)) == old:
                        os.sched_setscheduler(int(task.name), new, os.sched_param(0))

import os
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from tests.support import raw
from tictactoe_api.v1 import move_service_pb2 as pb
from tictactoe_server._ports.grpc_threads import CoreThreads


def threads_in_batch_policy():
    names = set()
    for task in Path("/proc/self/task").iterdir():
        with suppress(OSError):  # it has just ended
            if os.sched_getscheduler(int(task.name)) == os.SCHED_BATCH:
                names.add((task / "comm").read_text().strip())
    return names


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has the policy")
def test_only_grpcs_threads_give_way_and_only_while_the_port_is_busy(start_server):
    raw.call(start_server(search=False).address, pb.ListModelsRequest())
    threads, seen = CoreThreads(), []
    for calls in (20, 100, 20, 0):
        threads.note_calls(calls)
        seen.append(threads_in_batch_policy())
    assert seen == [set(), {"event_engine"}, {"event_engine"}, set()]

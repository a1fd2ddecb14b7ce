"""Freed memory goes back to the system, but only once the process has grown."""

import sys

import pytest

from tests.support.commands import output_of
from tictactoe_server._work.heap import can_trim_heap

pytestmark = pytest.mark.skipif(not can_trim_heap(), reason="needs glibc and /proc")

# In a process of its own, whose heap has no gaps yet. The kept buffers pin the 64 MB between them.
LEAVE_GAPS = """
import sys
from tictactoe_server._work.heap import HeapTrimmer, _resident_bytes

trimmer = HeapTrimmer(growth=int(sys.argv[1]) << 20)
buffers = [b"x" * size for _ in range(1024) for size in (64 << 10, 1 << 10)]
del buffers[::2]
before = _resident_bytes()
trimmer.tend()
print((before - _resident_bytes()) / 2**20)
"""


@pytest.mark.parametrize(("growth_mb", "returned_mb"), [(16, 60), (128, 0)])
def test_gaps_in_the_heap_are_given_back_after_enough_growth(growth_mb, returned_mb):
    output = output_of(sys.executable, "-c", LEAVE_GAPS, growth_mb)
    assert float(output) == pytest.approx(returned_mb, abs=8)

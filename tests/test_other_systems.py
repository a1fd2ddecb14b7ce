"""What can be checked of Windows and macOS without them."""

import time

import pytest
from packaging.requirements import Requirement

from tests.support.cases import ROOT
from tests.support.commands import output_of
from tictactoe_support.clocks import finest_of


def test_a_clock_that_ticks_as_on_windows_gives_way_to_a_fine_one():
    def coarse():
        return time.thread_time() // 0.015625 * 0.015625

    fine = iter([5.0, 5.0, 5.000001]).__next__
    assert finest_of(coarse, time.perf_counter) is time.perf_counter
    assert finest_of(fine, time.perf_counter) is fine


@pytest.mark.parametrize(("system", "folder"), [("Windows_NT", "Scripts"), ("", "bin")])
def test_make_finds_the_commands_where_each_system_puts_them(system, folder):
    steps = output_of("make", "--dry-run", "--always-make", f"OS={system}", "serve", cwd=ROOT)
    assert f".venv/{folder}/pip install" in steps
    assert f".venv/{folder}/tictactoe-server" in steps


def test_torch_is_pinned_everywhere_but_on_macos():
    marker = Requirement((ROOT / "constraints.txt").read_text().splitlines()[-1]).marker
    systems = ("linux", "win32", "darwin")
    assert [marker.evaluate({"sys_platform": each}) for each in systems] == [True, True, False]

"""The cache of compiled kernels, in a copy of the package that a test may edit."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import tictactoe_search

# The solver is the quickest kernel to compile. It takes `WIN` from another file.
PROGRAM = """
import numpy as np
from tictactoe_game import GameConfig
from tictactoe_search import StopFlag
from tictactoe_search._exact.solver import _solve_all, solve_moves
values = solve_moves(GameConfig(3), np.array([0b11]), np.array([0b11000]), StopFlag())
print(values.max(), sum(_solve_all.stats.cache_hits.values()))
"""
WIN_WITH_FIVE_MARKS = 10_000_000 - 5


@pytest.fixture
def start(tmp_path):
    source, skipped = Path(tictactoe_search.__file__).parent, shutil.ignore_patterns("__pycache__")
    shutil.copytree(source, tmp_path / source.name, ignore=skipped)
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    environment.pop("COVERAGE_PROCESS_CONFIG", None)

    def start(variables=(), prelude=""):
        command = [sys.executable, "-B", "-c", prelude + PROGRAM]
        return subprocess.Popen(
            command,
            cwd=tmp_path,
            env=environment | dict(variables),
            stdout=subprocess.PIPE,
        )

    return start


def value_and_hits(process):
    return tuple(map(int, process.communicate()[0].split()))


def test_two_may_fill_it_at_once_and_a_change_to_any_file_takes_effect(start, tmp_path):
    for process in [start(), start()]:
        assert value_and_hits(process)[0] == WIN_WITH_FIVE_MARKS
    assert value_and_hits(start()) == (WIN_WITH_FIVE_MARKS, 1)
    values = tmp_path / "tictactoe_search" / "_values.py"
    values.write_text(values.read_text().replace("WIN = 10_000_000", "WIN = 10_000_001"))
    assert value_and_hits(start()) == (WIN_WITH_FIVE_MARKS + 1, 0)
    assert len(list(tmp_path.glob("cache/*/*"))) == 1


@pytest.mark.thorough
def test_a_damaged_file_is_compiled_again_and_replaced(start, tmp_path):
    value_and_hits(start())
    (path,) = tmp_path.glob("cache/*/*")
    whole = path.read_bytes()
    for damaged in (whole[:1000], whole[:1000] + bytes(4096) + whole[5096:]):
        path.write_bytes(damaged)
        assert value_and_hits(start()) == (WIN_WITH_FIVE_MARKS, 0)
    assert value_and_hits(start()) == (WIN_WITH_FIVE_MARKS, 1)


@pytest.mark.thorough
def test_a_full_disk_costs_only_the_compilation(start, tmp_path):
    fill_the_disk = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))"
    assert value_and_hits(start(prelude=fill_the_disk)) == (WIN_WITH_FIVE_MARKS, 0)
    assert not list(tmp_path.glob("cache/*/*"))


@pytest.mark.thorough
def test_with_nowhere_to_write_it_compiles_each_time(start):
    # Root may write anywhere, so leave numba just one place to try, and make that impossible.
    variables = {"NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator"}
    variables["NUMBA_CACHE_DIR"] = "/dev/null/cache"
    assert value_and_hits(start(variables)) == (WIN_WITH_FIVE_MARKS, 0)

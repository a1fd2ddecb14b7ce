import gc
import json
import os
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from tests.support.commands import output_of
from tests.support.servers import ServerInProcess, ServerProcess
from tictactoe_client import Client

# Tests run side by side, so a library's threads would only get in each other's way.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# Or each launch would compile our modules again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False
# Among torch's and numba's objects, collections at the usual pace are costly.
gc.set_threshold(50_000)

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


_COMPILE = """
import gc, tictactoe_game, tictactoe_search
gc.disable()
tictactoe_search.warm_up()
tictactoe_search.Teacher(tictactoe_game.GameConfig(5)).best_moves([[0] * 25])
"""


@pytest.hookimpl(tryfirst=True)
def pytest_collection(session):
    """While the workers collect, their controller fills the engine's cache for them all."""
    if session.config.pluginmanager.has_plugin("dsession"):
        output_of("env", "-u", "COVERAGE_PROCESS_CONFIG", sys.executable, "-c", _COMPILE)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "browser" in item.fixturenames:
            item.add_marker(pytest.mark.thorough)
        if item.path.parent.name == "release":
            item.add_marker(pytest.mark.release)
    items.sort(key=lambda item: not item.get_closest_marker("release"))  # the longest go first


@pytest.fixture(scope="session")
def conformance():
    folder = os.environ.get("TICTACTOE_CONFORMANCE_DIR")
    if not folder:
        pytest.skip("needs other people's data: TICTACTOE_CONFORMANCE_DIR is unset")
    return Path(folder)


@pytest.fixture(scope="session")
def solved_boards(conformance):
    """Every 3x3 board's cells, and its entry in the published data set."""
    boards = json.loads((conformance / "solved-3x3.json").read_text())["boards"]
    return {
        tuple({"X": 1, "O": -1}.get(mark, 0) for mark in entry["state"]): entry
        for entry in boards.values()
    }


@pytest.fixture(scope="session")
def server():
    """The bundled models, as shipped. Tests share it, so none may stop or overload it."""
    with ServerProcess() as process:
        yield process


@pytest.fixture(scope="session")
def client(server):
    with Client(server.address) as connected:
        yield connected


@pytest.fixture
def start_server():
    """Start servers of a test's own, in this process. They take `LocalServer`'s arguments."""
    with ExitStack() as stack:
        yield lambda *models, **settings: stack.enter_context(ServerInProcess(*models, **settings))


@pytest.fixture
def launch_server():
    """Launch the command, for what only a process shows: flags, signals, workers and limits."""
    with ExitStack() as stack:
        yield lambda *flags, **options: stack.enter_context(ServerProcess(*flags, **options))

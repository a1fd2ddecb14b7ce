import json
import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from tests.support.servers import ServerProcess
from tictactoe_client import Client

# Tests run side by side, so a library's threads would only get in each other's way.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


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
    """Start servers of a test's own, which end with it."""
    started = []

    def start(*flags, **options):
        started.append(ServerProcess(*flags, **options))
        return started[-1]

    yield start
    for process in started:
        process.close()

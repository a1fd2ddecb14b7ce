from concurrent.futures import ThreadPoolExecutor

import pytest

from tictactoe_policy._training import workers


@pytest.fixture(autouse=True)
def _a_lone_worker_is_a_thread(monkeypatch):
    """A process takes seconds to import what a small run needs. Several are still processes."""
    processes = workers._processes
    monkeypatch.setattr(
        workers, "_processes", lambda n: ThreadPoolExecutor(1) if n == 1 else processes(n)
    )

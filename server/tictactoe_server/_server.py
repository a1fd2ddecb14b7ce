"""The server as its operator sees it: one start, one readiness and one drain."""

import logging
from collections.abc import Callable
from typing import Any

from tictactoe_server._chores import Chores
from tictactoe_server._counters import ServerCounters
from tictactoe_server._health import Phase, enter
from tictactoe_server._logs import log
from tictactoe_server._settings import Settings
from tictactoe_server._sources import Sources
from tictactoe_server._workers.supervisor import Supervisor
from tictactoe_server._workers.worker import Worker
from tictactoe_support.release import version


class Server:
    """Construction does all that can fail, before any port takes a call."""

    def __init__(self, settings: Settings, on_failure: Callable[[str], None] = log) -> None:
        log("starting", version=version())
        self._settings, self._watchers = settings, Chores()
        self._sources = sources = Sources(settings)
        self._counters = counters = ServerCounters.for_workers(settings.workers)
        enter(counters.lead, Phase.STARTING)
        self._workers = (
            Supervisor(settings, sources, counters, self._watchers, on_failure)
            if settings.workers > 1
            else Worker(settings, sources, counters)
        )
        self.store = sources.store
        self.addresses: dict[str, Any] = {
            name: settings.address(at) for name, at in self._workers.ports.items()
        }

    def start(self) -> None:
        self._sources.watch(self._watchers)
        if isinstance(self._workers, Worker):
            self._listen()

    def warm_up(self, then: Callable[[], None] = lambda: None) -> None:
        """`then` runs once all is loaded, and before any fork."""
        if self._settings.search:
            from tictactoe_search import warm_up

            log("compiling the search engine", note="slow only until it is cached")
            warm_up()
        then()
        if isinstance(self._workers, Supervisor):  # only now, so that they share the engine
            self._listen()

    def report_ready(self) -> None:
        enter(self._counters.lead, Phase.READY)
        models = ",".join(self.store.catalog.models)
        about = self.addresses | self.store.execution_in_a_log
        log("ready", logging.INFO, None, **about, workers=self._settings.workers, models=models)

    def report_draining(self) -> None:
        enter(self._counters.lead, Phase.DRAINING)
        log("draining", seconds=self._settings.drain_seconds)

    def stop(self, search_seconds: float) -> None:
        """Take no more calls, and answer those that were accepted. Searches share that time."""
        enter(self._counters.lead, Phase.STOPPING)
        self._workers.stop(search_seconds)
        self._watchers.stop()
        log("stopped")

    def join(self) -> None:
        """After `stop`, wait for every thread to end. A process that is exiting has no need to."""
        if isinstance(self._workers, Worker):
            self._workers.join()
        self._watchers.join()

    def _listen(self) -> None:
        self._workers.start()
        log("listening", **self.addresses)

"""Putting a server together, starting it and stopping it."""

import logging
import threading
from collections.abc import Callable
from typing import Any

from tictactoe_server._calls.call import Route
from tictactoe_server._calls.metrics import Metrics
from tictactoe_server._calls.records import Observer, write_access_line
from tictactoe_server._calls.tokens import Tokens
from tictactoe_server._calls.tracing import tracing_from_environment
from tictactoe_server._logs import log
from tictactoe_server._methods.inference_service import inference_service
from tictactoe_server._methods.move_service import move_service
from tictactoe_server._models.store import ModelStore
from tictactoe_server._ports.grpc_port import GrpcPort
from tictactoe_server._ports.http_app import http_app, probe_app
from tictactoe_server._ports.http_call import HttpCalls
from tictactoe_server._ports.http_port import HttpPort
from tictactoe_server._ports.listening import ConnectionCaps, listen
from tictactoe_server._ports.tls import load_tls
from tictactoe_server._settings import Settings
from tictactoe_server._vitals import Vitals
from tictactoe_server._work.heap import HeapTrimmer, can_trim_heap
from tictactoe_server._work.memory import MemoryBudget
from tictactoe_server._work.quick import QuickWork
from tictactoe_server._work.scheduler import Scheduler

_TEND_SECONDS = 0.05
_SLACK_SECONDS = 5  # on top of the longest search, for accepted calls to be answered


class Server:
    """Construction does all that can fail, before any port takes a call."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._stopped = threading.Event()
        self._threads: list[threading.Thread] = []

        tls = load_tls(settings)
        self._tokens = Tokens(settings.token_file) if settings.token_file else None
        if settings.port:
            listen(settings.host, settings.port, "--port").close()  # gRPC would not say why
        listener = listen(settings.host, settings.http_port, "--http-port")
        self.store = ModelStore(settings)
        self._vitals = vitals = Vitals(has_models=lambda: bool(self.store.catalog.models))
        self._memory = memory = MemoryBudget(settings.memory_budget_mb)
        self._scheduler = Scheduler(settings.search_threads)
        metrics = Metrics(self.store, vitals)
        self._tracing = tracing_from_environment()
        observers: list[Observer] = [self._tracing.add_span] if self._tracing else []
        observers += [write_access_line] * settings.access_log  # second, to know the trace's id
        routes = [
            Route(
                m,
                metrics.for_method(m.name),
                None if m.is_probe else self._tokens,
                memory,
                observers,
            )
            for m in (*move_service(settings, self.store), *inference_service(self.store, vitals))
        ]

        caps = ConnectionCaps.within(settings.memory_budget_mb)
        self._grpc = GrpcPort(
            settings, routes, QuickWork(self._scheduler), memory, vitals, tls, caps.grpc
        )
        http_calls = HttpCalls(QuickWork(self._scheduler), memory.uploads)
        app = http_app(settings, routes, http_calls, metrics, vitals)
        context = tls.for_http if tls else None
        self._http = [HttpPort("http", app, listener, vitals, context, caps.http)]
        if settings.probe_port is not None:
            listener = listen(settings.host, settings.probe_port, "--probe-port")
            self._http.append(
                HttpPort("probe", probe_app(vitals), listener, vitals, None, caps.probe)
            )

    @property
    def addresses(self) -> dict[str, Any]:
        ports = {"grpc": self._grpc.port} | {port.name: port.port for port in self._http}
        return {name: self._settings.address(port) for name, port in ports.items()}

    def start(self) -> None:
        self._grpc.start()
        for port in self._http:
            port.start()
        log("listening", **self.addresses)
        self._repeat("queues", _TEND_SECONDS, self._scheduler.tend, self._memory.uploads.tend)
        if can_trim_heap():
            self._repeat("heap", _TEND_SECONDS, HeapTrimmer(self._memory.slack).tend)
        self._repeat("models", self._settings.poll_seconds, self.store.refresh)
        if self._tokens:  # apart, so that a model that is slow to load delays no revocation
            self._repeat("tokens", self._settings.poll_seconds, self._tokens.refresh)

    def warm_up(self) -> None:
        if self._settings.search:
            from tictactoe_search import warm_up

            log("compiling the search engine", note="slow only until it is cached")
            warm_up()

    def report_ready(self) -> None:
        self._vitals.wants_calls = True
        log("ready", **self.addresses, models=",".join(self.store.catalog.models))

    def report_draining(self) -> None:
        self._vitals.wants_calls = False
        log("draining", seconds=self._settings.drain_seconds)

    def stop(self, search_seconds: float) -> None:
        """Take no more calls, and answer those that were accepted. Searches share that time."""
        main_port, *probe_ports = self._http
        self._scheduler.finish_within(search_seconds)
        main_port.stop(search_seconds + _SLACK_SECONDS - 1)
        self._grpc.stop(search_seconds + _SLACK_SECONDS - 1)
        main_port.join()
        for port in probe_ports:
            port.stop(0)
        self._stopped.set()
        if self._tracing:
            self._tracing.close()
        log("stopped")

    def join(self) -> None:
        """After `stop`, wait for every thread to end. A process that is exiting has no need to."""
        self._scheduler.close()
        for thread in self._threads:
            thread.join()

    def _repeat(self, name: str, seconds: float, *tasks: Callable[[], None]) -> None:
        def loop() -> None:
            while not self._stopped.wait(seconds):
                for task in tasks:
                    try:
                        task()
                    except Exception as error:
                        log("background task failed", logging.ERROR, error=error, task=name)

        self._threads.append(threading.Thread(target=loop, name=name, daemon=True))
        self._threads[-1].start()

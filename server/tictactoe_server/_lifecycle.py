"""A server's life: check the settings, bind, warm up, serve, drain."""

import gc
import logging
import os
import shlex
import signal
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path
from queue import Empty, SimpleQueue
from shutil import which
from typing import Any

from tictactoe_game import InputError, format_board
from tictactoe_runtime import OnnxPolicy
from tictactoe_server._grpc_port import GrpcPort
from tictactoe_server._http_app import http_app, probe_app
from tictactoe_server._http_port import HttpPort, listen
from tictactoe_server._logs import log
from tictactoe_server._metrics import Metrics
from tictactoe_server._model_store import ModelStore
from tictactoe_server._security import Tokens, load_tls
from tictactoe_server._service import Service
from tictactoe_server._settings import Settings

_LANE_CHECK_SECONDS = 0.05
_SLACK_SECONDS = 5  # on top of the longest search, for accepted calls to finish
_WARM, _STOP = "warm", "stop"


class Server:
    """Construction does all that can fail, before any port takes a call."""

    def __init__(self, settings: Settings) -> None:
        if settings.default_search_ms > settings.max_search_ms:
            raise InputError("--default-search-ms may not exceed --max-search-ms.")
        self._settings = settings
        self._ready = threading.Event()
        self._events: SimpleQueue[str | Exception] = SimpleQueue()  # safe in a signal handler
        self._grace_seconds = settings.max_search_ms // 1000 + _SLACK_SECONDS

        tls = load_tls(settings)
        self._scheme = "https" if tls else "http"
        self._tokens = Tokens(settings.token_file) if settings.token_file else None
        if settings.port:
            listen(settings.host, settings.port, "--port").close()  # gRPC would not say why
        http_listener = listen(settings.host, settings.http_port, "--http-port")
        self._store = ModelStore(settings)
        self._metrics = Metrics(self._store, self._ready)
        self._service = Service(settings, self._store, self._metrics, self._tokens)

        self._grpc = GrpcPort(settings, self._service, tls, self._ready)
        app = http_app(settings, self._service, self._metrics, self._ready)
        context = tls.for_http if tls else None
        self._http = [HttpPort(app, http_listener, context, self._grace_seconds)]
        if settings.probe_port is not None:
            listener = listen(settings.host, settings.probe_port, "--probe-port")
            self._http.append(HttpPort(probe_app(self._ready), listener, None, 1))

    def run(self) -> None:
        """Serve until SIGTERM or Ctrl-C."""
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, lambda *_: self._events.put(_STOP))
        threading.excepthook = _exit_on_failure
        self._grpc.start()
        for port in self._http:
            port.start()
        log("listening", **self._addresses())
        _repeat("lane", _LANE_CHECK_SECONDS, self._service.lane.refuse_overdue)
        _repeat("files", self._settings.poll_seconds, self._reload)
        threading.Thread(target=self._warm_up, name="warm-up", daemon=True).start()

        event = self._next_event()
        if isinstance(event, Exception):
            log("start-up failed", logging.ERROR, error=event)
        elif event == _WARM:
            self._ready.set()
            self._announce()
            self._next_event()
            self._drain()
        self._stop()
        if event != _WARM:
            os._exit(0 if event == _STOP else 1)  # the compiler cannot be interrupted

    def _next_event(self) -> str | Exception:
        while True:
            try:
                # A signal that lands on another thread is handled only when this one wakes.
                return self._events.get(timeout=0.2)
            except Empty:
                continue

    def _warm_up(self) -> None:
        try:
            if self._service.searches:
                log("compiling the search engine", note="slow only until it is cached")
                self._service.searches.warm_up()
        except Exception as error:
            self._events.put(error)
        else:
            gc.freeze()  # or each full collection would walk all that start-up made, in mid-call
            self._events.put(_WARM)

    def _reload(self) -> None:
        self._store.refresh()
        if self._tokens:
            self._tokens.refresh()

    def _addresses(self) -> dict[str, Any]:
        ports = [self._grpc.port, *(port.port for port in self._http)]
        return dict(
            zip(("grpc", "http", "probe"), map(self._settings.address, ports), strict=False)
        )

    def _announce(self) -> None:
        catalog, addresses = self._store.catalog, self._addresses()
        log("ready", **addresses, models=",".join(catalog.models))
        if self._settings.log_format == "json":
            return
        query = _query_to_try(next(iter(catalog.models.values())))
        print(
            f"Serving gRPC on {addresses['grpc']} and the page on "
            f"{self._scheme}://{addresses['http']}/\n"
            f"Try: {query} --address {addresses['grpc']}",
            flush=True,
        )

    def _drain(self) -> None:
        """Go on serving while balancers notice. A second signal cuts the wait short."""
        self._ready.clear()
        log("draining", seconds=self._settings.drain_seconds)
        try:
            self._events.get(timeout=self._settings.drain_seconds)
        except Empty:
            return

    def _stop(self) -> None:
        main_port, *probe_ports = self._http
        main_port.stop()
        self._grpc.stop(self._grace_seconds)
        main_port.join()
        for port in probe_ports:
            port.stop()
        log("stopped")


def _exit_on_failure(failure: threading.ExceptHookArgs) -> None:
    """A server that has lost a port's thread would look healthy, and answer nothing."""
    log("thread failed", logging.ERROR, error=failure.exc_value)
    os._exit(1)


def _query_to_try(model: OnnxPolicy) -> str:
    """A command that works as printed, even where the environment is not activated."""
    neighbour = Path(sys.argv[0]).with_name("tictactoe")
    command = str(neighbour) if neighbour.is_file() and not which("tictactoe") else "tictactoe"
    board = format_board([0] * model.config.cell_count)
    return shlex.join([command, "move", board, "--model", model.name])


def _repeat(name: str, seconds: float, task: Callable[[], None]) -> None:
    def loop() -> None:
        while True:
            time.sleep(seconds)
            try:
                task()
            except Exception as error:
                log("background task failed", logging.ERROR, error=error, task=name)

    threading.Thread(target=loop, name=name, daemon=True).start()

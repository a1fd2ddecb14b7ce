"""The server as a process of its own: signals, standard streams, limits and the exit."""

import gc
import logging
import os
import shlex
import signal
import sys
import threading
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from queue import Empty, SimpleQueue
from shutil import which
from typing import TYPE_CHECKING, NoReturn

from tictactoe_game import format_board
from tictactoe_server._log_writer import LogWriter
from tictactoe_server._logs import configure_logs, exit_at_once, flush_logs, log
from tictactoe_server._settings import Settings
from tictactoe_support.streams import take_stream

if TYPE_CHECKING:
    from tictactoe_server._server import Server

# Libraries read these when they are imported. One worker is for one core, and gRPC's own log
# lines would break the format.
_LIBRARY_DEFAULTS = {"OPENBLAS_NUM_THREADS": "1", "GRPC_VERBOSITY": "NONE"}

# A move takes the interpreter back about ten times. With Python's 5 ms, it would wait that long
# each time for a thread that is reading a long game.
_SWITCH_SECONDS = 0.0002

# Start-up makes many objects and little garbage, so frequent collections only delay it.
# Later, Python's 700 would have it collect in each turn, among the calls in flight.
_START_UP_GC_THRESHOLD, _GC_THRESHOLD = 100_000, 10_000

_WANTED_DESCRIPTORS = 16_384
_WARM, _STOP = "warm", "stop"


class _WorkersError(Exception):
    """They cannot be kept running."""


_Events = SimpleQueue[str | Exception]  # safe to put to in a signal handler


def serve(settings: Settings) -> NoReturn:
    """Serve until SIGTERM or Ctrl-C."""
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: os._exit(0))  # no call has been accepted yet
    gc.set_threshold(_START_UP_GC_THRESHOLD)
    _prepare(settings)
    from tictactoe_server._server import Server

    events = _Events()
    try:
        server = Server(settings, on_failure=lambda cause: events.put(_WorkersError(cause)))
    finally:
        flush_logs()  # before the sentence that says why it cannot start
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: events.put(_STOP))
    server.start()
    threading.Thread(target=_warm_up, args=(server, events), name="warm-up", daemon=True).start()

    event = _next_event(events)
    if event == _WARM:
        server.report_ready()
        if settings.log_format == "text":
            _announce(server, settings)
        if (event := _next_event(events)) == _STOP:
            server.report_draining()
            with suppress(Empty):  # serve on while balancers notice; a second signal ends that
                event = events.get(timeout=settings.drain_seconds)
    if isinstance(event, _WorkersError):
        log("server failed", logging.ERROR, cause=event)
    elif isinstance(event, Exception):
        log("start-up failed", logging.ERROR, error=event)
    server.stop(settings.max_search_ms / 1000)
    exit_at_once(1 if isinstance(event, Exception) else 0)


def dry_run(settings: Settings) -> None:
    _prepare(replace(settings, log_level="warning"))  # the table says the rest
    from tictactoe_server._check import check

    try:
        check(settings)
    finally:
        flush_logs()


def exit_when_input_ends() -> None:
    """A parent that holds the other end cannot then die and leave this process behind."""
    parent = take_stream(0)

    def wait() -> None:
        while os.read(parent, 1024):
            pass
        os._exit(0)

    threading.Thread(target=wait, name="parent", daemon=True).start()


def _prepare(settings: Settings) -> None:
    # A socket that took the number of a closed standard stream would get libraries' messages.
    while (descriptor := os.open(os.devnull, os.O_RDWR)) <= 2:
        pass
    os.close(descriptor)
    configure_logs(settings.log_format, settings.log_level)
    for name, value in _LIBRARY_DEFAULTS.items():
        os.environ.setdefault(name, value)
    sys.setswitchinterval(_SWITCH_SECONDS)
    threading.excepthook = _exit_on_failure
    with suppress(ImportError, ValueError, OSError):  # Windows has no such limit
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = _WANTED_DESCRIPTORS if hard < 0 else min(_WANTED_DESCRIPTORS, hard)
        if 0 <= soft < wanted:
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


def _warm_up(server: "Server", events: _Events) -> None:
    try:
        server.warm_up(then=_settle_collector)
    except Exception as error:
        events.put(error)
    else:
        events.put(_WARM)


def _settle_collector() -> None:
    """Or each full collection would walk all that start-up made, and copy what workers share."""
    gc.freeze()
    gc.set_threshold(_GC_THRESHOLD)


def _next_event(events: _Events) -> str | Exception:
    while True:
        with suppress(Empty):
            # A signal that lands on another thread is handled only when this one wakes.
            return events.get(timeout=0.2)


def _announce(server: "Server", settings: Settings) -> None:
    addresses, output = server.addresses, LogWriter(sys.stdout)
    page = f"{'https' if settings.tls_cert else 'http'}://{addresses['http']}/"
    output.write(f"Serving gRPC on {addresses['grpc']} and the page on {page}")
    models = server.store.catalog.models.values()
    if model := min(models, key=lambda model: model.board_size, default=None):
        # A command that works as printed, even where the environment is not activated.
        neighbour = Path(sys.argv[0]).with_name("tictactoe")
        command = str(neighbour) if neighbour.is_file() and not which("tictactoe") else "tictactoe"
        board = format_board([0] * model.config.cell_count)
        query = shlex.join([command, "move", board, "--model", model.name])
        output.write(f"Try: {query} --address {addresses['grpc']}")


def _exit_on_failure(failure: threading.ExceptHookArgs) -> None:
    """A server that has lost a thread would look healthy, and answer nothing."""
    log("thread failed", logging.ERROR, error=failure.exc_value)
    exit_at_once(1)

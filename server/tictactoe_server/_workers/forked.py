"""The life of a worker that a supervisor has forked."""

import ctypes
import logging
import math
import os
import signal
import time
from typing import NoReturn

from tictactoe_server._calls.counts import LostLines
from tictactoe_server._chores import Chores
from tictactoe_server._counters import Row, ServerCounters, SharedCounters
from tictactoe_server._health import Phase, phase_in
from tictactoe_server._logs import configure_logs, exit_at_once, log, mute_thread
from tictactoe_server._settings import Settings
from tictactoe_server._sources import TOKEN_WATCHER, Sources
from tictactoe_server._workers.worker import Worker

TICK_SECONDS = 0.05

_PR_SET_PDEATHSIG = 1

# A SIGTERM to the whole group may reach a worker this long before the supervisor acts on it.
_SIGNAL_SECONDS = 1.0


def heartbeats_in(counters: SharedCounters) -> Row:
    """It rises while the worker serves, and its ports keep up."""
    return counters.row("heartbeats")


def live(
    settings: Settings, sources: Sources, counters: ServerCounters, supervisor: int, log_pipe: int
) -> NoReturn:
    """It never returns to the supervisor's code, whose stack it has a copy of."""
    status = 1
    try:
        os.dup2(log_pipe, 2)  # so that a library's last words reach the log too
        configure_logs(settings.log_format, settings.log_level)
        mute_thread(TOKEN_WATCHER)  # the supervisor watches the same file, and tells of it once
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
        if os.getppid() == supervisor:
            _serve(settings, sources, counters)
            status = 0
    except BaseException as error:
        log("worker failed", logging.ERROR, error, cause=error)
    finally:
        exit_at_once(status)


def _serve(settings: Settings, sources: Sources, counters: ServerCounters) -> None:
    leave_at = math.inf

    def leave_soon(*_: object) -> None:
        nonlocal leave_at
        leave_at = min(leave_at, time.monotonic() + _SIGNAL_SECONDS)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, leave_soon)
    heartbeats_in(counters.own)[0] = math.nan  # a device may take long over a model
    sources.store.move_into_worker()
    heartbeats_in(counters.own)[0] = 0
    worker, lost_lines = Worker(settings, sources, counters), LostLines(counters.own)
    worker.start()

    def follow_the_supervisor() -> None:
        """A replacement starts with the supervisor's models."""
        try:
            if leave_at == math.inf:
                sources.store.follow()
        except Exception as error:
            log("worker cannot load a model", logging.ERROR, cause=error)
            leave_soon()

    sources.watch_tokens(chores := Chores())
    chores.repeat("models", TICK_SECONDS, follow_the_supervisor)
    while (phase := phase_in(counters.lead)) is not Phase.STOPPING:
        if phase is not Phase.DRAINING and time.monotonic() > leave_at:
            break
        heartbeats_in(counters.own)[0] += worker.health.is_alive()
        lost_lines.note()
        time.sleep(TICK_SECONDS)
    heartbeats_in(counters.own)[0] = math.nan  # it is leaving, not stalled
    worker.stop(settings.max_search_ms / 1000)

"""Several workers behind the same ports, and one log for them all.

Each is a fork of this process, which has compiled the engine and keeps up with the files. So a
replacement is ready at once, with the last good models, routing and tokens.
"""

import logging
import math
import os
import select
import signal
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from tictactoe_server._calls.counts import LostLines, close_books, note_files, note_process
from tictactoe_server._chores import Chores
from tictactoe_server._counters import ServerCounters, SharedCounters
from tictactoe_server._logs import log, relay
from tictactoe_server._ports.listening import reserve
from tictactoe_server._settings import Settings
from tictactoe_server._sources import Sources
from tictactoe_server._workers.forked import TICK_SECONDS, heartbeats_in, live
from tictactoe_server._workers.worker import SLACK_SECONDS

_MOST_DEATHS, _DEATHS_SECONDS = 5, 60.0
_REST_SECONDS = 0.2  # for each earlier death, before a replacement

# Counted in ticks, so that a machine that was suspended does not look stalled.
_STALL_TICKS = round(10 / TICK_SECONDS)


@dataclass
class _Place:
    """Of one worker, and then of those that replace it."""

    counters: SharedCounters
    pid: int | None = None
    log_pipe: int = -1
    unfinished_line: bytes = b""
    last_line: str = ""
    heartbeats: float = 0
    silent_ticks: int = 0
    deaths: list[float] = field(default_factory=list)


class Supervisor:
    """It holds the ports from construction on. `on_failure` hears why the server must end."""

    def __init__(
        self,
        settings: Settings,
        sources: Sources,
        counters: ServerCounters,
        watchers: Chores,
        on_failure: Callable[[str], None],
    ) -> None:
        self._held = {
            "grpc": reserve(settings.host, settings.port, "--port"),
            "http": reserve(settings.host, settings.http_port, "--http-port"),
        }
        if settings.probe_port is not None:
            self._held["probe"] = reserve(settings.host, settings.probe_port, "--probe-port")
        self.ports = ports = {name: held.getsockname()[1] for name, held in self._held.items()}
        self._settings = replace(
            settings, port=ports["grpc"], http_port=ports["http"], probe_port=ports.get("probe")
        )
        self._sources, self._counters, self._watchers = sources, counters, watchers
        self._on_failure = on_failure
        self._places = [_Place(counters) for counters in counters.workers]
        self._all_serve = threading.Event()
        self._kill_at = math.inf
        self._has_given_up = False
        self._thread = threading.Thread(target=self._supervise, name="supervisor", daemon=True)

    def start(self) -> None:
        """Return once every worker serves."""
        self._thread.start()
        self._all_serve.wait()

    def stop(self, search_seconds: float) -> None:
        """The phase tells the workers that it is time. Wait for them, and end any that hang."""
        self._kill_at = time.monotonic() + search_seconds + SLACK_SECONDS
        if self._thread.is_alive():
            self._thread.join()

    def _supervise(self) -> None:
        lost_lines = LostLines(self._counters.lead)
        while self._kill_at == math.inf or any(place.pid for place in self._places):
            note_files(self._counters.lead, self._sources.store)
            lost_lines.note()
            for place in self._places:
                if place.pid:
                    self._look_after(place, place.pid)
                if not place.pid and self._kill_at == math.inf and not self._has_given_up:
                    self._fork(place)
            if all(place.heartbeats > 0 for place in self._places):
                self._all_serve.set()
            self._relay_logs_for_a_tick()

    def _fork(self, place: _Place) -> None:
        rest = _REST_SECONDS * (len(place.deaths) - 1)
        if place.deaths and time.monotonic() < place.deaths[-1] + rest:
            return
        with self._watchers.paused() as is_paused:
            if not is_paused:  # a fork would get half a reload
                return
            heartbeats_in(place.counters)[0] = place.heartbeats = place.silent_ticks = 0
            (place.log_pipe, writing_end), supervisor = os.pipe(), os.getpid()
            try:
                if not (pid := os.fork()):
                    counters = replace(self._counters, own=place.counters)
                    live(self._settings, self._sources, counters, supervisor, writing_end)
            except OSError as error:
                os.close(place.log_pipe)
                self._note_death(place, f"could not be started: {error.strerror}")
                return
            finally:
                os.close(writing_end)
        place.pid, place.last_line = pid, ""
        os.set_blocking(place.log_pipe, False)
        note_process(self._counters.lead, self._places.index(place), pid)
        log("worker started", pid=pid)

    def _look_after(self, place: _Place, pid: int) -> None:
        ended, status, usage = os.wait4(pid, os.WNOHANG)
        if not ended:
            heartbeats = heartbeats_in(place.counters)[0]
            place.silent_ticks = place.silent_ticks + 1 if heartbeats == place.heartbeats else 0
            place.heartbeats = heartbeats
            if place.silent_ticks > _STALL_TICKS or time.monotonic() > self._kill_at:
                os.kill(pid, signal.SIGKILL)
            return
        number, seconds = self._places.index(place), usage.ru_utime + usage.ru_stime
        close_books(self._counters, number, seconds)
        while self._relay_log(place):
            pass
        os.close(place.log_pipe)
        place.pid, place.heartbeats = None, 0
        if status or self._kill_at == math.inf:
            has_stalled = place.silent_ticks > _STALL_TICKS
            self._note_death(place, "stalled" if has_stalled else _ending(status, place), pid=pid)

    def _note_death(self, place: _Place, cause: str, **fields: int) -> None:
        now = time.monotonic()
        place.deaths = [at for at in place.deaths if now - at < _DEATHS_SECONDS] + [now]
        log("worker died", logging.ERROR, None, **fields, cause=cause)
        if len(place.deaths) >= _MOST_DEATHS:
            self._has_given_up = True
            self._on_failure(
                f"A worker died {_MOST_DEATHS} times in {_DEATHS_SECONDS:g} s; the last one {cause}"
            )

    def _relay_logs_for_a_tick(self) -> None:
        places = {place.log_pipe: place for place in self._places if place.pid}
        end, poll = time.monotonic() + TICK_SECONDS, select.poll()
        for pipe in places:
            poll.register(pipe, select.POLLIN)
        while (seconds := end - time.monotonic()) > 0:
            for pipe, _ in poll.poll(1000 * seconds):
                if not self._relay_log(places[pipe]):
                    poll.unregister(pipe)

    def _relay_log(self, place: _Place) -> bool:
        """Pass on whole lines only, so that none runs into another. Return whether any came."""
        try:
            content = os.read(place.log_pipe, 1 << 16)
        except BlockingIOError:
            return False
        *lines, place.unfinished_line = (place.unfinished_line + (content or b"\n")).split(b"\n")
        for line in filter(None, lines):
            place.last_line = line.decode(errors="replace")
            relay(place.last_line)
        return bool(content)


def _ending(status: int, place: _Place) -> str:
    code = os.waitstatus_to_exitcode(status)
    if code < 0:
        return f"was ended by signal {-code} ({signal.strsignal(-code)})"
    return f"exited with {code}" + (f", after: {place.last_line}" if code else "")

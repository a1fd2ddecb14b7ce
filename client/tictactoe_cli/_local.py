"""`--local`: a server of the command's own, as a child process."""

import json
import os
import re
import signal
import subprocess
import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import click

from tictactoe_cli._output import printable
from tictactoe_support.commands import SERVER_MODULES, require_extra

# What it serves may be set as for any server. Where and to whom it serves is ours to say.
_KEPT_SETTINGS = {
    f"TICTACTOE_{name}"
    for name in (
        "MODELS",
        "WITH_BUNDLED",
        "DEFAULT_MODEL",
        "ROUTING",
        "DEFAULT_SEARCH_MS",
        "ANALYSIS_THREADS",
        "MAX_SEARCH_MS",
    )
}
_SILENT_SECONDS = 6
_MOST_THREADS = 8
_UNLOGGED = "unlogged"  # the level of a line that the server's log did not write

_Event = dict[str, str]


@contextmanager
def local_server(needs_search: bool) -> Iterator[str]:
    """Yield its address. It ends when its input closes, and so even if we are killed."""
    require_extra("server", *SERVER_MODULES, *(["numba"] if needs_search else []))
    command = [sys.executable, "-P", "-m", "tictactoe_server", "--port=0", "--http-port=0"]
    command += [
        "--log-format=json",
        "--until-input-ends",
        *([] if needs_search else ["--no-search"]),
    ]
    variables = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("TICTACTOE_") or name in _KEPT_SETTINGS
    }
    variables.setdefault("TICTACTOE_ANALYSIS_THREADS", str(min(_cores(), _MOST_THREADS)))
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, env=variables, **pipes) as server:  # type: ignore[call-overload]
        events = map(_read_event, server.stderr)
        relay = threading.Thread(target=_relay, args=[events], daemon=True)
        try:
            address = _await_address(server, events)
            relay.start()
            yield address
        finally:
            server.kill()  # its only caller is done, so it has nothing to finish
            server.stdin.close()  # on Windows, what we killed is only a launcher
            if relay.is_alive():
                relay.join()


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def _await_address(server: "subprocess.Popen[bytes]", events: Iterator[_Event]) -> str:
    note = "Starting a server. The first time, it compiles its search, which takes up to a minute."
    patience = threading.Timer(_SILENT_SECONDS, click.echo, [note], {"err": True})
    patience.start()
    earlier: list[_Event] = []
    try:
        for event in events:
            if event["event"] == "ready":
                _relay(earlier)
                return event["grpc"]
            earlier.append(event)
    finally:
        patience.cancel()
    causes = [_describe(event) for event in earlier if event["level"] in ("error", _UNLOGGED)][-1:]
    if (status := server.wait()) < 0:
        causes.append(f"It was killed by signal {-status}: {signal.strsignal(-status)}.")
    raise OSError(f"The local server did not start: {' '.join(causes) or 'it gave no reason.'}")


def _relay(events: Iterable[_Event]) -> None:
    """Nobody else sees its log, which may say that a model was refused, or why a call failed."""
    for event in events:
        if event["level"] in ("warning", "error"):
            click.echo(f"The local server reports: {_describe(event)}", err=True)


def _read_event(line: bytes) -> _Event:
    if line.startswith(b'{"time"') and line.endswith(b"\n"):
        return dict(json.loads(line))
    text = line.decode(errors="replace").strip().removeprefix("Error: ")
    return {"level": _UNLOGGED if text else "debug", "event": text}


def _describe(event: _Event) -> str:
    parts = [str(event[key]) for key in ("event", "file", "game", "cause") if key in event]
    # The exception's own line follows the last frame, and its message may go on for many more.
    exception = re.findall(r"^  .*\n(\S.*)", event.get("traceback", ""), re.MULTILINE)[-1:]
    return printable(": ".join(parts + exception))

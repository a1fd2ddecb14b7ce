"""`--local`: a server of the command's own, as a child process."""

import json
import os
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import click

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
        "MAX_SEARCH_MS",
    )
}
_SILENT_SECONDS = 6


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
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, env=variables, **pipes) as server:  # type: ignore[call-overload]
        try:
            yield _await_address(server)
        finally:
            server.kill()  # its only caller is done, so it has nothing to finish


def _await_address(server: "subprocess.Popen[bytes]") -> str:
    note = "Starting a server. The first time, it compiles its search, which takes up to a minute."
    patience = threading.Timer(_SILENT_SECONDS, click.echo, [note], {"err": True})
    patience.start()
    last_words = "it gave no reason."
    try:
        for line in server.stderr or ():
            if line.startswith(b"{") and (event := json.loads(line))["event"] == "ready":
                return str(event["grpc"])
            last_words = line.decode(errors="replace").strip().removeprefix("Error: ")
    finally:
        patience.cancel()
    raise OSError(f"The local server did not start: {last_words}")

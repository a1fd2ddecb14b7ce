"""Real servers on loopback: in this process, or launched as the command."""

import io
import json
import logging
import os
import pkgutil
import socket
import subprocess
import sys
import tempfile
import threading
import time
import urllib.error
import urllib.request
from collections import Counter
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from prometheus_client.parser import text_string_to_metric_families

from tests.support.commands import BIN, environment
from tictactoe_server import LocalServer
from tictactoe_server._logs import _LOGGER, _Formatter

# The release tests run some of these against a server with other versions of its dependencies.
SERVER = os.environ.get("SERVER_UNDER_TEST") or BIN / "tictactoe-server"
SERVICE = "/tictactoe_api.v1.MoveService"
POLL_SECONDS = 0.02
_RUN_THE_SCRIPT = (
    "import runpy, sys; del sys.argv[0]; runpy.run_path(sys.argv[0], None, '__main__')"
)


def wait_until(condition, seconds=30):
    """Return the condition's first true value. The time is a bound, not a measurement."""
    deadline, pause = time.monotonic() + seconds, 0.005
    while not (value := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(pause := min(1.3 * pause, 0.05))
    return value


def speed_up(monkeypatch, *timers):
    """Make timers of the server's package five times as quick, in this process."""
    for timer in timers:
        name = f"tictactoe_server.{timer}"
        monkeypatch.setattr(name, pkgutil.resolve_name(name) / 5)


def sped_up(*timers):
    """The same for the command, as its `launcher`."""
    names = [f"tictactoe_server.{timer}".rpartition(".") for timer in timers]
    steps = [f"import {module}; {module}.{name} /= 5" for module, _, name in names]
    return [sys.executable, "-c", "; ".join([*steps, _RUN_THE_SCRIPT])]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def fetch(url, body=None, headers=None, method=None, context=None):
    """Return the status, headers and body, whatever the status."""
    request = urllib.request.Request(url, body, headers or {}, method=method)
    try:
        with _opener(context).open(request, timeout=60) as response:
            return response.status, response.headers, response.read()
    except urllib.error.HTTPError as error:
        with error:
            return error.code, error.headers, error.read()


@cache
def _opener(context):
    return urllib.request.build_opener(
        urllib.request.ProxyHandler({}), urllib.request.HTTPSHandler(context=context)
    )


class _Server:
    """What a test can see of a server, from its `address`, `url` and `log` of JSON lines."""

    @property
    def port(self):
        return int(self.address.rpartition(":")[2])

    @property
    def http_port(self):
        return int(self.url.rpartition(":")[2])

    def events(self, name):
        lines = self.log.split("\n")[:-1]
        return [event for event in map(json.loads, lines) if event["event"] == name]

    def post(self, method, request, **headers):
        body = request if isinstance(request, bytes) else json.dumps(request).encode()
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        return fetch(
            f"{self.url}{SERVICE}/{method}", body, {"content-type": "application/json"} | headers
        )

    def metric(self, name, **labels):
        lines = fetch(f"{self.url}/metrics")[2].decode().splitlines()
        families = text_string_to_metric_families(  # which is slow
            "\n".join(line for line in lines if line.startswith(name))
        )
        samples = (sample for family in families for sample in family.samples)
        return sum(
            s.value for s in samples if s.name == name and labels.items() <= s.labels.items()
        )

    def in_flight(self, method):
        return self.metric("tictactoe_calls_in_flight", method=method)


class ServerInProcess(_Server, LocalServer):
    """It looks at its files often. Its log also has the lines of any other that runs meanwhile."""

    def __init__(self, *models, **settings):
        super().__init__(*models, **{"poll_seconds": POLL_SECONDS} | settings)
        self._handler = logging.StreamHandler(io.StringIO())
        self._handler.setFormatter(_Formatter(as_json=True))

    @property
    def log(self):
        return self._handler.stream.getvalue()

    def __enter__(self):
        _LOGGER.setLevel(logging.DEBUG)
        _LOGGER.addHandler(self._handler)
        return super().__enter__()

    def __exit__(self, *_):
        self.stop()
        _LOGGER.removeHandler(self._handler)


class ServerProcess(_Server):
    def __init__(self, *flags, launcher=(), waits=True, **variables):
        self._folder = tempfile.TemporaryDirectory()
        self._log = Path(self._folder.name, "log")
        command = [SERVER, "--port=0", "--http-port=0", "--log-format=json"]
        self.output = Path(self._folder.name, "output")
        with self._log.open("w") as log, self.output.open("w") as output:
            self.process = subprocess.Popen(
                [*launcher, *command, *map(str, flags)],
                stdout=output,
                stderr=log,
                env=environment(**variables),
            )
        if waits:
            self._await_ready()

    def _await_ready(self):
        try:
            wait_until(lambda: self.process.poll() is not None or self.events("ready"), 240)
            (self.ready,) = self.events("ready")
        except BaseException:
            self.process.kill()
            raise AssertionError(self.log) from None
        self.address, self.url = self.ready["grpc"], f"http://{self.ready['http']}"

    @property
    def log(self):
        return self._log.read_text()

    def memory_mb(self, field="VmRSS"):
        """`VmHWM` is the peak."""
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.partition(f"{field}:")[2].split()[0]) / 1024

    def is_resting(self):
        """Whether it uses next to no processor time for a moment."""
        before = self.metric("process_cpu_seconds_total")
        time.sleep(0.25)
        return self.metric("process_cpu_seconds_total") - before < 0.05

    def stop(self):
        self.process.terminate()
        return self.process.wait(60)

    def close(self):
        try:
            self.stop()
        finally:
            self.process.kill()
            self._folder.cleanup()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()


@contextmanager
def load(call, threads=4, most_seconds=120):
    """Repeat a call on several threads during the block. Count its results, and its errors."""
    outcomes, done = Counter(), threading.Event()
    lock, deadline = threading.Lock(), time.monotonic() + most_seconds

    def repeat():
        while not done.wait(0.002) and time.monotonic() < deadline:
            try:
                outcome = call()
            except Exception as error:
                outcome = repr(error)
            with lock:
                outcomes[outcome] += 1

    workers = [threading.Thread(target=repeat) for _ in range(threads)]
    for worker in workers:
        worker.start()
    try:
        wait_until(lambda: outcomes)
        yield outcomes
    finally:
        done.set()
        for worker in workers:
            worker.join()

"""Real server processes on loopback."""

import json
import os
import socket
import subprocess
import tempfile
import threading
import time
import urllib.error
import urllib.request
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

from prometheus_client.parser import text_string_to_metric_families

from tests.support.commands import BIN, environment

# The release tests run some of these against a server with other versions of its dependencies.
SERVER = os.environ.get("SERVER_UNDER_TEST") or BIN / "tictactoe-server"
SERVICE = "/tictactoe_api.v1.MoveService"


def wait_until(condition, seconds=30):
    """Return the condition's first true value. The time is a bound, not a measurement."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.01)
    return value


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def fetch(url, body=None, headers=None, method=None, context=None):
    """Return the status, headers and body, whatever the status."""
    request = urllib.request.Request(url, body, headers or {}, method=method)
    opener = urllib.request.build_opener(
        urllib.request.ProxyHandler({}), urllib.request.HTTPSHandler(context=context)
    )
    try:
        with opener.open(request, timeout=60) as response:
            return response.status, response.headers, response.read()
    except urllib.error.HTTPError as error:
        with error:
            return error.code, error.headers, error.read()


class ServerProcess:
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
        self.port, self.http_port = (
            int(self.ready[k].rpartition(":")[2]) for k in ("grpc", "http")
        )

    @property
    def log(self):
        return self._log.read_text()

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
        families = text_string_to_metric_families(fetch(f"{self.url}/metrics")[2].decode())
        samples = (sample for family in families for sample in family.samples)
        return sum(
            s.value for s in samples if s.name == name and labels.items() <= s.labels.items()
        )

    def in_flight(self, method):
        return self.metric("tictactoe_calls_in_flight", method=method)

    def memory_mb(self, field="VmRSS"):
        """`VmHWM` is the peak."""
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.partition(f"{field}:")[2].split()[0]) / 1024

    def is_resting(self):
        """Whether it uses next to no processor time for a moment."""
        before = self.metric("process_cpu_seconds_total")
        time.sleep(0.5)
        return self.metric("process_cpu_seconds_total") - before < 0.1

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

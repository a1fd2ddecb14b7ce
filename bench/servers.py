"""The servers under test, on loopback. Each is pinned to one core, unless it is given more."""

import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import grpc

from tictactoe_runtime import bundled_models

ROOT = Path(__file__).parents[1]
PEERS = ROOT / "bench" / "peers"
BIN = Path(sys.executable).parent
MLSERVER_BIN = ROOT / ".tools" / "mlserver" / "bin"
SERVER_CORE, LOAD_CORE = sorted(os.sched_getaffinity(0))[-2:]

HEALTH = "/grpc.health.v1.Health/Check"
CHOOSE_MOVE = "/tictactoe_api.v1.MoveService/ChooseMove"
BATCH = "/tictactoe_api.v1.MoveService/BatchChooseMove"
_SAYS_YES = b"\x08\x01"  # field 1 is 1: SERVING in gRPC's health, and ready in MLServer's


@dataclass(frozen=True)
class Server:
    pid: int
    port: int
    http_port: int
    ready_seconds: float

    @property
    def address(self) -> str:
        return f"127.0.0.1:{self.port}"

    def call(self, path: str, body: bytes) -> bytes:
        return _call(self.port, path, body)

    def resident_mb(self, field: str = "VmRSS") -> float:
        """`VmHWM` is the peak."""
        status = Path(f"/proc/{self.pid}/status").read_text()
        return int(status.partition(f"{field}:")[2].split()[0]) / 1024


def _call(port: int, path: str, body: bytes) -> bytes:
    options = [("grpc.use_local_subchannel_pool", 1), ("grpc.enable_http_proxy", 0)]
    with grpc.insecure_channel(f"127.0.0.1:{port}", options) as channel:
        return channel.unary_unary(path)(body, timeout=30)


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def _running(
    command: list[object],
    port: int,
    http_port: int,
    probe: tuple[str, bytes, bytes],
    cores: int = 1,
    **variables: str,
) -> Iterator[Server]:
    path, body, answer = probe
    started = time.perf_counter()
    process = subprocess.Popen(
        ["taskset", "-c", ",".join(map(str, (SERVER_CORE, LOAD_CORE)[:cores])), *map(str, command)],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        env=os.environ | variables,
    )
    try:
        while True:
            if process.poll() is not None or time.perf_counter() - started > 120:
                raise RuntimeError(f"{command} did not start")
            try:
                if _call(port, path, body) == answer:
                    break
            except grpc.RpcError:
                pass
            time.sleep(0.02)
        yield Server(process.pid, port, http_port, time.perf_counter() - started)
    finally:
        process.terminate()
        process.wait()


@contextmanager
def ours(*flags: object, commit: str | None = None, cores: int = 1) -> Iterator[Server]:
    """This checkout's server, or that of an earlier commit, in this environment."""
    port, http_port = _free_port(), _free_port()
    command = [BIN / "tictactoe-server", "--port", port, "--http-port", http_port, *flags]
    variables = {"PYTHONPATH": _sources_of(commit)} if commit else {}
    with _running(command, port, http_port, (HEALTH, b"", _SAYS_YES), cores, **variables) as server:
        yield server


def _sources_of(commit: str) -> str:
    name = subprocess.check_output(["git", "rev-parse", commit], cwd=ROOT, text=True).strip()
    folder = ROOT / "build" / "commits" / name
    if not folder.exists():
        archive = subprocess.check_output(["git", "archive", name], cwd=ROOT)
        folder.mkdir(parents=True)
        subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
    return os.pathsep.join(str(package.parent) for package in folder.glob("*/tictactoe_*"))


@contextmanager
def do_nothing(threads: int) -> Iterator[Server]:
    port = _free_port()
    command = [sys.executable, PEERS / "do_nothing.py", port, threads]
    with _running(command, port, 0, (CHOOSE_MOVE, b"", b"")) as server:
        yield server


@contextmanager
def mlserver(game: str, workers: int = 0, cores: int = 1) -> Iterator[Server]:
    """At its fastest: no metrics, no access log and no adaptive batching."""
    port, http_port = _free_port(), _free_port()
    settings = {"host": "127.0.0.1", "grpc_port": port, "http_port": http_port}
    settings |= {"parallel_workers": workers, "debug": False, "metrics_endpoint": None}
    model = {"name": "policy", "implementation": "mlserver_onnx.OnnxModel"}
    model["parameters"] = {"uri": str(bundled_models()[game])}
    probe = "/inference.GRPCInferenceService/ModelReady", b"\x0a\x06policy", _SAYS_YES
    with tempfile.TemporaryDirectory() as folder:
        settings |= {name: f"{folder}/.{name}" for name in ("metrics_dir", "environments_dir")}
        Path(folder, "settings.json").write_text(json.dumps(settings))
        Path(folder, "model-settings.json").write_text(json.dumps(model))
        command = [MLSERVER_BIN / "mlserver", "start", folder]
        variables = {"PYTHONPATH": str(PEERS), "ORT_DISABLE_TELEMETRY": "1"}
        with _running(command, port, http_port, probe, cores, **variables) as server:
            yield server

"""The servers under test, on loopback. Each is pinned to one core, unless it is given more."""

import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path

import grpc
import psutil

from tictactoe_game import GameConfig
from tictactoe_runtime import bundled_models

ROOT = Path(__file__).parents[1]
PEERS = ROOT / "bench" / "peers"
BIN = Path(sys.executable).parent
TOOLS = ROOT / ".tools"
SERVER_CORE, LOAD_CORE = sorted(os.sched_getaffinity(0))[-2:]

TOKEN = "for-the-servers-that-want-one"
HEALTH = "/grpc.health.v1.Health/Check"
CHOOSE_MOVE = "/tictactoe_api.v1.MoveService/ChooseMove"
BATCH = "/tictactoe_api.v1.MoveService/BatchChooseMove"
INFER = "/inference.GRPCInferenceService/ModelInfer"
_SAYS_YES = b"\x08\x01"  # field 1 is 1: SERVING in gRPC's health, and ready in Triton's

_TRITON_CONFIG = """
backend: "python"
max_batch_size: 256
input {{ name: "board" data_type: TYPE_FP32 dims: {cells} }}
output {{ name: "move" data_type: TYPE_INT32 dims: 1 }}
instance_group {{ kind: KIND_CPU }}
dynamic_batching {{}}
"""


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
        """With its child processes. `VmHWM` is the peak."""
        statuses = (Path(f"/proc/{each.pid}/status").read_text() for each in self._processes())
        return sum(int(each.partition(f"{field}:")[2].split()[0]) for each in statuses) / 1024

    def processor_seconds(self) -> float:
        return sum(sum(each.cpu_times()[:2]) for each in self._processes())

    def _processes(self) -> list[psutil.Process]:
        return [first := psutil.Process(self.pid), *first.children(recursive=True)]


def _call(port: int, path: str, body: bytes) -> bytes:
    options = [("grpc.use_local_subchannel_pool", 1), ("grpc.enable_http_proxy", 0)]
    with grpc.insecure_channel(f"127.0.0.1:{port}", options) as channel:
        return channel.unary_unary(path)(
            body, timeout=30, metadata=[("authorization", f"Bearer {TOKEN}")]
        )


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def _running(
    command: list[object],
    port: int,
    http_port: int,
    is_ready: Callable[[], bool],
    cores: int = 1,
    **variables: str,
) -> Iterator[Server]:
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
            with suppress(grpc.RpcError, OSError):
                if is_ready():
                    break
            time.sleep(0.02)
        yield Server(process.pid, port, http_port, time.perf_counter() - started)
    finally:
        process.terminate()
        process.wait()


@contextmanager
def ours(
    *flags: object, commit: str | None = None, cores: int = 1, **variables: str
) -> Iterator[Server]:
    """This checkout's server, or that of an earlier commit."""
    port, http_port = _free_port(), _free_port()
    commands = _commands_of(commit) if commit else BIN
    command = [commands / "tictactoe-server", "--port", port, "--http-port", http_port, *flags]

    def is_ready() -> bool:
        return _call(port, HEALTH, b"") == _SAYS_YES

    with _running(command, port, http_port, is_ready, cores, **variables) as server:
        yield server


def _commands_of(commit: str) -> Path:
    """In an environment of its own, as it may have other dependencies."""
    name = subprocess.check_output(["git", "rev-parse", commit], cwd=ROOT, text=True).strip()
    folder = ROOT / "build" / "commits" / name
    if not (folder / "bin" / "tictactoe-server").exists():
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        package = f"tictactoe-service[server] @ git+file://localhost{ROOT}@{name}"
        subprocess.run([folder / "bin" / "pip", "install", "--quiet", package], check=True)
    return folder / "bin"


@contextmanager
def triton(game: GameConfig) -> Iterator[Server]:
    """With dynamic batching and no metrics. NVIDIA's wheel has only the Python backend."""
    port, http_port = _free_port(), _free_port()
    (packages,) = TOOLS.glob("triton/lib/python*/site-packages")
    home, python = packages / "pytriton/tritonserver", packages.parent.name.removeprefix("python")
    stub = home / "python_backend_stubs" / python / "triton_python_backend_stub"
    if not (home / "backends/python" / stub.name).exists():
        shutil.copy(stub, home / "backends/python")
    variables = _peer_variables(game) | {"PATH": f"{TOOLS}/triton/bin:{os.environ['PATH']}"}
    variables |= {"PYTHONHOME": sys.base_prefix, "LD_LIBRARY_PATH": f"{sys.base_prefix}/lib"}

    def is_ready() -> bool:
        path = "/inference.GRPCInferenceService/ModelReady"
        return _call(port, path, b"\x0a\x06policy") == _SAYS_YES

    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "policy/1").mkdir(parents=True)
        shutil.copy(PEERS / "triton_model.py", Path(folder, "policy/1/model.py"))
        shutil.copy(PEERS / "bare_policy.py", Path(folder, "policy/1"))
        Path(folder, "policy/config.pbtxt").write_text(_TRITON_CONFIG.format(cells=game.cell_count))
        command = [home / "bin/tritonserver", "--model-repository", folder, "--allow-metrics=false"]
        command += ["--backend-directory", home / "backends"]
        command += ["--grpc-address=127.0.0.1", "--grpc-port", port]
        command += ["--http-address=127.0.0.1", "--http-port", http_port]
        with _running(command, port, http_port, is_ready, **variables) as server:
            yield server


@contextmanager
def mosec(game: GameConfig, batch_size: int) -> Iterator[Server]:
    """It speaks HTTP only. A batch runs when it is full, or after 1 ms."""
    port = _free_port()
    command = [TOOLS / "mosec/bin/python", PEERS / "mosec_server.py", "--log-level=error"]
    command += ["--address=127.0.0.1", "--port", port]

    def is_ready() -> bool:
        with closing(HTTPConnection("127.0.0.1", port, timeout=30)) as connection:
            connection.request("POST", "/inference", json.dumps({"position": {"cells": cells}}))
            return connection.getresponse().status == 200

    cells, variables = [0] * game.cell_count, _peer_variables(game)
    with _running(command, 0, port, is_ready, BATCH_SIZE=str(batch_size), **variables) as server:
        yield server


def _peer_variables(game: GameConfig) -> dict[str, str]:
    return {"POLICY_FILE": str(bundled_models()[game.name]), "ORT_DISABLE_TELEMETRY": "1"}

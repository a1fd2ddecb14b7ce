"""The server's surroundings fail: its log, its output, its descriptors, its models."""

import json
import resource
import shutil
import socket
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

from tests.support import raw
from tests.support.commands import environment
from tests.support.models import favourite_cell_model, laborious_model, put
from tests.support.servers import fetch, free_port, sped_up, wait_until
from tictactoe_api.v1 import move_service_pb2 as pb
from tictactoe_client import AuthenticationError, Client, UnavailableError

EMPTY = [0] * 9
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs prlimit")


def is_ready(client):
    try:
        return client.is_ready()
    except UnavailableError:
        return False


@contextmanager
def serving(redirection="", **streams):
    """Yield a client and the HTTP port's URL. The server must then exit with 0."""
    port, http_port = free_port(), free_port()
    command = f"exec tictactoe-server --no-search --log-level debug {redirection}"
    variables = environment(TICTACTOE_PORT=str(port), TICTACTOE_HTTP_PORT=str(http_port))
    with subprocess.Popen(["sh", "-c", command], env=variables, **streams) as process:
        try:
            with Client(f"127.0.0.1:{port}") as client:
                if process.stdout:
                    process.stdout.close()
                wait_until(lambda: is_ready(client), 60)
                yield client, f"http://127.0.0.1:{http_port}"
            process.terminate()
            assert process.wait(30) == 0
        finally:
            process.kill()


def lost_lines(url):
    metrics = fetch(f"{url}/metrics")[2].decode()
    return float(metrics.partition("\ntictactoe_log_lines_lost_total ")[2].split()[0])


@pytest.mark.thorough
def test_a_log_that_nobody_reads_blocks_no_call_and_its_lost_lines_are_counted():
    refused = pb.ChooseMoveRequest()
    with (
        serving(stderr=subprocess.PIPE) as (client, url),
        raw.channel(client.address) as connection,
    ):
        assert lost_lines(url) == 0

        def fills_the_log():
            calls = raw.start_calls(connection, refused, 1000, timeout=30)
            assert {call.code().name for call in calls} == {"INVALID_ARGUMENT"}
            return lost_lines(url)

        wait_until(fills_the_log, 120)
        assert client.choose_move(EMPTY).HasField("move")


@pytest.mark.parametrize(
    ("redirection", "streams"),
    [(">&- 2>&-", {}), ("2>&1", {"stdout": subprocess.PIPE})],
    ids=["closed", "a broken pipe"],
)
def test_it_serves_without_standard_output_or_error(redirection, streams):
    with serving(redirection, **streams) as (client, url):
        assert client.choose_move(EMPTY).HasField("move")
        assert lost_lines(url) > 0


@pytest.mark.thorough
@pytest.mark.parametrize("port", ["grpc", "http"])
def test_liveness_fails_while_a_ports_loop_is_stalled(launch_server, tmp_path, port):
    # Quick on every board but the fullest, so it is on a port's thread when it meets one.
    put(tmp_path / "a.onnx", laborious_model(10**7, per_mark=True, width=64))
    flags = ["--models", tmp_path, "--no-search", "--probe-port", 0]
    server = launch_server(*flags, launcher=sped_up("_health._STALL_SECONDS"))
    liveness = f"http://{server.ready['probe']}/healthz"
    wait_until(lambda: fetch(liveness)[0] == 200)
    position = {"cells": [1, -1, 1, 1, -1, -1, -1, 1, 0]}
    with raw.channel(server.address) as connection, socket.socket() as caller:
        if port == "grpc":
            calls = raw.start_calls(connection, pb.ChooseMoveRequest(position=position), 1)
        else:
            body = json.dumps({"position": position})
            head = "POST /tictactoe_api.v1.MoveService/ChooseMove HTTP/1.1\r\nhost: x\r\n"
            head += f"content-type: application/json\r\ncontent-length: {len(body)}\r\n\r\n"
            caller.connect(("127.0.0.1", server.http_port))
            calls = caller.sendall((head + body).encode())
        wait_until(lambda: fetch(liveness)[0] == 503)
        del calls
    server.process.kill()


@linux_only
def test_files_replaced_in_a_shortage_of_descriptors_are_read_once_it_ends(launch_server, tmp_path):
    put(tmp_path / "a.onnx", favourite_cell_model(1))
    put(tmp_path / "tokens", b"old")
    flags = ["--models", tmp_path / "a.onnx", "--token-file", tmp_path / "tokens"]
    server = launch_server(*flags, "--no-search", "--poll-seconds", 0.02)
    limits = resource.prlimit(server.process.pid, resource.RLIMIT_NOFILE)
    resource.prlimit(server.process.pid, resource.RLIMIT_NOFILE, (3, limits[1]))
    put(tmp_path / "a.onnx", favourite_cell_model(2))
    put(tmp_path / "tokens", b"new")
    wait_until(lambda: server.events("token file refused") and server.events("model refused"))
    resource.prlimit(server.process.pid, resource.RLIMIT_NOFILE, limits)

    wait_until(lambda: server.events("tokens reloaded"))
    with Client(server.address, token="new") as client:
        wait_until(lambda: client.choose_move(EMPTY).move == 2)
    with Client(server.address, token="old") as client, pytest.raises(AuthenticationError):
        client.list_models()
    assert len(server.events("token file refused")) == len(server.events("model refused")) == 1


@linux_only
def test_connections_cannot_use_up_the_descriptors(launch_server, tmp_path):
    tokens = put(tmp_path / "tokens", b"old")
    flags = ["--no-search", "--token-file", tokens, "--poll-seconds", 0.02, "--probe-port", 0]
    server = launch_server(*flags, launcher=["prlimit", "--nofile=256"])
    probe_port = int(server.ready["probe"].rpartition(":")[2])

    def open_descriptors():  # not from /metrics, whose connection the flood may push out
        return len(list(Path(f"/proc/{server.process.pid}/fd").iterdir()))

    with ExitStack() as stack:
        for port in (server.port, server.http_port, probe_port):
            for _ in range(260):
                caller = stack.enter_context(socket.socket())
                caller.setblocking(False)
                caller.connect_ex(("127.0.0.1", port))
        wait_until(lambda: open_descriptors() > 90)  # the caps add up to 100
        put(tokens, b"new")
        wait_until(lambda: server.events("tokens reloaded"))
        assert open_descriptors() < 256 - 16
    assert server.events("token file refused") == []


def test_it_is_not_ready_while_it_has_no_model(start_server, tmp_path):
    folder = tmp_path / "models"
    folder.mkdir()
    put(folder / "a.onnx", favourite_cell_model(1))
    server = start_server(folder, search=False)

    def readiness():
        return client.is_ready(), fetch(f"{server.url}/readyz")[0], server.metric("tictactoe_ready")

    with Client(server.address) as client:
        shutil.rmtree(folder)
        wait_until(lambda: readiness() == (False, 503, 0))
        assert fetch(f"{server.url}/healthz")[0] == 200
        folder.mkdir()
        put(folder / "a.onnx", favourite_cell_model(1))
        wait_until(lambda: readiness() == (True, 200, 1))

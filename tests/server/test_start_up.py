import json
import re
import shutil
import socket
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import (
    ProtoReflectionDescriptorDatabase,
)

from tests.support import raw
from tests.support.cases import ROOT
from tests.support.commands import assert_refused, environment, output_of, run
from tests.support.models import favourite_cell_model
from tests.support.servers import free_port
from tictactoe_api import SERVICE_NAME
from tictactoe_api.v1 import move_service_pb2 as pb
from tictactoe_client import Client


def start(*flags, **options):
    return run("tictactoe-server", "--port=0", "--http-port=0", "--no-search", *flags, **options)


@pytest.mark.skipif(sys.platform != "linux", reason="needs several loopback addresses")
def test_by_default_it_listens_on_one_loopback_address_only(server):
    for port in (server.port, server.http_port):
        socket.create_connection(("127.0.0.1", port)).close()
        with pytest.raises(ConnectionRefusedError):
            socket.create_connection(("127.0.0.2", port))


def test_no_search_needs_code_that_was_not_ready_with_the_server(launch_server):
    server = launch_server(NUMBA_DEBUG_CACHE="1", PYTHONUNBUFFERED="1")  # numba prints its loads
    loaded_when_ready = server.output.read_text()
    assert "[cache]" in loaded_when_ready
    with Client(server.address) as client:
        for board in ([0] * 9, [0] * 64):
            client.analyze(board, limits={"max_depth": 3})
            client.choose_move(board, engine="search", level=3)
        client.count_games([0] * 9)
        client.review_game("1. Xb2 Oa1")
    assert server.output.read_text() == loaded_when_ready


def test_the_query_that_it_prints_works():
    command = ["tictactoe-server", "--no-search", "--http-port=0"]
    variables = environment(TICTACTOE_PORT=str(free_port()))
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=variables) as process:
        try:
            assert variables["TICTACTOE_PORT"] in process.stdout.readline()
            assert "X plays" in output_of(
                "sh", "-c", process.stdout.readline().removeprefix("Try:")
            )
        finally:
            process.terminate()


@pytest.mark.parametrize("flag", ["--port", "--http-port"])
def test_a_port_in_use_stops_it(server, flag):
    port = server.port if flag == "--port" else server.http_port
    assert_refused(start(flag, port), str(port), "in use", flag, status=1)


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--models missing", "does not exist"),
        ("--models empty", "no .onnx file"),
        ("--models bare.onnx", "no tictactoe.format_version"),
        ("--models a --models b", "one name"),
        ("--default-model nobody", "is not served"),
        ("--drain-seconds nan", "not a number"),
        ("--cors-origin example.com/page", "an origin"),
    ],
)
def test_a_setting_that_cannot_be_honoured_stops_it(tmp_path, flags, words):
    for folder in ("empty", "a", "b"):
        (tmp_path / folder).mkdir()
    for file in ("a/same.onnx", "b/same.onnx"):
        (tmp_path / file).write_bytes(favourite_cell_model(0))
    (tmp_path / "bare.onnx").write_bytes(favourite_cell_model(0, format_version=None))
    assert_refused(start(*flags.split(), cwd=tmp_path), words)


def test_without_search_it_never_loads_numba_and_says_what_is_off(launch_server):
    server = launch_server(TICTACTOE_NO_SEARCH="true")
    for request in (
        pb.AnalyzeRequest(position=raw.EMPTY),
        pb.ChooseMoveRequest(position=raw.EMPTY, engine=pb.ENGINE_SEARCH),
        pb.QuantumBranchRequest(position=raw.EMPTY, weighting=pb.WEIGHTING_GAMES),
    ):
        error = raw.call(server.address, request)
        assert (error.code().name, raw.reason_of(error)) == ("UNIMPLEMENTED", "SEARCH_DISABLED")
    maps = Path(f"/proc/{server.process.pid}/maps")
    if not maps.exists():
        pytest.skip("needs /proc to list the loaded libraries")
    assert "onnxruntime" in maps.read_text()
    assert "numba" not in maps.read_text()
    assert "torch" not in maps.read_text()


def test_reflection_describes_the_service(server):
    with raw.channel(server.address) as connection:
        database = ProtoReflectionDescriptorDatabase(connection)
        assert SERVICE_NAME in database.get_services()
        assert len(database.FindFileContainingSymbol(SERVICE_NAME).service[0].method) == 14


@pytest.mark.skipif(not shutil.which("grpcurl"), reason="needs grpcurl")
def test_grpcurl_needs_no_proto_file(server):
    request = json.dumps({"position": {"cells": [1, -1, 0, 0, 1, 0, -1, 0, 0]}})
    command = ["grpcurl", "-plaintext", "-d", request, server.address, f"{SERVICE_NAME}/ChooseMove"]
    assert json.loads(output_of(*command))["move"] == 8
    assert "SERVING" in output_of(
        "grpcurl", "-plaintext", server.address, "grpc.health.v1.Health/Check"
    )


@pytest.mark.skipif(not shutil.which("grpcurl"), reason="needs grpcurl")
def test_every_unary_method_that_reflection_lists_is_implemented(server):
    grpcurl = ["grpcurl", "-plaintext", server.address]
    services = [name for name in output_of(*grpcurl, "list").split() if "reflection" not in name]
    methods = [
        name for service in services for name in output_of(*grpcurl, "list", service).split()
    ]
    assert {"grpc.health.v1.Health.List", "inference.GRPCInferenceService.ModelInfer"} < set(
        methods
    )
    for method in set(methods) - {"grpc.health.v1.Health.Watch"}:
        result = run(*grpcurl, method)
        assert (
            result.returncode == 0
            or "InvalidArgument" in result.stderr
            or "NotFound" in result.stderr
        )
    assert "SERVING" in output_of(*grpcurl, "grpc.health.v1.Health/List")


def test_the_commands_the_log_the_metrics_and_the_changelog_give_one_version(server):
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    for command in ("tictactoe", "tictactoe-policy", "tictactoe-export", "tictactoe-server"):
        assert output_of(command, "--version").split()[-1] == version
    assert [event["version"] for event in server.events("starting")] == [version]
    assert server.metric("tictactoe_build_info", version=version) == 1
    assert re.search("^## (.*)", (ROOT / "CHANGELOG.md").read_text("utf-8"), re.M)[1] == version

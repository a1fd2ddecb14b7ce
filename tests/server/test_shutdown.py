import asyncio
import json
import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc

from tests.support import raw
from tests.support.dns import name_server
from tests.support.models import favourite_cell_model, laborious_model, put
from tests.support.servers import fetch, free_port, load, wait_until
from tictactoe_api.v1 import move_service_pb2 as pb
from tictactoe_client import AsyncClient, Client, UnavailableError

Health = health_pb2.HealthCheckResponse
EMPTY = [0] * 9


def moves_served(server):
    return server.metric("tictactoe_calls_total", method="ChooseMove")


def test_it_reports_not_ready_serves_on_and_exits_0_with_a_watch_open(launch_server):
    server = launch_server("--no-search", "--drain-seconds", 600)
    with raw.channel(server.address) as connection, Client(server.address) as client:
        health = health_pb2_grpc.HealthStub(connection)
        watch = health.Watch(health_pb2.HealthCheckRequest(), timeout=60)
        assert next(watch).status == Health.SERVING
        server.process.terminate()
        assert next(watch).status == Health.NOT_SERVING
        assert [fetch(f"{server.url}/{path}")[0] for path in ("readyz", "healthz")] == [503, 200]
        assert not client.is_ready()
        assert client.choose_move(EMPTY).HasField("move")
        server.process.terminate()  # a second signal ends the drain
        assert server.process.wait(20) == 0  # sooner than the grace that a watch could hold


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT], ids=["SIGTERM", "Ctrl-C"])
def test_an_accepted_call_is_finished(launch_server, number):
    server = launch_server()
    request = pb.AnalyzeRequest(position=raw.ENDLESS.position, limits={"max_time_ms": 1500})
    with raw.channel(server.address) as connection:
        call = raw.method(connection, request).future(request)
        wait_until(lambda: server.metric("tictactoe_calls_in_flight"))
        server.process.send_signal(number)
        assert len(call.result().moves) == 64
    assert server.process.wait(30) == 0


@pytest.mark.thorough
@pytest.mark.parametrize("ending", ["terminate", "kill"])
def test_replacing_each_of_two_replicas_under_load_fails_no_call(launch_server, ending):
    flags = ["--no-search", "--drain-seconds", 0.3]
    replicas = [launch_server(*flags) for _ in range(2)]
    addresses = [replicas[0].address, f"localhost:{replicas[1].port}"]
    with Client(addresses) as client, load(lambda: client.choose_move(EMPTY).model) as outcomes:
        for old in replicas:
            wait_until(lambda old=old: moves_served(old) > 20)
            getattr(old.process, ending)()
            old.process.wait(30)
            new = launch_server(*flags, "--port", old.port)
            wait_until(lambda new=new: moves_served(new) > 20)
    assert list(outcomes) == ["3x3-k3"]


def test_a_client_reconnects_after_its_only_server_restarts(launch_server):
    server = launch_server("--no-search")
    with Client(server.address) as client:
        move = client.choose_move(EMPTY).move
        server.stop()
        with pytest.raises(UnavailableError, match=server.address):
            client.choose_move(EMPTY)
        launch_server("--no-search", "--port", server.port)
        assert client.choose_move(EMPTY).move == move


@pytest.mark.skipif(sys.platform != "linux", reason="needs several loopback addresses")
def test_a_connected_client_finds_a_replica_that_joins_its_dns_name(launch_server):
    port, hosts = free_port(), ["127.0.0.2"]
    flags = ["--no-search", "--port", port, "--max-connection-age-seconds", 1]
    launch_server(*flags, "--host", hosts[0])
    with (
        name_server(hosts) as dns,
        Client(f"dns://{dns}/replicas.test:{port}") as client,
        load(lambda: client.choose_move(EMPTY).model) as outcomes,
    ):
        newcomer = launch_server(*flags, "--host", "127.0.0.3")
        hosts.append("127.0.0.3")
        wait_until(lambda: moves_served(newcomer) > 20)
    assert list(outcomes) == ["3x3-k3"]


def test_twelve_accepted_searches_are_all_answered_by_being_shortened(launch_server):
    server = launch_server("--max-search-ms", 2500)
    search = pb.AnalyzeRequest(position=raw.ENDLESS.position, limits={"max_time_ms": 2500})
    review = {
        "atn": '[BoardSize "8"] [WinLength "5"] 1. Xd4 Oe5 2. Xc3',
        "limits": {"maxTimeMs": 2500},
    }
    with raw.channel(server.address) as connection, ThreadPoolExecutor(3) as pool:
        calls = raw.start_calls(connection, search, 9)
        posts = [pool.submit(server.post, "ReviewGame", review) for _ in range(3)]
        wait_until(lambda: server.metric("tictactoe_calls_in_flight") == 12)
        assert server.stop() == 0
        assert [len(call.result().moves) for call in calls] == [64] * 9
        assert [len(json.loads(post.result()[2])["moves"]) for post in posts] == [3] * 3


def test_work_that_cannot_be_shortened_is_refused_and_it_exits_0(launch_server, tmp_path):
    put(tmp_path / "slow.onnx", laborious_model(100))
    server = launch_server("--models", tmp_path, "--no-search", "--max-search-ms", 100)
    batch = pb.BatchMoveScoresRequest(model="slow", boards=bytes(9 * 8192))
    with raw.channel(server.address) as connection, ThreadPoolExecutor(1) as pool:
        abandoned, awaited = raw.start_calls(connection, batch, 2)
        post = pool.submit(
            server.post,
            "BatchMoveScores",
            batch.SerializeToString(),
            content_type="application/proto",
        )
        wait_until(lambda: server.in_flight("BatchMoveScores") == 3)
        abandoned.cancel()
        assert server.stop() == 0
        assert (
            raw.reason_of(awaited.exception())
            == post.result()[1]["tictactoe-reason"]
            == "OVERLOADED"
        )


@pytest.mark.skipif(sys.platform != "linux", reason="needs /proc to see a model load")
@pytest.mark.parametrize("is_serving", [False, True], ids=["at start-up", "in a reload"])
def test_it_exits_0_while_a_model_loads(launch_server, tmp_path, is_serving):
    endless = laborious_model(300)
    put(tmp_path / "a.onnx", favourite_cell_model(0) if is_serving else endless)
    server = launch_server(
        "--models", tmp_path, "--no-search", "--poll-seconds", 0.02, waits=is_serving
    )
    if is_serving:
        put(tmp_path / "a.onnx", endless)
        wait_until(lambda: not server.is_resting())
    else:
        wait_until(lambda: "onnxruntime" in Path(f"/proc/{server.process.pid}/maps").read_text())
    assert server.stop() == 0
    assert len(server.events("model loaded")) == is_serving


@pytest.mark.thorough
def test_a_frozen_replica_leaves_the_rotation(launch_server):
    frozen, healthy = replicas = [launch_server("--no-search") for _ in range(2)]
    with Client([replica.address for replica in replicas]) as client:
        wait_until(lambda: client.choose_move(EMPTY) and all(map(moves_served, replicas)))
        frozen.process.send_signal(signal.SIGSTOP)
        try:
            served = moves_served(healthy)
            for _ in range(20):  # one of the first two waits for the ping that ends its connection
                client.choose_move(EMPTY, timeout=15)
            assert moves_served(healthy) == served + 20
        finally:
            frozen.process.send_signal(signal.SIGCONT)


@pytest.mark.parametrize("is_async", [False, True], ids=["Client", "AsyncClient"])
def test_no_call_fails_while_the_one_address_of_a_name_drains(launch_server, is_async):
    server = launch_server("--no-search", "--drain-seconds", 600)
    with name_server(["127.0.0.1"]) as dns:
        client = (AsyncClient if is_async else Client)(f"dns://{dns}/service.test:{server.port}")

        async def ask(times):
            for _ in range(times):
                answer = client.choose_move(EMPTY, timeout=1.5)  # less than all the retries take
                assert (await answer if is_async else answer).HasField("move")

        async def through_a_drain():
            await ask(3)
            server.process.terminate()
            wait_until(lambda: server.events("draining"))
            await ask(200)

        asyncio.run(through_a_drain())
    server.process.terminate()

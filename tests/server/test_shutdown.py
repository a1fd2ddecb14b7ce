import signal
import sys

import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc

from tests.support import raw
from tests.support.dns import name_server
from tests.support.servers import fetch, free_port, load, wait_until
from tictactoe_api.v1 import move_service_pb2 as pb
from tictactoe_client import Client, UnavailableError

Health = health_pb2.HealthCheckResponse
EMPTY = [0] * 9


def moves_served(server):
    return server.metric("tictactoe_calls_total", method="ChooseMove")


def test_it_reports_not_ready_serves_on_and_exits_0_with_a_watch_open(start_server):
    server = start_server("--no-search", "--drain-seconds", 600)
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
def test_an_accepted_call_is_finished(start_server, number):
    server = start_server()
    request = pb.AnalyzeRequest(position=raw.ENDLESS.position, limits={"max_time_ms": 1500})
    with raw.channel(server.address) as connection:
        call = raw.method(connection, request).future(request)
        wait_until(lambda: server.metric("tictactoe_calls_in_flight"))
        server.process.send_signal(number)
        assert len(call.result().moves) == 64
    assert server.process.wait(30) == 0


@pytest.mark.parametrize("ending", ["terminate", "kill"])
def test_replacing_each_of_two_replicas_under_load_fails_no_call(start_server, ending):
    flags = ["--no-search", "--drain-seconds", 0.3]
    replicas = [start_server(*flags) for _ in range(2)]
    addresses = [replicas[0].address, f"localhost:{replicas[1].port}"]
    with Client(addresses) as client, load(lambda: client.choose_move(EMPTY).model) as outcomes:
        for old in replicas:
            wait_until(lambda old=old: moves_served(old) > 20)
            getattr(old.process, ending)()
            old.process.wait(30)
            new = start_server(*flags, "--port", old.port)
            wait_until(lambda new=new: moves_served(new) > 20)
    assert list(outcomes) == ["3x3-k3"]


def test_a_client_reconnects_after_its_only_server_restarts(start_server):
    server = start_server("--no-search")
    with Client(server.address) as client:
        move = client.choose_move(EMPTY).move
        server.stop()
        with pytest.raises(UnavailableError, match=server.address):
            client.choose_move(EMPTY)
        start_server("--no-search", "--port", server.port)
        assert client.choose_move(EMPTY).move == move


@pytest.mark.skipif(sys.platform != "linux", reason="needs several loopback addresses")
def test_a_connected_client_finds_a_replica_that_joins_its_dns_name(start_server):
    port, hosts = free_port(), ["127.0.0.2"]
    flags = ["--no-search", "--port", port, "--max-connection-age-seconds", 1]
    start_server(*flags, "--host", hosts[0])
    with (
        name_server(hosts) as dns,
        Client(f"dns://{dns}/replicas.test:{port}") as client,
        load(lambda: client.choose_move(EMPTY).model) as outcomes,
    ):
        newcomer = start_server(*flags, "--host", "127.0.0.3")
        hosts.append("127.0.0.3")
        wait_until(lambda: moves_served(newcomer) > 20)
    assert list(outcomes) == ["3x3-k3"]

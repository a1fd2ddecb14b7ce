"""The shipped HAProxy configuration, in front of real servers."""

import subprocess
import time

import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc

from tests.support import raw
from tests.support.cases import ROOT
from tests.support.commands import output_of
from tests.support.dns import name_server
from tests.support.servers import SERVICE, fetch, free_port, load, wait_until
from tictactoe_api.v1 import move_service_pb2 as pb
from tictactoe_client import Client

HOSTS = ["127.0.0.2", "127.0.0.3"]
MOVE = pb.ChooseMoveRequest(position=raw.EMPTY)


@pytest.fixture
def ports():
    ports = {"GRPC_PORT": str(free_port()), "HTTP_PORT": str(free_port())}
    command = ["/usr/sbin/haproxy", "-db", "-f", ROOT / "deploy/compose/haproxy.cfg"]
    with name_server(HOSTS) as dns:
        variables = ports | {"LISTEN": "127.0.0.1", "NAMESERVER": dns, "IDLE_TIMEOUT": "1s"}
        with subprocess.Popen(command, env=variables) as proxy:
            yield ports
            proxy.terminate()


def test_calls_reach_every_replica_and_restarting_each_fails_none(ports, launch_server):
    def start(host):
        flags = ["--port", ports["GRPC_PORT"], "--http-port", ports["HTTP_PORT"], "--no-search"]
        return launch_server("--host", host, "--drain-seconds", 2, *flags)

    def has_traffic_on_both_ports(replica):
        methods = ("ChooseMove", "ListModels")
        return all(replica.metric("tictactoe_calls_total", method=m) > 20 for m in methods)

    replicas = list(map(start, HOSTS))
    address, url = f"127.0.0.1:{ports['GRPC_PORT']}", f"http://127.0.0.1:{ports['HTTP_PORT']}"
    wait_until(lambda: isinstance(raw.call(address, MOVE), pb.ChooseMoveResponse))
    wait_until(lambda: fetch(f"{url}/readyz")[0] == 200)

    with (
        raw.channel(address) as connection,  # one connection, and no retries of the client's
        name_server(["127.0.0.1"]) as dns,
        Client(f"dns://{dns}/proxy.test:{ports['GRPC_PORT']}") as client,  # which watches health
    ):

        def ask():
            listing = fetch(
                f"{url}{SERVICE}/ListModels", b"{}", {"content-type": "application/json"}
            )
            client.play_move([0] * 9, timeout=1.5)
            return raw.method(connection, MOVE)(MOVE, timeout=30).model, listing[0]

        with load(ask) as outcomes:
            wait_until(lambda: all(map(has_traffic_on_both_ports, replicas)))
            for host, old in zip(HOSTS, replicas, strict=True):
                assert old.stop() == 0
                new = start(host)
                wait_until(lambda new=new: has_traffic_on_both_ports(new))
    assert list(outcomes) == [("3x3-k3", 200)]


def test_streams_pass_at_once_and_outlast_the_idle_timeout(ports, launch_server):
    flags = ["--port", ports["GRPC_PORT"], "--http-port", ports["HTTP_PORT"], "--no-search"]
    replica, address = launch_server("--host", HOSTS[0], *flags), f"127.0.0.1:{ports['GRPC_PORT']}"
    wait_until(lambda: isinstance(raw.call(address, MOVE), pb.ChooseMoveResponse))
    listing = output_of(
        "grpcurl", "-plaintext", "-max-time", 5, address, f"{SERVICE[1:]}/ListModels"
    )
    assert "3x3-k3" in listing
    with raw.channel(address) as connection:
        watch = health_pb2_grpc.HealthStub(connection).Watch(health_pb2.HealthCheckRequest())
        assert next(watch).status == health_pb2.HealthCheckResponse.SERVING
        time.sleep(2.5)
        replica.stop()
        assert next(watch).status == health_pb2.HealthCheckResponse.NOT_SERVING

"""The shipped HAProxy configuration, in front of real servers."""

import subprocess
import time
from contextlib import ExitStack, closing
from http.client import HTTPConnection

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
def ports(request):
    ports = {"GRPC_PORT": str(free_port()), "HTTP_PORT": str(free_port())}
    command = ["/usr/sbin/haproxy", "-db", "-f", ROOT / "deploy/compose/haproxy.cfg"]
    with name_server(HOSTS) as dns:
        variables = ports | {
            "LISTEN": "127.0.0.1",
            "NAMESERVER": dns,
            "IDLE_TIMEOUT": getattr(request, "param", "2s"),
        }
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
        time.sleep(5)
        replica.stop()
        assert next(watch).status == health_pb2.HealthCheckResponse.NOT_SERVING


@pytest.mark.parametrize("ports", ["90s"], indirect=True)
def test_callers_behind_it_take_turns_whatever_they_say_of_themselves(ports, launch_server):
    flags = ["--port", ports["GRPC_PORT"], "--http-port", ports["HTTP_PORT"], "--access-log"]
    replica = launch_server("--host", HOSTS[0], "--trusted-proxy", "127.0.0.1", *flags)
    wait_until(lambda: fetch(f"http://127.0.0.1:{ports['HTTP_PORT']}/readyz")[0] == 200)

    def ask(host, nodes, claim):
        request = pb.ChooseMoveRequest(position=raw.ENDLESS.position, limits={"max_nodes": nodes})
        caller = HTTPConnection("127.0.0.1", int(ports["HTTP_PORT"]), 20, (host, 0))
        headers = {"content-type": "application/proto", "x-forwarded-for": claim}
        caller.request("POST", f"{SERVICE}/ChooseMove", request.SerializeToString(), headers)
        return stack.enter_context(closing(caller))

    with ExitStack() as stack:
        for number in range(6):
            ask("127.0.0.8", 10**9, f"192.0.2.{number}")
        wait_until(lambda: replica.metric("tictactoe_queue_depth", queue="moves") == 4)
        assert ask("127.0.0.9", 1000, "127.0.0.8").getresponse().status == 200
        assert wait_until(lambda: replica.events("call"))[0]["peer"] == "127.0.0.9"
        replica.process.kill()

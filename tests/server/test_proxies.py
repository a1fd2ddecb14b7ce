"""Who is calling: the connection's address, or the one that a trusted proxy gives."""

import re
from ipaddress import ip_network

import pytest

from tests.support import raw
from tests.support.commands import assert_refused, run
from tests.support.servers import wait_until
from tictactoe_api.v1 import move_service_pb2 as pb
from tictactoe_server._ports.proxies import Proxies


@pytest.mark.parametrize(
    ("peer", "headers", "caller"),
    [
        ("10.0.0.1", ["192.0.2.7"], "192.0.2.7"),
        ("192.0.2.9", ["192.0.2.7"], None),
        ("10.0.0.1", ["192.0.2.1, 192.0.2.7", "10.0.0.2"], "192.0.2.7"),
        ("10.0.0.1", ["10.0.0.3,10.0.0.2"], "10.0.0.3"),
        ("::ffff:10.0.0.1", ["192.0.2.7:5000"], "192.0.2.7"),
        ("[fd00::1]:5000", ["[2001:DB8::7]:80"], "2001:db8::7"),
        ("10.0.0.1:5000", ["2001:db8::7"], "2001:db8::7"),
        ("10.0.0.1", ["192.0.2.7, unknown"], None),
        ("10.0.0.1", [], None),
    ],
)
def test_the_caller_is_the_last_address_that_is_no_proxys(peer, headers, caller):
    proxies = Proxies([ip_network("10.0.0.0/8"), ip_network("fd00::/8")])
    assert proxies.forwarded_host(peer, headers) == caller


@pytest.mark.parametrize(
    ("trusted", "peers"),
    [("127.0.0.0/8", r"192.0.2.7 192.0.2.7"), ("10.0.0.1", r"ipv4:127.0.0.1:\d+ 127.0.0.1")],
)
def test_on_both_ports_only_a_trusted_proxy_is_believed(launch_server, trusted, peers):
    server = launch_server("--no-search", "--access-log", "--trusted-proxy", trusted)
    raw.call(server.address, pb.ListModelsRequest(), metadata=[("x-forwarded-for", "192.0.2.7")])
    wait_until(lambda: server.events("call"))
    server.post("ListModels", {}, x_forwarded_for="192.0.2.7")
    wait_until(lambda: len(server.events("call")) == 2)
    assert re.fullmatch(peers, " ".join(line["peer"] for line in server.events("call")))


def test_a_proxy_that_is_no_address_is_refused():
    assert_refused(run("tictactoe-server", "--check", "--trusted-proxy", "proxy"), "10.0.0.0/8")

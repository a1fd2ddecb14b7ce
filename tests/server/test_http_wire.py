"""HTTP/1.1 as clients and proxies really speak it, byte by byte."""

import json
import socket
from contextlib import contextmanager
from http.client import HTTPResponse

import pytest

from tests.support.servers import SERVICE

BODY = json.dumps({"position": {"cells": [1, 1, 0, -1, -1, 0, 0, 0, 0]}}).encode()
WINNING_MOVE = 2


def head(*lines, method="ChooseMove", version="1.1", media_type="application/json"):
    start = f"POST {SERVICE}/{method} HTTP/{version}"
    return "\r\n".join([start, "Host: x", f"Content-Type: {media_type}", *lines, "", ""]).encode()


def request(*lines, body=BODY, **parts):
    return head(f"Content-Length: {len(body)}", *lines, **parts) + body


class Wire:
    def __init__(self, connection):
        self.send, self.file = connection.sendall, connection.makefile("rb")

    def makefile(self, _mode):
        return self

    def __getattr__(self, name):  # a response would close the file that the next one needs
        return (lambda: None) if name == "close" else getattr(self.file, name)

    def response(self, method="POST"):
        response = HTTPResponse(self, method=method)
        response.begin()
        return response, response.read()

    def move(self):
        return json.loads(self.response()[1])["move"]


@contextmanager
def connected(server):
    with socket.create_connection(("127.0.0.1", server.http_port), timeout=60) as connection:
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        yield Wire(connection)


CHUNKED = head("Transfer-Encoding: chunked") + b"".join(
    b"%x\r\n%b\r\n" % (len(part), part) for part in (BODY[:9], BODY[9:])
)
FORMS = {
    "plain": request(),
    "chunked": CHUNKED + b"0\r\n\r\n",
    "with trailers": CHUNKED + b"0\r\nContent-Encoding: br\r\n\r\n",
    "an offer to upgrade": request("Connection: Upgrade, HTTP2-Settings", "Upgrade: h2c"),
    "a query": request(method="ChooseMove?tracking=1"),
    "an escaped path": request(method="Choose%4Dove"),
    "a long cookie": request(f"Cookie: {'a' * 15_000}"),
    "a large body": request(body=BODY + b" " * 100_000),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_request_is_answered_whole_or_in_pieces_and_leaves_the_connection_usable(server, form):
    content = FORMS[form]
    with connected(server) as wire:
        wire.send(content)
        assert wire.move() == WINNING_MOVE
        for start in range(0, len(content), step := 1 + len(content) // 200):
            wire.send(content[start : start + step])
        assert wire.move() == WINNING_MOVE


def test_pipelined_requests_are_answered_in_their_order(server):
    slow = json.dumps({"position": {"cells": [0] * 81}, "limits": {"maxTimeMs": 50}}).encode()
    kinds = [request(body=slow), request(body=b"{"), *FORMS.values(), request(method="Other")]
    with connected(server) as wire:
        for number, content in enumerate(kinds):
            wire.send(content.replace(b"Host: x", b"Host: x\r\nX-Request-Id: %d" % number))
        responses = [wire.response()[0] for _ in kinds]
    assert [each.headers["x-request-id"] for each in responses] == list(map(str, range(len(kinds))))
    assert [each.status for each in responses] == [200, 400, *[200] * len(FORMS), 404]


def test_past_the_longest_pipeline_the_connection_ends_after_a_whole_answer(server):
    with connected(server) as wire:
        wire.send(b"GET /readyz HTTP/1.1\r\nHost: x\r\n\r\n" * 200)
        responses = [wire.response()[0] for _ in range(128)]
        assert wire.read() == b""
    assert [each.will_close for each in responses] == [False] * 127 + [True]


def test_a_caller_that_asks_leave_to_send_gets_it_or_a_refusal(server):
    with connected(server) as wire:
        wire.send(head(f"Content-Length: {len(BODY)}", "Expect: 100-continue"))
        assert [wire.readline(), wire.readline()] == [b"HTTP/1.1 100 Continue\r\n", b"\r\n"]
        wire.send(BODY)
        assert wire.move() == WINNING_MOVE
        wire.send(head("Content-Length: 3000000", "Expect: 100-continue"))
        assert wire.readline() == b"HTTP/1.1 400 Bad Request\r\n"
        assert b"LIMIT_EXCEEDED" in wire.read()


@pytest.mark.parametrize("framing", ["Content-Length: 3000000", "Transfer-Encoding: chunked"])
def test_the_rest_of_a_refused_body_is_never_taken_for_a_request(server, framing):
    body = (b"GET /readyz HTTP/1.1\r\nHost: x\r\n\r\n" * 100_000)[:3_000_000]
    body = b"%x\r\n%b\r\n0\r\n\r\n" % (len(body), body) if "chunked" in framing else body
    with connected(server) as wire:
        wire.send(head(framing) + body + request())
        assert wire.response()[0].headers["tictactoe-reason"] == "LIMIT_EXCEEDED"
        assert wire.move() == WINNING_MOVE


@pytest.mark.parametrize(
    "content",
    [
        b"\x16\x03\x01\x02\x00\x01",
        b"GET /readyz HTTP/1.1\r\n\r\n",
        b"CONNECT x:1 HTTP/1.1\r\nHost: x\r\n\r\n",
        b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n",
        request("Transfer-Encoding: chunked"),
        request("Content-Length: 1"),
        head("Transfer-Encoding: chunked") + b"zz\r\n",
        request(*[f"A{number}: b" for number in range(200)]),
        b"GET /readyz HTTP/1.1\r\nHost: x\r\nA: " + b"b" * 32_750,
    ],
    ids=[
        "TLS",
        "no host",
        "CONNECT",
        "HTTP/2",
        "two framings",
        "two lengths",
        "bad chunk",
        "many headers",
        "long head",
    ],
)
def test_what_is_not_a_request_gets_400_and_ends_the_connection(server, content):
    with connected(server) as wire:
        wire.send(content)
        assert wire.response()[0].status == 400
        assert wire.read() == b""
    assert server.events("call failed") == []


@pytest.mark.parametrize("content", [request(version="1.0"), request("Connection: close")])
def test_a_caller_that_wants_one_answer_gets_it_and_then_the_end(server, content):
    with connected(server) as wire:
        wire.send(content)
        assert (wire.move(), wire.read()) == (WINNING_MOVE, b"")


def test_a_stream_to_an_old_proxy_has_no_chunks(server):
    body = b"\0" + len(BODY).to_bytes(4) + BODY
    stream = {"method": "StreamAnalysis", "media_type": "application/connect+json"}
    with connected(server) as wire:
        wire.send(request(body=body, version="1.0", **stream))
        response, content = wire.response()
    assert (response.chunked, content[0], content[-7:]) == (False, 0, b"\2\0\0\0\2{}")


def test_head_and_not_modified_have_no_body(server):
    with connected(server) as wire:
        wire.send(b"HEAD / HTTP/1.1\r\nHost: x\r\n\r\n")
        headers = wire.response("HEAD")[0].headers
        wire.send(f"GET / HTTP/1.1\r\nHost: x\r\nIf-None-Match: {headers['etag']}\r\n\r\n".encode())
        assert wire.response()[0].status == 304
        wire.send(b"GET / HTTP/1.1\r\nHost: x\r\n\r\n")
        assert len(wire.response()[1]) == int(headers["content-length"]) > 0


@pytest.mark.parametrize(
    ("line", "status", "allowed"),
    [
        (f"GET {SERVICE}/ChooseMove", 405, "POST"),
        ("POST /readyz", 405, "GET, HEAD"),
        ("PUT /v2/health/live", 405, "GET, HEAD"),
        ("DELETE /v2/models/3x3-k3/infer", 405, "POST"),
        ("GET /../pyproject.toml", 404, None),
    ],
)
def test_a_wrong_verb_or_path_is_named(server, line, status, allowed):
    with connected(server) as wire:
        wire.send(f"{line} HTTP/1.1\r\nHost: x\r\n\r\n".encode())
        response, _ = wire.response()
    assert (response.status, response.headers["allow"]) == (status, allowed)

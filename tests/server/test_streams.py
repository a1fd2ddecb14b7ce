"""`StreamAnalysis` and `StreamReview` on both ports, with no client library of ours in between."""

import gzip
import http.client
import io
import json
import socket
import struct
import threading
import time
from contextlib import closing
from functools import partial
from random import Random
from types import SimpleNamespace

import grpc
import h2.connection
import h2.events
import h2.settings
import pytest
from google.protobuf import json_format

from tests.support import raw
from tests.support.searches import GOMOKU_GAME, gomoku_after, untimed
from tests.support.servers import SERVICE, wait_until
from tictactoe_api.v1 import move_service_pb2 as pb
from tictactoe_server._calls.call import Route
from tictactoe_server._calls.counts import MethodCounts
from tictactoe_server._counters import SharedCounters
from tictactoe_server._health import Health
from tictactoe_server._methods.table import methods_of
from tictactoe_server._ports.connect import Connect
from tictactoe_server._ports.http_call import HttpCalls
from tictactoe_server._ports.http_port import HttpPort
from tictactoe_server._ports.listening import listen
from tictactoe_server._ports.proxies import Proxies
from tictactoe_server._work.jobs import Search, SearchKind
from tictactoe_server._work.memory import MemoryBudget
from tictactoe_server._work.quick import QuickWork
from tictactoe_server._work.scheduler import Scheduler

STREAMS = {pb.AnalyzeRequest: "StreamAnalysis", pb.ReviewGameRequest: "StreamReview"}
ANALYSIS = pb.AnalyzeRequest(
    position={"cells": gomoku_after("h8 i9 j10").cells}, limits={"max_nodes": 50_000}, lines=2
)
REVIEW = pb.ReviewGameRequest(moves=GOMOKU_GAME, board_size=15, limits={"max_nodes": 20_000})
SLOW_REVIEW = pb.ReviewGameRequest(
    moves=GOMOKU_GAME[:4], board_size=15, limits={"max_time_ms": 300}
)


class RefusedError(Exception):
    """Its arguments are the code and the reason."""


def response_type(request):
    return getattr(pb, type(request).__name__.replace("Request", "Response"))


def envelope(message, flags=0):
    return struct.pack(">BI", flags, len(message)) + message


def envelopes(file):
    while prefix := file.read(5):
        flags, length = struct.unpack(">BI", prefix)
        yield flags, file.read(length)


def over_grpc(server, request, **headers):
    with raw.channel(server.address) as channel:
        path = f"{SERVICE}/{STREAMS[type(request)]}"
        start = channel.unary_stream(path, None, response_type(request).FromString)
        try:
            yield from start(request.SerializeToString(), metadata=list(headers.items()))
        except grpc.RpcError as error:
            raise RefusedError(error.code().name, raw.reason_of(error)) from None


def post(server, name, body, **headers):
    connection = http.client.HTTPConnection("127.0.0.1", server.http_port, timeout=60)
    headers = {"content-type": "application/connect+json"} | headers
    connection.request("POST", f"{SERVICE}/{name}", body, headers)
    return closing(connection)


def over_http(server, request, **headers):
    body = envelope(json_format.MessageToJson(request).encode())
    with post(server, STREAMS[type(request)], body, **headers) as connection:
        response = connection.getresponse()
        assert response.status == 200
        assert response.headers["content-type"] == "application/connect+json"
        assert response.headers["x-request-id"]
        for flags, content in envelopes(response):
            if flags == 0:
                yield json_format.Parse(content, response_type(request)())
    assert flags == 2
    if ending := json.loads(content):
        raise RefusedError(ending["error"]["code"].upper(), *ending["metadata"]["tictactoe-reason"])


@pytest.fixture(params=[over_grpc, over_http], ids=["grpc", "http"])
def stream(request):
    return request.param


def refusal_of(messages):
    with pytest.raises(RefusedError) as refusal:
        list(messages)
    return refusal.value.args


def finished(server, method):
    return server.metric("tictactoe_calls_total", method=method, code="OK")


def test_an_analysis_deepens_and_ends_as_the_unary_call_does(server, stream):
    *earlier, last = stream(server, ANALYSIS)
    assert untimed(last) == untimed(raw.call(server.address, ANALYSIS))
    depths = [analysis.effort.depth for analysis in earlier]
    assert len(depths) > 1
    assert depths == sorted(set(depths))
    for analysis in earlier:
        assert (analysis.state, analysis.model, len(analysis.moves)) == (
            last.state,
            "15x15-k5",
            222,
        )


def test_a_review_grows_from_the_end_and_ends_as_the_unary_call_does(server, stream):
    *earlier, last = stream(server, REVIEW)
    assert untimed(last) == untimed(raw.call(server.address, REVIEW))
    left = [review.moves_left for review in (*earlier, last)]
    assert left == sorted(set(left), reverse=True)
    assert (len(left) > 2, left[-1]) == (True, 0)
    for review in earlier:
        assert [(m.move, m.player, m.judgement, m.x_expected_score) for m in review.moves] == [
            (m.move, m.player, m.judgement, m.x_expected_score)
            for m in last.moves[review.moves_left :]
        ]


def test_a_call_with_nothing_to_search_is_one_message(server, stream):
    over = pb.AnalyzeRequest(position={"cells": [1, 1, 1, -1, -1, 0, 0, 0, 0]})
    assert list(stream(server, over)) == [raw.call(server.address, over)]
    assert len(list(stream(server, pb.ReviewGameRequest(board_size=3)))) == 1


def test_a_refusal_has_its_code_and_reason(server, stream):
    for request, expected in [
        (pb.AnalyzeRequest(), ("INVALID_ARGUMENT", "BOARD_SIZE_INVALID")),
        (pb.AnalyzeRequest(position=raw.EMPTY, model="nobody"), ("NOT_FOUND", "MODEL_NOT_FOUND")),
        (pb.ReviewGameRequest(atn="1. Xb2 Ob2"), ("INVALID_ARGUMENT", "ATN_INVALID")),
    ]:
        assert refusal_of(stream(server, request)) == expected


def test_it_takes_the_one_path_of_calls_to_the_servers_end(launch_server, stream, tmp_path):
    (tmp_path / "tokens").write_text("secret\n")
    flags = ["--token-file", tmp_path / "tokens", "--access-log", "--max-search-ms", 1000]
    server = launch_server(*flags)
    for request in (ANALYSIS, REVIEW):
        assert refusal_of(stream(server, request)) == ("UNAUTHENTICATED", "TOKEN_INVALID")
    headers = {"authorization": "Bearer secret", "x-request-id": "game-7"}
    assert list(stream(server, REVIEW, **headers))
    assert server.metric("tictactoe_calls_total", model="15x15-k5", code="OK") == 1

    endless = pb.AnalyzeRequest(position=ANALYSIS.position, limits={"max_nodes": 10**9})
    analyses = stream(server, endless, **headers)
    next(analyses)
    server.process.terminate()
    assert list(analyses)[-1].effort.is_cut_short
    assert server.process.wait(30) == 0
    assert [(e["method"], e["code"], e["request_id"]) for e in server.events("call")[2:]] == [
        ("StreamReview", "OK", "game-7"),
        ("StreamAnalysis", "OK", "game-7"),
    ]


def test_beside_another_search_it_ends_at_its_deadline_with_what_it_has(server, client):
    with raw.channel(server.address) as connection:
        other = raw.start_calls(connection, raw.UNSHORTENABLE, 1)
        wait_until(lambda: server.in_flight("Analyze") == len(other))
        endless = {"limits": {"max_nodes": 10**9}, "timeout": 1.5}
        *_, analysis = client.stream_analysis(ANALYSIS.position, **endless)
        *_, review = client.stream_review(moves=GOMOKU_GAME, board_size=15, **endless)
    assert (analysis.effort.is_cut_short, review.effort.is_cut_short) == (True, True)
    wait_until(lambda: not server.in_flight("Analyze"))


def test_it_is_refused_without_search(start_server, stream):
    server = start_server(search=False)
    for request in (ANALYSIS, REVIEW):
        assert refusal_of(stream(server, request)) == ("UNIMPLEMENTED", "SEARCH_DISABLED")


@pytest.mark.parametrize("message", [raw.ENDLESS, SLOW_REVIEW], ids=["analysis", "review"])
def test_the_search_stops_when_its_caller_leaves(server, stream, message):
    method = STREAMS[type(message)]
    before = server.metric("tictactoe_calls_total", method=method, code="CANCELLED")
    messages = stream(server, message)
    next(messages)
    messages.close()
    wait_until(lambda: not server.in_flight(method), 10)
    assert server.metric("tictactoe_calls_total", method=method, code="CANCELLED") == before + 1
    wait_until(server.is_resting, 10)
    assert server.events("call failed") == []


def test_over_grpc_only_the_last_message_waits_for_a_caller_that_does_not_read(server):
    before, peer = finished(server, "StreamAnalysis"), h2.connection.H2Connection()
    peer.initiate_connection()
    peer.update_settings({h2.settings.SettingCodes.INITIAL_WINDOW_SIZE: 0})
    headers = {":method": "POST", ":scheme": "http", ":path": f"{SERVICE}/StreamAnalysis"}
    headers |= {":authority": "x", "content-type": "application/grpc", "te": "trailers"}
    peer.send_headers(1, list(headers.items()))
    peer.send_data(1, envelope(ANALYSIS.SerializeToString()), end_stream=True)
    with socket.create_connection(("127.0.0.1", server.port), timeout=60) as connection:
        connection.sendall(peer.data_to_send())
        wait_until(lambda: finished(server, "StreamAnalysis") > before)
        peer.increment_flow_control_window(1 << 20, stream_id=1)
        events = []
        while not any(isinstance(event, h2.events.StreamEnded) for event in events):
            connection.sendall(peer.data_to_send())
            events += peer.receive_data(connection.recv(1 << 20))
    content = b"".join(e.data for e in events if isinstance(e, h2.events.DataReceived))
    first, last = (
        pb.AnalyzeResponse.FromString(each) for _, each in envelopes(io.BytesIO(content))
    )
    assert untimed(last) == untimed(raw.call(server.address, ANALYSIS))
    assert first.effort.depth + 1 < last.effort.depth


def test_over_http_a_caller_that_does_not_read_misses_messages_but_not_the_last():
    """Real messages would take long to fill the sockets' buffers, so these are made up."""
    has_reported = threading.Event()

    def handler(_request, stream):
        def report(_turn):
            for depth in range(200):
                stream.report(pb.AnalyzeResponse(depth=depth, model="x" * 200_000))
                time.sleep(0.002)
            has_reported.set()

        yield Search(SearchKind.ANALYSIS, None, report, stop=lambda: None, hurry=lambda: None)
        return pb.AnalyzeResponse(depth=200)

    service = pb.DESCRIPTOR.services_by_name["MoveService"]
    (method,) = methods_of(service, {"StreamAnalysis": handler}, bulky=set())
    memory, scheduler = MemoryBudget(128), Scheduler(1, 8)
    route = Route(method, MethodCounts(SharedCounters(), method.name), None, memory, [])
    connect = Connect([route], HttpCalls(QuickWork(scheduler), memory.uploads, Proxies()))
    app = partial(connect.answer, service=method.service, name=method.name)
    health = Health(SharedCounters(), lambda: True)
    port = HttpPort("http", app, listen("127.0.0.1", 0, ""), health, None, 8)
    port.start()
    try:
        analyses = over_http(SimpleNamespace(http_port=port.port), ANALYSIS)
        next(analyses)
        assert has_reported.wait(60)
        depths = [analysis.depth for analysis in analyses]
    finally:
        port.stop(1)
        port.join()
        scheduler.close()
    assert (len(depths) < 100, depths[-1]) == (True, 200)


def test_a_long_review_does_not_repeat_its_verdicts_after_every_move(server, stream):
    moves = Random(0).sample(range(400), 390)
    game = pb.ReviewGameRequest(moves=moves, board_size=20, win_length=20, limits={"max_nodes": 1})
    *earlier, last = stream(server, game)
    assert (len(earlier) < 300, len(last.moves)) == (True, 390)


BOARD = json.dumps({"position": {"cells": [0] * 9}}).encode()


@pytest.mark.parametrize(
    ("body", "headers", "words"),
    [
        (b"", {}, "in an envelope"),
        (BOARD, {}, "in an envelope"),
        (envelope(BOARD)[:-1], {}, "in an envelope"),
        (envelope(BOARD) * 2, {}, "one request"),
        (envelope(BOARD, flags=2), {}, "in an envelope"),
        (envelope(gzip.compress(BOARD), flags=1), {}, "needs the header"),
        (envelope(BOARD, flags=1), {"connect-content-encoding": "gzip"}, "not gzip"),
        (envelope(gzip.compress(bytes(3 << 20)), 1), {"connect-content-encoding": "gzip"}, "bytes"),
        (envelope(BOARD), {"connect-timeout-ms": "0"}, "deadline passed"),
    ],
    ids=range(9),
)
def test_a_bad_connect_request_is_refused_in_the_only_envelope(server, body, headers, words):
    with post(server, "StreamAnalysis", body, **headers) as connection:
        ((flags, content),) = envelopes(connection.getresponse())
    assert flags == 2
    assert words in json.loads(content)["error"]["message"]


def test_a_stream_and_a_unary_call_refuse_each_others_content_type(server):
    status, _, content = server.post("StreamAnalysis", BOARD)
    assert (status, "application/connect+json" in content.decode()) == (415, True)
    with post(server, "Analyze", envelope(BOARD)) as connection:
        assert connection.getresponse().status == 415

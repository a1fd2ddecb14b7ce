"""A game site's load: every player comes from one address."""

import asyncio
import json
import math
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from itertools import pairwise

import grpc
import pytest
from google.rpc import error_details_pb2, status_pb2

from tests.support import raw
from tests.support.raw import UNSHORTENABLE
from tests.support.searches import GOMOKU_GAME, gomoku_after
from tests.support.servers import ServerProcess, fetch, wait_until
from tictactoe_api.v1 import move_service_pb2 as pb
from tictactoe_client import AsyncClient, Client, OverloadedError
from tictactoe_server._work.shortening import FLOOR_SECONDS, Running, Waiting, even_limit

CELLS = list(gomoku_after("h8 h9 j10").cells)
BURST = 200


def guided(**limits):
    return pb.ChooseMoveRequest(position={"cells": CELLS}, engine="ENGINE_GUIDED", limits=limits)


def post(server, request, **headers):
    method, body = type(request).__name__.removesuffix("Request"), request.SerializeToString()
    return server.post(method, body, content_type="application/proto", **headers)


@pytest.fixture(scope="module")
def server():
    with ServerProcess() as process:
        raw.call(process.address, guided(max_nodes=1))  # which opens the model
        yield process


@pytest.fixture(autouse=True)
def _left_idle(server):
    yield
    wait_until(lambda: not server.metric("tictactoe_calls_in_flight"))


def burst_over_http(server, request, seconds):
    with ThreadPoolExecutor(BURST) as pool:
        timeout = {"connect_timeout_ms": str(1000 * seconds)}
        answers = list(pool.map(lambda _: post(server, request, **timeout), range(BURST)))
    assert Counter(status for status, _, _ in answers) == {200: BURST}
    return [pb.ChooseMoveResponse.FromString(body) for _, _, body in answers]


def burst_from_the_client(server, request, seconds):
    async def burst():
        async with AsyncClient(server.address, timeout=seconds) as client:
            options = {"engine": "guided", "limits": request.limits}
            return await asyncio.gather(
                *(client.choose_move(CELLS, **options) for _ in range(BURST))
            )

    return asyncio.run(burst())


def burst_on_one_connection(server, request, seconds):
    with raw.channel(server.address) as connection:
        return [c.result() for c in raw.start_calls(connection, request, BURST, timeout=seconds)]


@pytest.mark.parametrize("burst", [burst_over_http, burst_from_the_client, burst_on_one_connection])
def test_a_burst_of_moves_is_shortened_to_meet_its_deadline_and_says_so(server, burst):
    names = "tictactoe_searches_total", "tictactoe_searches_cut_short_total"
    before = [server.metric(name, method="ChooseMove") for name in names]
    efforts = [answer.effort for answer in burst(server, guided(max_time_ms=200), 4)]
    cut_short = [effort for effort in efforts if effort.is_cut_short]
    assert len(cut_short) > BURST / 2  # in full, they need 20 s
    assert all(effort.is_cut_short for effort in efforts if effort.time_ms < 200)
    assert all(effort.depth >= 1 for effort in efforts)
    after = [server.metric(name, method="ChooseMove") for name in names]
    assert [now - then for now, then in zip(after, before, strict=True)] == [BURST, len(cut_short)]


def test_a_move_with_no_time_left_still_gets_a_thousand_nodes(server):
    timeout = {"connect_timeout_ms": "45"}  # all of which is kept back for the reply

    def answer():
        status, _, body = post(server, guided(max_time_ms=200), **timeout)
        return status == 200 and pb.ChooseMoveResponse.FromString(body)

    efforts = [wait_until(answer).effort for _ in range(5)]
    assert all(effort.is_cut_short and effort.nodes >= 1000 for effort in efforts)


def test_a_burst_with_time_to_spare_waits_and_is_not_shortened(server):
    answers = burst_over_http(server, guided(max_time_ms=15), 50)
    # One that waited for the processor all its time gets just the least search.
    assert not any(a.effort.is_cut_short and a.effort.nodes >= 1100 for a in answers)
    assert sum(answer.effort.is_cut_short for answer in answers) < BURST / 2


@pytest.mark.parametrize("limits", [{"max_nodes": 150_000}, {"max_depth": 10}], ids=str)
def test_a_search_with_no_time_limit_is_whole_or_refused(server, limits):
    request = guided(**limits)
    alone = raw.call(server.address, request)
    timeout = {"connect_timeout_ms": str(200 + 4 * alone.effort.time_ms)}
    with ThreadPoolExecutor(60) as pool:
        answers = list(pool.map(lambda _: post(server, request, **timeout), range(60)))
    assert 429 in {status for status, _, _ in answers} <= {200, 429, 504}
    for answer in (pb.ChooseMoveResponse.FromString(body) for s, _, body in answers if s == 200):
        assert (answer.move, answer.effort.nodes) == (alone.move, alone.effort.nodes)


def test_a_node_limit_that_cannot_fit_its_deadline_is_cut_alone_and_refused_in_company(server):
    assert raw.call(server.address, UNSHORTENABLE, timeout=1).effort.is_cut_short
    with raw.channel(server.address) as connection:
        other = raw.start_calls(connection, UNSHORTENABLE, 1)
        wait_until(lambda: server.in_flight("Analyze") == len(other))
        assert raw.reason_of(raw.call(server.address, UNSHORTENABLE, timeout=2)) == "OVERLOADED"


def test_moves_and_analyses_pass_the_reviews_of_their_own_host_and_moves_the_analyses(server):
    review = pb.ReviewGameRequest(moves=GOMOKU_GAME, board_size=15, limits={"max_time_ms": 5000})
    analysis = pb.AnalyzeRequest(position={"cells": CELLS}, limits={"max_time_ms": 50})
    with raw.channel(server.address) as connection:
        slow = raw.start_calls(connection, review, 4)
        wait_until(lambda: server.metric("tictactoe_queue_depth", queue="reviews") == 2)
        assert raw.method(connection, analysis)(analysis).moves
        slow += raw.start_calls(connection, UNSHORTENABLE, 5)
        wait_until(lambda: server.metric("tictactoe_queue_depth", queue="analyses") == 3)
        move = guided(max_time_ms=100)
        assert not raw.method(connection, move)(move).effort.is_cut_short
        assert not any(call.done() for call in slow)


def test_a_review_gives_way_to_a_move_that_never_ends_and_still_finishes_whole(server):
    review = pb.ReviewGameRequest(moves=GOMOKU_GAME, board_size=15, limits={"max_nodes": 20_000})
    alone = raw.call(server.address, review)
    with raw.channel(server.address) as connection:
        (move,) = raw.start_calls(connection, guided(max_nodes=10**9), 1)
        wait_until(lambda: server.in_flight("ChooseMove"))
        beside = raw.call(server.address, review)
        assert not move.done()
    assert (beside.moves, beside.effort.nodes) == (alone.moves, alone.effort.nodes)


def test_a_refusal_says_when_to_return_and_the_client_waits_that_long(start_server):
    server = start_server()
    review = pb.ReviewGameRequest(moves=GOMOKU_GAME, board_size=15, limits={"max_time_ms": 30_000})
    tries = []

    class Watcher(grpc.UnaryUnaryClientInterceptor):
        def intercept_unary_unary(self, proceed, details, request):
            started, call = time.monotonic(), proceed(details, request)
            pushback = int(dict(call.trailing_metadata())["grpc-retry-pushback-ms"]) / 1000
            tries.append((started, time.monotonic() + pushback))
            return call

    with raw.channel(server.address) as first, raw.channel(server.address) as second:
        busy = raw.start_calls(first, review, 2) + raw.start_calls(second, review, 1)
        wait_until(lambda: server.in_flight("ReviewGame") == len(busy))
        trailers = dict(raw.call(server.address, review, timeout=1).trailing_metadata())
        info = error_details_pb2.RetryInfo()
        assert (
            status_pb2.Status.FromString(trailers["grpc-status-details-bin"])
            .details[1]
            .Unpack(info)
        )
        assert info.retry_delay.ToMilliseconds() == int(trailers["grpc-retry-pushback-ms"]) > 0
        status, headers, _ = post(server, review, connect_timeout_ms="1000")
        assert (status, int(headers["retry-after"])) == (429, 1)

        client = Client(server.address, timeout=4, interceptors=[Watcher()])
        with client, pytest.raises(OverloadedError) as refusal:
            client.count_games([0] * 9)
    assert refusal.value.retry_after > 0
    assert len(tries) > 1
    assert all(later[0] >= earlier[1] for earlier, later in pairwise(tries))


def test_a_caller_whose_deadline_passes_is_told_that_and_not_that_it_has_gone(server):
    requests = [guided(max_time_ms=200), pb.ChooseMoveRequest(position={"cells": CELLS})]

    def ask(number):
        return post(server, requests[number % 2], connect_timeout_ms=str(number % 23))

    with ThreadPoolExecutor(50) as pool:
        statuses = {status for status, _, _ in pool.map(ask, range(300))}
    assert 504 in statuses <= {200, 429, 504}

    # No channel has more calls than streams: grpcio may never end one that times out in its queue.
    with ExitStack() as stack:
        channels = [stack.enter_context(raw.channel(server.address)) for _ in range(16)]
        calls = [
            raw.method(channels[n // 32], requests[0]).future(
                requests[n % 2], timeout=0.001 * (n % 40)
            )
            for n in range(500)
        ]
        codes = {call.code() for call in calls}
    assert grpc.StatusCode.DEADLINE_EXCEEDED in codes
    assert grpc.StatusCode.CANCELLED not in codes


def test_waiting_moves_leave_http_connections_for_health_checks(launch_server):
    server = launch_server(launcher=["prlimit", "--nofile=400"])  # room for 33 connections
    with ThreadPoolExecutor(33) as pool:
        calls = [pool.submit(post, server, guided(max_nodes=10**9))]
        while not calls[-1].done():
            calls.append(pool.submit(post, server, guided(max_nodes=10**9)))
            wait_until(lambda: calls[-1].done() or server.in_flight("ChooseMove") == len(calls))
        status, headers, body = calls[-1].result()
        assert (status, "retry-after" in headers) == (429, True)
        assert "too many calls waiting" in json.loads(body)["message"]
        assert fetch(f"{server.url}/healthz")[0] == 200
        server.process.kill()


def timed(seconds, within):
    return Waiting(seconds, True, math.inf, within)


@pytest.mark.parametrize(
    ("running", "waiting", "limit"),
    [
        ([], [timed(1, 10)] * 20, math.inf),
        ([], [timed(1, 10)] * 100, 0.2),
        ([], [timed(0.1, 10)] * 100 + [timed(30, 10)] * 10, 1),  # the short ones lose nothing
        ([], [Waiting(5, False, math.inf, 10)] * 2 + [timed(1, 10)] * 20, 0.5),
        ([Running(30, True, 1)] * 2, [timed(0.5, 2)], 2.5),
        ([Running(30, True, 1), Running(1, True, 0.5)], [timed(0.5, 2)], math.inf),
        ([], [timed(1, 1)] * 1000, FLOOR_SECONDS),
    ],
)
def test_the_limit_is_the_highest_that_meets_every_deadline_on_two_threads(running, waiting, limit):
    assert limit / 1.05 <= even_limit(running, waiting, threads=2, overhead=0) <= limit

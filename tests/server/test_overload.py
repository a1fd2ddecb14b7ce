import asyncio
import socket
import threading
from collections import Counter
from contextlib import ExitStack

import grpc
import pytest

from tests.support import loads, raw
from tests.support.raw import EMPTY, ENDLESS, UNSHORTENABLE
from tests.support.servers import SERVICE, ServerProcess, fetch, speed_up, wait_until
from tictactoe_api.v1 import move_service_pb2 as pb
from tictactoe_client import AsyncClient, Client

MOVE = pb.ChooseMoveRequest(position=EMPTY)
LANE_SIZE = 3 + 2 * 128  # of reviews: those that run, and two for each MB of the memory budget
REVIEW = pb.ReviewGameRequest(moves=[27], board_size=8, win_length=5, limits=ENDLESS.limits)


@pytest.fixture(scope="module")
def server():
    with ServerProcess() as process:
        yield process


def searches_in_flight(server):
    return server.in_flight("Analyze") + server.in_flight("ReviewGame")


def test_one_clients_burst_of_3000_calls_waits_and_succeeds(server):
    with raw.channel(server.address) as connection:
        assert raw.method(connection, MOVE)(MOVE, timeout=60).HasField("move")
        calls = [raw.method(connection, MOVE).future(MOVE, timeout=120) for _ in range(3000)]
        assert Counter(call.code() for call in calls) == {grpc.StatusCode.OK: 3000}


def test_a_new_async_clients_burst_succeeds_too(server):
    async def burst():
        async with AsyncClient(server.address, timeout=120) as client:
            return await asyncio.gather(*(client.choose_move([0] * 9) for _ in range(3000)))

    assert len({answer.move for answer in asyncio.run(burst())}) == 1


@pytest.mark.thorough
def test_past_its_backlog_the_core_sheds_while_health_answers_and_then_it_recovers(launch_server):
    server = launch_server("--no-search", "--memory-budget-mb", 128)  # a backlog of 4,608
    scores = pb.MoveScoresRequest(position=ENDLESS.position)
    with Client(server.address, timeout=60) as client:
        with loads.repeated(server, scores, connections=180, streams=36) as outcomes:
            wait_until(lambda: outcomes["cut off"] and outcomes["OK"], 60)
            shed = outcomes["cut off"]
            assert client.is_ready()
            assert client.choose_move([0] * 9).HasField("move")  # another method, another queue
            wait_until(lambda: outcomes["cut off"] > shed)  # so those were answered in the flood
        assert len(client.move_scores(ENDLESS.position).scores) == 64


def test_a_full_lane_refuses_its_heaviest_user_but_no_move_and_drops_cancelled_work(launch_server):
    server = launch_server("--memory-budget-mb", 128)
    cancelled = server.metric("tictactoe_calls_total", method="ReviewGame", code="CANCELLED")
    with ExitStack() as stack:
        first, second, third, *others = (
            stack.enter_context(raw.channel(server.address)) for _ in range(11)
        )
        calls = raw.start_calls(first, REVIEW, 30)
        wait_until(lambda: searches_in_flight(server) == 30)
        calls += raw.start_calls(second, REVIEW, 2)
        wait_until(lambda: server.metric("tictactoe_queue_depth", queue="reviews") == 32 - 3)
        for connection in others:
            calls += raw.start_calls(connection, REVIEW, 26)
        calls += raw.start_calls(second, REVIEW, LANE_SIZE - len(calls))
        wait_until(lambda: searches_in_flight(server) == LANE_SIZE)
        error = raw.method(first, REVIEW).future(REVIEW).exception()
        assert (error.code().name, raw.reason_of(error)) == ("RESOURCE_EXHAUSTED", "OVERLOADED")

        newcomer = raw.method(third, REVIEW).future(REVIEW)
        (pushed_out,) = wait_until(lambda: [call for call in calls[:30] if call.done()])
        assert raw.reason_of(pushed_out.exception()) == "OVERLOADED"
        assert not newcomer.done()
        assert raw.call(server.address, MOVE).HasField("move")
        assert server.post("ChooseMove", {"position": {"cells": [0] * 9}})[0] == 200
        for call in (*calls, newcomer):
            call.cancel()
        wait_until(lambda: searches_in_flight(server) == 0, 10)  # the searches had 30 s to run
    wait_until(server.is_resting, 10)
    now = server.metric("tictactoe_calls_total", method="ReviewGame", code="CANCELLED")
    assert now - cancelled == LANE_SIZE


def test_a_call_that_has_waited_half_its_deadline_is_refused_on_both_ports(server):
    with raw.channel(server.address) as first, raw.channel(server.address) as second:
        running = raw.start_calls(first, UNSHORTENABLE, 2)
        running += raw.start_calls(second, UNSHORTENABLE, 1)
        wait_until(lambda: searches_in_flight(server) == len(running))
        assert raw.reason_of(raw.call(server.address, UNSHORTENABLE, timeout=2)) == "OVERLOADED"
        analysis = {"position": {"cells": [0] * 9}, "limits": {"maxDepth": 1}}
        assert server.post("Analyze", analysis, connect_timeout_ms="2000")[0] == 429
    wait_until(lambda: searches_in_flight(server) == 0, 10)


def test_200_searches_leave_streams_for_moves_and_a_thread_for_other_work(server):
    with raw.channel(server.address) as connection:
        searches = raw.start_calls(connection, UNSHORTENABLE, 200)
        moves = raw.start_calls(connection, MOVE, 50, timeout=20)
        assert Counter(move.code().name for move in moves) == {"OK": 50}
        count = raw.call(server.address, pb.CountGamesRequest(position=EMPTY), timeout=20)
        assert count.total.games == 255_168
        wait_until(lambda: sum(search.done() for search in searches) == 200 - 32)
        assert {raw.reason_of(s.exception()) for s in searches if s.done()} == {"OVERLOADED"}
    wait_until(lambda: searches_in_flight(server) == 0, 10)


def test_a_dedicated_connections_burst_of_searches_waits_and_succeeds(server):
    async def burst():
        async with AsyncClient(server.address) as client:
            calls = (
                client.analyze(ENDLESS.position, limits={"max_time_ms": 15}) for _ in range(90)
            )
            return await asyncio.gather(*calls)

    refused = server.metric("tictactoe_calls_total", code="RESOURCE_EXHAUSTED")
    assert {len(answer.moves) for answer in asyncio.run(burst())} == {64}
    assert server.metric("tictactoe_calls_total", code="RESOURCE_EXHAUSTED") == refused


def test_a_clients_own_searches_do_not_hold_up_its_moves(server):
    async def move_behind_searches():
        async with AsyncClient(server.address) as client:
            calls = (
                client.analyze(ENDLESS.position, limits=UNSHORTENABLE.limits) for _ in range(40)
            )
            searches = list(map(asyncio.create_task, calls))
            await asyncio.to_thread(wait_until, lambda: searches_in_flight(server) == 40)
            answer = await client.choose_move([0] * 9)
            assert not any(search.done() for search in searches)
            return answer

    assert asyncio.run(move_behind_searches()).HasField("move")
    wait_until(lambda: searches_in_flight(server) == 0, 10)


def test_a_search_is_dropped_when_its_http_caller_leaves(server):
    body = ENDLESS.SerializeToString()
    head = f"POST {SERVICE}/Analyze HTTP/1.1\r\nhost: x\r\ncontent-type: application/proto\r\n"
    with socket.create_connection(("127.0.0.1", server.http_port)) as connection:
        connection.sendall(f"{head}content-length: {len(body)}\r\n\r\n".encode() + body)
        wait_until(lambda: searches_in_flight(server) == 1)
    wait_until(lambda: searches_in_flight(server) == 0, 10)


@pytest.mark.parametrize("path", [f"{SERVICE}/ChooseMove", "/grpc.health.v1.Health/Check"])
def test_grpc_callers_that_send_no_body_cannot_hold_the_server(server, path):
    released = threading.Event()

    def no_body():
        released.wait(120)
        yield b""

    with ExitStack() as stack, Client(server.address, timeout=30) as client:
        connections = [stack.enter_context(raw.channel(server.address)) for _ in range(20)]
        stack.callback(released.set)
        stalled = [c.stream_unary(path).future(no_body()) for c in connections for _ in range(30)]
        wait_until(lambda: any(call.done() for call in stalled))
        assert client.choose_move([0] * 9).HasField("move")
        assert client.is_ready()
        assert {call.code().name for call in stalled if call.done()} == {"CANCELLED"}


def test_http_callers_that_stall_cannot_hold_the_port(server):
    head = f"POST {SERVICE}/ChooseMove HTTP/1.1\r\nhost: x\r\ncontent-type: application/json\r\n"
    starts = [b"", b"POST /", f"{head}content-length: 50\r\n\r\n{{".encode()]
    with ExitStack() as stack:
        stalled = []
        for index in range(1100):
            stalled.append(socket.create_connection(("127.0.0.1", server.http_port), timeout=30))
            stack.enter_context(stalled[-1]).sendall(starts[index % 3])
        assert fetch(f"{server.url}/healthz")[0] == 200
        assert server.post("ChooseMove", {"position": {"cells": [0] * 9}})[0] == 200
        assert stalled[0].recv(1) == b""  # the longest wait made room


@pytest.mark.thorough
def test_a_lone_caller_that_stalls_is_cut_off_in_the_end_on_both_ports(start_server, monkeypatch):
    server = start_server(search=False)
    speed_up(monkeypatch, "_ports.http_port._PATIENCE_SECONDS")
    head = f"POST {SERVICE}/ChooseMove HTTP/1.1\r\nhost: x\r\ncontent-type: application/json\r\n"
    with (
        loads.stalled_uploads(server, 5) as bulky,
        loads.stalled_uploads(server, 5, "ChooseMove") as small,
        socket.create_connection(("127.0.0.1", server.http_port), timeout=60) as connection,
    ):
        connection.sendall(f"{head}content-length: 50\r\n\r\n{{".encode())
        assert connection.recv(1) == b""
        assert bulky == small == {}  # gRPC's callers have longer
        speed_up(monkeypatch, "_ports.grpc_core._PATIENCE_SECONDS")
        wait_until(lambda: bulky == small == {"cut off": 5}, 10)

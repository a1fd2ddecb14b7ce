import asyncio
import socket
import threading
from collections import Counter
from contextlib import ExitStack

import grpc
import pytest

from tests.support import raw
from tests.support.raw import EMPTY, ENDLESS
from tests.support.servers import SERVICE, ServerProcess, fetch, wait_until
from tictactoe_api.v1 import move_service_pb2 as pb
from tictactoe_client import AsyncClient, Client

MOVE = pb.ChooseMoveRequest(position=EMPTY)
LANE_SIZE = 34  # two running and 32 waiting


@pytest.fixture(scope="module")
def server():
    with ServerProcess() as process:
        yield process


def searches_in_flight(server):
    return server.metric("tictactoe_calls_in_flight", method="Analyze")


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


def test_many_clients_are_shed_while_health_answers_and_then_it_recovers(server):
    slow = pb.BatchMoveScoresRequest(board_size=8, win_length=5, boards=bytes(64 * 64))
    with ExitStack() as stack, Client(server.address) as client:
        connections = [stack.enter_context(raw.channel(server.address)) for _ in range(40)]
        calls = [
            raw.method(connection, request).future(request, timeout=120)
            for request in [MOVE, slow] * 16
            for connection in connections
        ]
        assert client.is_ready()
        codes = Counter(call.code().name for call in calls)
        assert codes.keys() <= {"OK", "RESOURCE_EXHAUSTED", "CANCELLED"}
        assert 0 < codes["OK"] < len(calls)
    assert raw.call(server.address, MOVE).HasField("move")


def test_a_full_lane_refuses_searches_but_not_moves_and_cancelled_work_is_dropped(server):
    quick = pb.BatchChooseMoveRequest(board_size=3, boards=bytes(9))
    assert len(raw.call(server.address, quick).moves) == 1  # now the server knows it to be quick
    with raw.channel(server.address) as first, raw.channel(server.address) as second:
        calls = [raw.method(c, ENDLESS).future(ENDLESS) for c in [first, second] * (LANE_SIZE // 2)]
        wait_until(lambda: searches_in_flight(server) == LANE_SIZE)
        for request in (ENDLESS, quick):
            error = raw.call(server.address, request)
            assert (error.code().name, raw.reason_of(error)) == ("RESOURCE_EXHAUSTED", "OVERLOADED")
        assert server.post("CountGames", {"position": {"cells": [0] * 9}})[0] == 429
        assert raw.call(server.address, MOVE).HasField("move")
        assert server.post("ChooseMove", {"position": {"cells": [0] * 9}})[0] == 200
        for call in calls:
            call.cancel()
        wait_until(lambda: searches_in_flight(server) == 0, 10)  # the searches had 30 s to run
    assert server.metric("tictactoe_calls_total", method="Analyze", code="CANCELLED") == LANE_SIZE


def test_a_clients_own_searches_do_not_hold_up_its_moves(server):
    async def move_behind_searches():
        async with AsyncClient(server.address) as client:
            calls = (client.analyze(ENDLESS.position, limits=ENDLESS.limits) for _ in range(40))
            searches = list(map(asyncio.create_task, calls))
            await asyncio.to_thread(wait_until, lambda: searches_in_flight(server) == 32)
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
        for index in range(600):
            stalled.append(socket.create_connection(("127.0.0.1", server.http_port), timeout=30))
            stack.enter_context(stalled[-1]).sendall(starts[index % 3])
        assert fetch(f"{server.url}/healthz")[0] == 200
        assert server.post("ChooseMove", {"position": {"cells": [0] * 9}})[0] == 200
        assert stalled[0].recv(1) == b""  # the longest wait made room

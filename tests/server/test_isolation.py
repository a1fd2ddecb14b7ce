"""One model, or one caller's work, does not hold up the rest."""

import base64
from collections import Counter
from random import Random

import grpc
import numpy as np
import pytest

from tests.support import loads, raw
from tests.support.cases import random_game
from tests.support.models import favourite_cell_model, laborious_model
from tests.support.servers import ServerProcess, fetch, wait_until
from tictactoe_api.v1 import move_service_pb2 as pb
from tictactoe_client import Client
from tictactoe_game import GameConfig

SLOW_MOVE = pb.ChooseMoveRequest(position=raw.EMPTY, model="slow")
QUICK_MOVE = {"position": {"cells": [0] * 9}, "model": "3x3-k3"}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    (folder / "slow.onnx").write_bytes(laborious_model(250))
    (folder / "brittle.onnx").write_bytes(favourite_cell_model(5, nan_with_marks=2))
    with ServerProcess("--models", folder, "--with-bundled") as process:
        yield process


def slow_moves_made(server):
    return server.metric("tictactoe_calls_total", model="slow")


@pytest.mark.parametrize("load", [loads.repeated, loads.repeated_over_http], ids=["gRPC", "HTTP"])
def test_quick_calls_and_health_overtake_a_slow_models_queue(server, load):
    with load(server, SLOW_MOVE, connections=32), Client(server.address) as client:
        wait_until(lambda: server.in_flight("ChooseMove") >= 30)
        before = slow_moves_made(server)
        for _ in range(5):
            assert client.choose_move([0] * 9, model="3x3-k3").model == "3x3-k3"
            assert client.batch_choose_move([[0] * 9] * 5000, model="3x3-k3").model == "3x3-k3"
            assert client.is_ready()
            assert (
                server.post("ChooseMove", QUICK_MOVE)[0] == fetch(f"{server.url}/readyz")[0] == 200
            )
        # Had even one of those 25 calls waited in line, the whole queue would have gone first.
        assert slow_moves_made(server) - before < 30
    wait_until(lambda: not server.in_flight("ChooseMove"))


def test_a_models_full_queue_is_overloaded_and_no_other_models(server):
    with loads.repeated(server, SLOW_MOVE, connections=3, streams=20) as outcomes:
        wait_until(lambda: outcomes["RESOURCE_EXHAUSTED"] and outcomes["OK"])
        assert server.post("ChooseMove", QUICK_MOVE)[0] == 200
    wait_until(lambda: not server.in_flight("ChooseMove"))


@pytest.mark.parametrize("load", [loads.repeated, loads.repeated_over_http], ids=["gRPC", "HTTP"])
def test_a_batch_stops_when_its_caller_leaves(server, load):
    with load(server, pb.BatchMoveScoresRequest(model="slow", boards=bytes(9 * 8192)), 1):
        wait_until(lambda: server.in_flight("BatchMoveScores"))
        wait_until(lambda: not server.is_resting())  # other tests may have both cores for a while
        other = pb.BatchChooseMoveRequest(model="slow", boards=bytes(9))
        assert raw.call(server.address, other).moves == [4]
    wait_until(server.is_resting, 10)  # it had a quarter of an hour to go


@pytest.mark.parametrize("comment", ["\na", " 1"], ids=["lines", "words"])
def test_moves_are_answered_all_through_the_reading_of_a_long_game(server, comment):
    review = pb.ReviewGameRequest(atn="1. Xb2" + comment * 499_000)
    with raw.channel(server.address) as connection, Client(server.address) as client:
        reviews = raw.start_calls(connection, review, 4)
        wait_until(lambda: server.in_flight("ReviewGame") == 4)
        for _ in range(30):
            client.choose_move([0] * 9, model="3x3-k3")
        assert not any(call.done() for call in reviews)
    wait_until(server.is_resting, 5)


def test_moves_that_share_a_batch_are_those_made_alone(server):
    random = Random(1)
    positions = [p for _ in range(15) for p in random_game(GameConfig(5, 4), random)[:-1]]
    requests = [
        pb.ChooseMoveRequest(position={"cells": p.cells, "win_length": 4}, **choice)
        for p in positions
        for choice in ({}, {"level": random.randint(1, 5), "seed": 7})
    ]
    with raw.channel(server.address) as connection:
        choose = raw.method(connection, requests[0])
        together = [choose.future(request) for request in requests]
        assert [call.result() for call in together] == list(map(choose, requests))


def test_a_board_that_breaks_a_model_fails_alone(server):
    boards = [[1, -1] + [0] * 7, [0] * 9] * 100
    requests = [pb.ChooseMoveRequest(position={"cells": b}, model="brittle") for b in boards]
    with raw.channel(server.address) as connection:
        calls = [raw.method(connection, request).future(request) for request in requests]
        assert [call.code().name for call in calls] == ["INTERNAL", "OK"] * 100


def test_a_quick_batch_that_turns_out_slow_is_still_answered(server):
    request = {"model": "3x3-k3", "boards": base64.b64encode(b"\1" * 9 * 2000).decode()}
    assert server.post("BatchChooseMove", request)[2].count(b"POSITION_UNREACHABLE") == 2000
    assert Counter(raw.call(server.address, loads.BAD_BATCH).moves) == {-1: 8192}


def test_batches_that_share_a_run_get_what_each_gets_alone(server):
    random = Random(2)
    good = [p.cells for _ in range(30) for p in random_game(GameConfig(3), random)[:-1]]
    requests = [
        pb.BatchChooseMoveRequest(
            model=model,
            boards=np.int8(random.sample([*good, *[[1] * 9] * 20], random.randint(0, 9))).tobytes(),
            first_player=random.choice([pb.PLAYER_X] * 5 + [pb.PLAYER_O]),
        )
        for model in ["3x3-k3", "brittle"] * 100
    ]

    def outcome(call):
        return call.code() if call.exception() else call.result()

    with raw.channel(server.address) as connection:
        start = raw.method(connection, requests[0]).future
        together = list(map(outcome, list(map(start, requests))))
        assert together == [outcome(start(request)) for request in requests]
    assert grpc.StatusCode.INTERNAL in together
    assert any(getattr(answer, "errors", None) for answer in together)

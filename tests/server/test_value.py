import json

import pytest

from tests.support.commands import output_of
from tests.support.models import favourite_cell_model
from tests.support.servers import ServerProcess, wait_until
from tictactoe_client import Client, TicTacToeError


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    (folder / "hopeful.onnx").write_bytes(favourite_cell_model(4, value=0.5))
    (folder / "plain.onnx").write_bytes(favourite_cell_model(4))
    (folder / "wild.onnx").write_bytes(favourite_cell_model(4, value=0.5, value_per_mark=0.3))
    with ServerProcess("--models", folder, "--no-search") as process:
        yield process


def test_the_movers_value_becomes_xs_expected_score(server):
    with Client(server.address) as client:
        for board, first, expected in (
            (".........", "X", 0.75),
            ("X........", "X", 0.25),
            (".........", "O", 0.25),
        ):
            answer = client.move_scores(board, model="hopeful", first_player=first)
            assert answer.x_expected_score == expected
        assert not client.move_scores([0] * 9, model="plain").HasField("x_expected_score")
        assert [model.has_value for model in client.list_models().models] == [True, False, True]
    request = {"position": {"cells": [0] * 9}, "model": "hopeful"}
    assert json.loads(server.post("MoveScores", request)[2])["xExpectedScore"] == 0.75


def test_the_command_shows_it_only_for_a_model_that_has_one(server):
    def shown(model):
        return output_of(
            "tictactoe", "scores", "X........", "--model", model, "--address", server.address
        )

    assert "X's expected score is 0.25" in shown("hopeful")
    assert "expected" not in shown("plain")


def test_a_value_out_of_range_is_an_error_and_the_log_names_the_model(server):
    with Client(server.address) as client, pytest.raises(TicTacToeError) as raised:
        client.move_scores("XO.......", model="wild")
    assert raised.value.reason == "INTERNAL"
    (event,) = wait_until(lambda: server.events("call failed"))
    assert event["model"] == "wild"
    assert "value of size 1.1" in event["traceback"]

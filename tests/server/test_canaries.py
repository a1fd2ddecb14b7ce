"""An alias sends each model only the calls that it can take."""

import json

import numpy as np
import pytest

from tests.support.commands import output_of
from tests.support.history import GAME, POSITIONS, history_model, its_move
from tests.support.models import favourite_cell_model
from tests.support.servers import ServerInProcess, fetch
from tictactoe_client import Client
from tictactoe_game import format_board

LATE, TRIES = POSITIONS[6], range(24)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    history_model(folder / "past.onnx")
    (folder / "plain.onnx").write_bytes(favourite_cell_model(0, 5, 4, value=0.5))
    routing = f'[defaults]\n{GAME.name} = "main"\n[aliases.main]\nplain = 1\npast = 3\n'
    (folder / "routing.toml").write_text(routing)
    return folder


@pytest.fixture(scope="module")
def served(folder):
    with ServerInProcess(folder, routing=folder / "routing.toml") as server:
        yield server


@pytest.fixture(scope="module")
def caller(served):
    with Client(served.address) as connected:
        yield connected


def passed_by(server):
    return server.metric("tictactoe_alias_passed_by_total", alias="main", model="past")


@pytest.mark.parametrize("model", ["main", None])
@pytest.mark.parametrize(
    ("method", "options"),
    [
        ("choose_move", {}),
        ("choose_move", {"engine": "guided", "limits": {"max_nodes": 2}}),
        ("analyze", {"engine": "guided", "limits": {"max_nodes": 2}}),
        ("move_scores", {}),
        ("quantum_branch", {"weighting": "policy"}),
        ("batch_choose_move", {}),
        ("batch_move_scores", {}),
    ],
)
def test_a_bare_board_passes_by_a_model_that_needs_the_last_moves(
    served, caller, method, options, model
):
    def models_for(board):
        boards = [POSITIONS[0].cells, board][isinstance(board, type(LATE)) :]
        given = boards if method.startswith("batch") else board
        ask = getattr(caller, method)
        return {ask(given, model=model, win_length=4, **options).model for _ in TRIES}

    before = passed_by(served)
    assert "past" in models_for(LATE)
    assert passed_by(served) == before
    assert models_for(LATE.cells) == {"plain"}
    assert before < passed_by(served) <= before + len(TRIES)


def test_a_batch_that_is_sent_in_pieces_is_judged_by_all_of_them(caller):
    boards = np.int8([POSITIONS[0].cells] * 8192 + [LATE.cells])
    answers = [caller.batch_choose_move(boards, model="main") for _ in range(6)]
    assert {(answer.model, len(answer.errors), len(answer.moves)) for answer in answers} == {
        ("plain", 0, 8193)
    }


def test_last_moves_that_are_a_move_behind_fail_no_call(caller):
    position = caller.play_move(LATE).state.position
    position.cells[LATE.legal_moves[0]] = LATE.player
    assert {caller.choose_move(position, model="main").model for _ in TRIES} == {"plain"}


@pytest.mark.parametrize(("board", "output"), [(LATE, "move"), (POSITIONS[0], "x_expected_score")])
def test_an_inference_passes_by_a_model_that_lacks_an_input_or_an_output(served, board, output):
    tensor = {"name": "board", "datatype": "INT8", "shape": [1, 25], "data": board.cells}
    body = json.dumps({"inputs": [tensor], "outputs": [{"name": output}]}).encode()
    answers = (fetch(f"{served.url}/v2/models/main/infer", body)[2] for _ in TRIES)
    assert {json.loads(answer).get("model_name") for answer in answers} == {"plain"}


@pytest.mark.parametrize("flags", [[], ["--seed", 1]], ids=["in batches", "one at a time"])
def test_a_file_gives_the_moves_that_it_has_and_needs_none(served, flags):
    def moves(model, *rows):
        words = ["move", "--file", "-", "--json", "--model", model, "--address", served.address]
        lines = output_of("tictactoe", *words, *flags, stdin="\n".join(rows)).splitlines()
        return [json.loads(line)["move"] for line in lines]

    assert moves("past", " ".join(map(GAME.square_name, LATE.last_moves))) == [its_move(LATE)]
    for _ in range(4):
        assert len(moves("main", "." * 25, format_board(LATE.cells))) == 2


def test_check_says_which_calls_a_model_gets(folder):
    flags = ["--check", "--models", folder, "--routing", folder / "routing.toml"]
    assert "past gets only calls with their last 3 moves" in output_of("tictactoe-server", *flags)

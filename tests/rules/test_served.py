"""The rule in calls, batches, routing, the Open Inference Protocol and the client's commands."""

import asyncio
import json

import numpy as np
import pytest

from tests.support.commands import assert_refused, run
from tests.support.models import favourite_cell_model
from tests.support.rules import (
    DOUBLE_THREE,
    EXACT,
    FORBIDDEN,
    OVERLINE,
    RENJU,
    STALEMATES,
    TRAP,
    cells_named,
    played,
)
from tests.support.servers import ServerProcess, fetch
from tictactoe_api.v1 import move_service_pb2 as pb
from tictactoe_client import AsyncClient, BadInputError, Client, ModelNotFoundError
from tictactoe_game import format_board
from tictactoe_game.atn import read_atn

BOARD = played(DOUBLE_THREE).cells
TEXT = format_board(BOARD)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """Every model favours the cell that renju forbids. Two play renju, and routing picks one."""
    folder = tmp_path_factory.mktemp("models")
    for name, rule in {"free": None, "exact": "exact", "renju": "renju", "spare": "renju"}.items():
        (folder / f"{name}.onnx").write_bytes(favourite_cell_model(FORBIDDEN, 15, 5, rule=rule))
    (folder / "routing.toml").write_text('[defaults]\n"15x15-k5-renju" = "renju"\n')
    with ServerProcess("--models", folder, "--routing", folder / "routing.toml") as process:
        yield process


@pytest.fixture(scope="module")
def client(server):
    with Client(server.address) as connected:
        yield connected


@pytest.fixture
def tictactoe(server):
    return lambda *words, **options: run(
        "tictactoe", *words, TICTACTOE_ADDRESS=server.address, **options
    )


def refusal(call, *arguments, **options):
    with pytest.raises(BadInputError) as caught:
        call(*arguments, **options)
    return caught.value


@pytest.mark.parametrize(
    ("asked", "model", "rule", "move"),
    [
        ({}, "free", pb.RULE_FREESTYLE, FORBIDDEN),
        ({"rule": "exact"}, "exact", pb.RULE_EXACT, FORBIDDEN),
        ({"rule": "RENJU"}, "renju", pb.RULE_RENJU, 0),
        ({"model": "spare"}, "spare", pb.RULE_RENJU, 0),
        ({"model": "spare", "win_length": 5}, "spare", pb.RULE_RENJU, 0),
    ],
)
def test_the_rule_picks_the_model_and_a_model_brings_its_rule(client, asked, model, rule, move):
    answer = client.choose_move(BOARD, **asked)
    assert (answer.model, answer.state.position.rule, answer.move) == (model, rule, move)
    batch = client.batch_choose_move([BOARD] * 3, **asked)
    assert (batch.model, list(batch.moves)) == (model, [move] * 3)


def test_models_are_listed_with_their_rules(client):
    listed = {info.name: (info.rule, info.is_default) for info in client.list_models().models}
    assert listed == {
        "free": (pb.RULE_FREESTYLE, True),
        "exact": (pb.RULE_EXACT, True),
        "renju": (pb.RULE_RENJU, True),
        "spare": (pb.RULE_RENJU, False),
    }
    assert client.policy("exact").config == EXACT


def test_a_position_brings_its_rule_to_both_clients(client, server):
    async def choose(position):
        async with AsyncClient(server.address) as other:
            return await other.choose_move(position)

    for position in (played(DOUBLE_THREE), client.play_move(BOARD, rule="renju").state.position):
        assert client.choose_move(position).model == asyncio.run(choose(position)).model == "renju"
        assert client.batch_move_scores([position]).model == "renju"
    mixed = [played(DOUBLE_THREE), played(DOUBLE_THREE, EXACT)]
    assert "share" in str(refusal(client.batch_choose_move, mixed))


def test_a_rule_that_does_not_fit_is_refused(client, server):
    for call, boards in ((client.choose_move, BOARD), (client.batch_choose_move, [BOARD])):
        assert refusal(call, boards, model="renju", rule="freestyle").reason == "MODEL_MISMATCH"
        assert refusal(call, boards, model="free", rule="renju").reason == "MODEL_MISMATCH"
        assert "five in a row" in str(refusal(call, boards, rule="renju", win_length=4))
        assert "renju" in str(refusal(call, boards, rule="caro")).lower()
    with pytest.raises(ModelNotFoundError, match="9x9-k5-renju"):
        client.choose_move([0] * 81, rule="renju")
    assert server.post("PlayMove", {"position": {"cells": BOARD, "rule": 9}})[0] == 400


def test_the_state_lists_the_forbidden_cells_and_playing_one_is_refused(client):
    before = played(DOUBLE_THREE.removesuffix(" j8"))
    assert client.play_move(before).state.forbidden_cells == []
    state = client.play_move(before, RENJU.parse_square("j8")).state
    assert state.forbidden_cells == [FORBIDDEN]
    error = refusal(client.play_move, state.position, FORBIDDEN)
    assert (error.reason, "double three" in error.message) == ("MOVE_FORBIDDEN", True)


def test_an_overline_and_a_lack_of_moves_end_as_the_rule_says(client):
    board, (move,) = played(OVERLINE).cells, cells_named("d1")
    assert client.play_move(board, move).state.status == pb.GAME_STATUS_X_WON
    assert client.play_move(board, move, rule="exact").state.status == pb.GAME_STATUS_IN_PROGRESS
    assert client.play_move(STALEMATES[0], rule="renju").state.status == pb.GAME_STATUS_DRAW


def test_a_forbidden_cell_has_no_score_and_no_branch(client):
    position = played(DOUBLE_THREE)
    answer = client.move_scores(position)
    assert (answer.scores[FORBIDDEN], answer.probabilities[FORBIDDEN]) == (-np.inf, 0)
    assert sorted(answer.ranked_moves) == list(position.legal_moves)
    for weighting in ("uniform", "policy"):
        branch = client.quantum_branch(position, weighting=weighting, temperature=0.01)
        assert (branch.branch_count, branch.probability) == (216, pytest.approx(1 / 216))


@pytest.mark.parametrize("engine", ["policy", "search", "guided"])
@pytest.mark.parametrize("squares", [DOUBLE_THREE, TRAP])
def test_no_engine_or_level_plays_a_forbidden_cell(client, engine, squares):
    position = played(squares)
    for level in range(1, 6):
        options = {"engine": engine, "level": level, "limits": {"max_nodes": 50}}
        moves = {client.choose_move(position, seed=seed, **options).move for seed in range(4)}
        assert moves <= set(position.legal_moves)


def test_an_analysis_sees_that_black_may_not_block(client):
    position = played(TRAP)
    moves = client.analyze(position, limits={"max_nodes": 5000}).moves
    assert sorted(each.move for each in moves) == list(position.legal_moves)
    assert {each.outcome for each in moves} == {pb.OUTCOME_LOSS}


def test_a_reviewed_game_ends_at_a_forbidden_move(client):
    game = {"board_size": 15, "rule": "renju", "limits": {"max_nodes": 200}}
    review = client.review_game(moves=cells_named(f"{DOUBLE_THREE} j12"), **game)
    assert (review.result, review.state.status) == ("0-1", pb.GAME_STATUS_O_WON)
    assert read_atn(review.annotated_atn).positions()[-1].is_forfeited
    too_long = cells_named(f"{DOUBLE_THREE} j12 a1")
    assert refusal(client.review_game, moves=too_long, **game).reason == "GAME_OVER"


def test_a_record_that_names_no_rule_takes_the_requests(client):
    atn, limits = '[BoardSize "15"]\n1. Xh8 Oh9', {"max_nodes": 200}
    for asked in ({"rule": "renju"}, {"model": "spare"}):
        assert client.review_game(atn, limits=limits, **asked).state.position.rule == pb.RULE_RENJU


def test_the_open_inference_protocol_checks_the_rule_and_masks_by_it(server):
    def infer(model, **parameters):
        board = {"name": "board", "datatype": "INT8", "shape": [1, 225], "data": BOARD}
        request = {"inputs": [board], "outputs": [{"name": "move"}], "parameters": parameters}
        status, _, body = fetch(
            f"{server.url}/v2/models/{model}/infer", json.dumps(request).encode()
        )
        return json.loads(body)["outputs"][0]["data"] if status == 200 else status

    assert (infer("renju"), infer("renju", rule="renju"), infer("exact")) == ([0], [0], [FORBIDDEN])
    assert (infer("free", rule="renju"), infer("renju", rule="caro")) == (400, 400)
    assert infer("renju", rule=3) == 400


def test_the_commands_draw_a_forbidden_cell_and_do_not_play_it(tictactoe):
    assert "X plays a15" in tictactoe("move", TEXT, "--rule", "renju").stdout
    for words in (["scores"], ["analyze", "--max-nodes", 200]):
        drawn = tictactoe(*words, TEXT, "--rule", "Renju").stdout
        assert drawn.count("#") == 2, drawn  # the cell, and the key
    assert_refused(tictactoe("move", TEXT, "--rule", "caro"), "renju")


def test_a_table_may_give_each_row_its_rule(tictactoe, tmp_path):
    rows = [f"{TEXT},{rule}" for rule in ("renju", "", "RULE_FREESTYLE")]
    (tmp_path / "boards.csv").write_text("\n".join(["board,Rule", *rows]))
    lines = tictactoe("move", "--file", tmp_path / "boards.csv", "--rule", "exact", "--json").stdout
    assert [json.loads(line)["model"] for line in lines.splitlines()] == ["renju", "exact", "free"]


def test_a_person_is_stopped_at_a_forbidden_cell_and_a_saved_game_keeps_its_rule(
    tictactoe, tmp_path
):
    save = tmp_path / "game.atn"
    first = tictactoe("play", "--rule", "renju", "--from", TEXT, "--save", save, stdin="j12\nq\n")
    again = tictactoe("play", "--resume", save, stdin="j12\nq\n")
    for result in (first, again):
        assert "it makes a double three" in result.stdout + result.stderr
    assert read_atn(save.read_text()).positions()[-1] == played(DOUBLE_THREE)

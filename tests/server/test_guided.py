from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.models import favourite_cell_model
from tests.support.searches import untimed
from tests.support.servers import wait_until
from tictactoe_api.v1 import move_service_pb2 as pb
from tictactoe_client import BadInputError, Client, ModelNotFoundError, TicTacToeError
from tictactoe_game import Position
from tictactoe_runtime import OnnxPolicy
from tictactoe_search import Limits, choose_move

FEW = {"max_nodes": 20}
FIVE = {"win_length": 5, "engine": "guided", "limits": FEW}


def test_one_request_answers_every_game_and_names_the_model_that_led_it(client):
    assert client.choose_move([0] * 64, **FIVE).model == "8x8-k5"
    plain = client.choose_move([1] + [0] * 80, **FIVE | {"win_length": 6})
    searched = client.choose_move([1] + [0] * 80, win_length=6, engine="search", limits=FEW)
    assert untimed(plain) == untimed(searched)
    assert not plain.model
    with pytest.raises(ModelNotFoundError, match="guided"):
        client.choose_move([0] * 81, win_length=6)


def test_a_model_with_no_value_leads_the_search_but_cannot_make_it_miss_a_block(
    start_server, tmp_path
):
    (tmp_path / "mine.onnx").write_bytes(favourite_cell_model(17, 6, 5))
    with Client(start_server(tmp_path).address) as client:
        options = {"model": "mine", "engine": "guided", "limits": {"max_nodes": 1}}
        assert client.choose_move("X...../....../....../....../....../......", **options).move == 17
        assert client.choose_move("XXXX../....../....../O...../O...../O.....", **options).move == 4


def test_at_gomoku_it_plays_with_the_models_patterns(client):
    policy = OnnxPolicy.bundled("15x15-k5")
    position = Position.empty(policy.config).play(112)
    for _ in range(8):
        move = client.choose_move(position.cells, **FIVE | {"limits": {"max_nodes": 2000}}).move
        guide = {"network": policy.predict, "patterns": policy.patterns}
        assert move == choose_move(position, Limits(max_nodes=2000), **guide)
        position = position.play(move)


@pytest.mark.parametrize("engine", ["search", "guided"])
def test_the_expected_score_is_xs_and_is_exact_where_there_is_a_proof(client, engine):
    boards = ["XX./OO./...", "XX./OO./X..", "X../.../...", "XXX/OO./..."]
    assert [client.analyze(b, engine=engine).x_expected_score for b in boards] == [1, 0, 0.5, 1]
    ahead = [1 if cell in (27, 28) else -1 if cell in (0, 63) else 0 for cell in range(64)]
    options = FIVE | {"engine": engine}
    score = client.analyze(ahead, **options).x_expected_score
    assert 0.5 < score < 1
    mirrored = client.analyze([-cell for cell in ahead], first_player="O", **options)
    assert mirrored.x_expected_score == pytest.approx(1 - score)


def test_a_list_of_moves_is_reviewed_as_its_atn_is(client):
    listed = client.review_game(moves=[4, 1, 0], board_size=3, first_player="O", engine="guided")
    written = client.review_game('[FirstPlayer "O"] Ob2 Xb3 Oa3', engine="guided")
    assert listed.moves == written.moves
    assert [(move.judgement, move.x_expected_score) for move in listed.moves] == [
        (pb.JUDGEMENT_UNSPECIFIED, 0.5),
        (pb.JUDGEMENT_BLUNDER, 0),
        (pb.JUDGEMENT_UNSPECIFIED, 0),
    ]
    assert (
        client.review_game(moves=[27], model="8x8-k5", engine="guided", limits=FEW).model
        == "8x8-k5"
    )


@pytest.mark.parametrize(
    ("options", "reason", "words"),
    [
        ({"moves": [4, 4], "board_size": 3}, "MOVE_ILLEGAL", "moves[1]"),
        ({"moves": [4]}, "BOARD_SIZE_INVALID", "board_size"),
        ({"atn": "Xb2", "moves": [4]}, "FIELD_INVALID", "not both"),
        ({"atn": "Xb2", "model": "8x8-k5"}, "MODEL_MISMATCH", "8x8-k5"),
        ({"atn": "Xb2", "engine": "policy"}, "FIELD_INVALID", "SEARCH or GUIDED"),
    ],
)
def test_a_bad_review_is_refused(client, options, reason, words):
    with pytest.raises(BadInputError) as refusal:
        client.review_game(**options)
    assert refusal.value.reason == reason
    assert words in str(refusal.value)


def test_it_answers_within_a_deadline_and_stops_for_a_caller_that_has_gone(server, client):
    long = FIVE | {"limits": {"max_time_ms": 30_000}}
    assert client.analyze([0] * 64, timeout=1, **long).nodes > 1
    with Client(server.address) as leaving, ThreadPoolExecutor() as pool:
        pool.submit(leaving.analyze, [0] * 64, **long)
        wait_until(lambda: server.in_flight("Analyze"))
        leaving.close()
    wait_until(server.is_resting, 10)


def test_it_is_refused_without_search(start_server):
    with (
        Client(start_server(search=False).address) as client,
        pytest.raises(TicTacToeError) as refusal,
    ):
        client.choose_move([0] * 9, engine="guided")
    assert refusal.value.reason == "SEARCH_DISABLED"

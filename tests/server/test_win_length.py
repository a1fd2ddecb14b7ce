"""Where nothing names the win length, it is the side up to 8x8, and five beyond."""

import json

import pytest

from tests.support.commands import assert_refused, run
from tests.support.servers import fetch
from tictactoe_api.v1 import move_service_pb2 as pb
from tictactoe_client import BadInputError, ModelNotFoundError
from tictactoe_game import format_board

ASSUMED = "win length is taken to be 5"


def rows(size, x_marks, o_marks):
    """X has a row of marks at the top left, and O has one below it."""
    return (
        [1] * x_marks + [0] * (size - x_marks) + [-1] * o_marks + [0] * (size**2 - size - o_marks)
    )


FOUR, FIVE, BOTH = rows(15, 4, 4), rows(15, 5, 4), rows(15, 5, 5)


@pytest.mark.parametrize(("size", "length"), [(3, 3), (8, 8), (9, 5), (15, 5), (20, 5)])
def test_a_state_has_the_default(client, size, length):
    assert client.play_move([0] * size**2).state.position.win_length == length
    review = client.review_game(moves=[0], board_size=size, limits={"max_depth": 1})
    assert review.state.position.win_length == length


def test_five_win_in_every_method(client):
    assert client.play_move(FOUR, 4).state.status == pb.GAME_STATUS_X_WON
    assert client.analyze(FOUR, limits={"max_depth": 2}).outcome == pb.OUTCOME_WIN
    assert client.choose_move(FOUR).move == client.move_scores(FOUR).ranked_moves[0] == 4
    assert client.batch_choose_move([FOUR]).moves == [4]
    assert client.batch_move_scores([FOUR]).model == "15x15-k5"


@pytest.mark.parametrize("board", [FIVE, BOTH], ids=["over", "unreachable"])
def test_a_board_refused_for_its_win_length_says_which_was_assumed(server, client, board):
    for ask in (client.choose_move, client.move_scores, client.quantum_branch):
        with pytest.raises(BadInputError, match=ASSUMED):
            ask(board)
    for ask in (client.batch_choose_move, client.batch_move_scores):
        assert ASSUMED in ask([FOUR, board]).errors[0].message
    tensor = {"name": "board", "datatype": "INT8", "shape": [1, 225], "data": board}
    body = json.dumps({"inputs": [tensor]}).encode()
    assert ASSUMED in fetch(f"{server.url}/v2/models/15x15-k5/infer", body)[2].decode()
    assert client.play_move(board, win_length=6).state.status == pb.GAME_STATUS_IN_PROGRESS


def test_a_game_with_no_model_is_named_with_its_win_length(client):
    with pytest.raises(ModelNotFoundError, match="plays 9x9-k5-exact"):
        client.choose_move([0] * 81, rule="exact")


@pytest.mark.parametrize("words", ["move", "scores", "branch", "analyze", "move --file -", "play"])
def test_every_command_takes_five(server, words):
    board = format_board(BOTH)
    command = [*words.split(), *["--from", board] * (words == "play")]
    result = run("tictactoe", *command, stdin=board, TICTACTOE_ADDRESS=server.address)
    assert_refused(result, ASSUMED)

"""A model that looks at the last moves gets the real ones, by every way in, or is refused."""

import numpy as np
import pytest
import tritonclient.grpc as triton_grpc
import tritonclient.http as triton_http
from tritonclient.utils import InferenceServerException

from tests.support.commands import assert_refused, output_of, run
from tests.support.history import GAME, HISTORY, POSITIONS, history_model, its_move, padded
from tests.support.servers import ServerProcess
from tictactoe_client import BadInputError, Client
from tictactoe_game import LastMovesNeededError, format_board
from tictactoe_game.atn import read_atn
from tictactoe_runtime import OnnxPolicy

LATE = POSITIONS[6]
MOVES = list(map(its_move, POSITIONS))
BOARDS = np.array([position.cells for position in POSITIONS], np.int32)
PADDED = np.array([padded(position, 5) for position in POSITIONS], np.int32)


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    model = history_model(tmp_path_factory.mktemp("models") / "past.onnx")
    with ServerProcess("--models", model) as process:
        yield process


@pytest.fixture(scope="module")
def caller(served):
    with Client(served.address) as connected:
        yield connected


def test_single_calls_take_a_positions_moves_or_a_list(caller):
    assert caller.list_models().models[0].history == HISTORY
    for position, move in zip(POSITIONS, MOVES, strict=True):
        assert caller.choose_move(position).move == move
        moves = np.array(position.last_moves[-HISTORY:])
        answer = caller.move_scores(position.cells, model="past", last_moves=moves)
        assert answer.ranked_moves[0] == move


def test_a_returned_state_carries_the_moves_on(caller):
    position, state = POSITIONS[0], caller.play_move(POSITIONS[0]).state
    while not position.is_over:
        position, state = (
            position.play(its_move(position)),
            caller.choose_move(state.position).state,
        )
        assert tuple(state.position.last_moves) == position.last_moves


@pytest.mark.parametrize(
    ("method", "options"),
    [
        ("choose_move", {}),
        ("choose_move", {"level": 1, "seed": 1}),
        ("choose_move", {"engine": "guided"}),
        ("move_scores", {}),
        ("quantum_branch", {"weighting": "policy"}),
        ("analyze", {"engine": "guided"}),
    ],
)
def test_too_few_moves_are_refused(caller, method, options):
    for moves in (None, LATE.last_moves[-2:]):
        with pytest.raises(BadInputError, match="looks at the last 3 moves") as raised:
            getattr(caller, method)(LATE.cells, model="past", last_moves=moves, **options)
        assert raised.value.reason == "LAST_MOVES_NEEDED"


def test_too_few_moves_are_refused_without_a_server_too(tmp_path):
    policy = OnnxPolicy.load(history_model(tmp_path / "past.onnx"))
    assert policy.choose_move(LATE) == its_move(LATE)
    with pytest.raises(LastMovesNeededError, match="looks at the last 3 moves"):
        policy.choose_move(LATE.cells)


def test_moves_that_do_not_fit_the_board_are_refused(caller):
    with pytest.raises(BadInputError, match="has no mark"):
        caller.play_move(LATE, last_moves=[LATE.legal_moves[0]])
    with pytest.raises(BadInputError, match="not to move then"):
        caller.choose_move(LATE, model="past", last_moves=LATE.last_moves[:-1])


def test_a_mark_added_to_a_returned_position_only_voids_its_last_moves(caller):
    position = caller.play_move(LATE).state.position
    position.cells[LATE.legal_moves[0]] = LATE.player
    assert not caller.play_move(position).state.position.last_moves
    with pytest.raises(BadInputError, match="looks at the last 3 moves"):
        caller.choose_move(position)


def test_a_position_that_is_sent_with_another_first_player_leaves_its_moves_behind(caller):
    assert not caller.play_move(LATE, first_player="O").state.position.last_moves


def test_the_guided_engine_and_reviews_run_on_such_a_model(caller):
    search = {"engine": "guided", "limits": {"max_nodes": 30}}
    assert caller.analyze(POSITIONS[2], **search).effort.nodes > 1
    review = caller.review_game(moves=LATE.last_moves, model="past", **search)
    assert (review.model, len(review.moves)) == ("past", 6)


def test_a_batch_takes_the_moves_of_each_board(caller):
    assert caller.batch_choose_move(POSITIONS).moves == MOVES
    copies = 1 + 8192 // len(BOARDS)  # so that it is sent in pieces
    many = np.tile(BOARDS, (copies, 1)), np.tile(PADDED, (copies, 1))
    assert (
        caller.batch_choose_move(many[0], model="past", last_moves=many[1]).moves == MOVES * copies
    )
    scores = np.frombuffer(caller.batch_move_scores(POSITIONS).scores, "<f4")
    assert scores.reshape(BOARDS.shape).argmax(axis=1).tolist() == MOVES


def test_a_board_whose_moves_are_wrong_or_too_few_fails_alone(caller):
    known = list(LATE.last_moves)
    lists = [known, known[-2:], known[:-1], [*known[:-1], 999], [*known[-3:], -1], known[-2:] * 2]
    answer = caller.batch_choose_move([LATE.cells] * 6, model="past", last_moves=lists)
    assert answer.moves == [its_move(LATE), -1, -1, -1, its_move(LATE), -1]
    assert [error.index for error in answer.errors] == [1, 2, 3, 5]
    assert answer.errors[0].reason == "LAST_MOVES_NEEDED"
    with pytest.raises(BadInputError, match="6 lists, for 1 boards"):
        caller.batch_choose_move([LATE], last_moves=known)


def test_a_batch_needs_equally_many_moves_for_each_board(served):
    request = {"model": "past", "boards": "A" * 67 + "=", "lastMoves": "AAAAAAAA"}
    assert "equally many int16 for each of the 2 boards" in str(
        served.post("BatchChooseMove", request)
    )


@pytest.mark.parametrize("transport", ["grpc", "binary", "json"])
def test_the_open_inference_protocol_takes_them_as_a_second_input(served, transport):
    api = triton_grpc if transport == "grpc" else triton_http
    address = served.address if transport == "grpc" else served.url.removeprefix("http://")
    form = {"binary_data": False} if transport == "json" else {}

    def infer(**arrays):
        inputs = [api.InferInput(name, each.shape, "INT32") for name, each in arrays.items()]
        for tensor in inputs:
            tensor.set_data_from_numpy(arrays[tensor.name()], **form)
        return client.infer("past", inputs).as_numpy("move").tolist()

    with api.InferenceServerClient(address) as client:
        assert "last_moves" in str(client.get_model_metadata("past"))
        assert infer(board=BOARDS, last_moves=PADDED) == MOVES
        assert infer(last_moves=PADDED, board=BOARDS) == MOVES
        for others, words in [
            ({}, "Board 1: The model looks at the last 3 moves"),
            ({"last_moves": PADDED[1:]}, "last_moves needs the shape"),
            ({"last_moves": PADDED + 65536}, "must hold cells, from 0 to 24"),
        ]:
            with pytest.raises(InferenceServerException, match=words):
                infer(board=BOARDS, **others)


def test_play_gives_the_moves_that_were_played_and_none_that_it_made_up(served, tmp_path):
    command = ["tictactoe", "play", "--address", served.address, "--model", "past"]
    command += ["--x", "policy", "--o", "policy"]
    output_of(*command, "--save", tmp_path / "game.atn")
    game = read_atn((tmp_path / "game.atn").read_text())
    assert game.positions()[0].config == GAME
    assert [each.move for each in game.moves] == list(map(its_move, game.positions()[:-1]))
    assert_refused(run(*command, "--from", format_board(LATE.cells)), "the last 3 moves")

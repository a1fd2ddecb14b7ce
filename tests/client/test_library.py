import asyncio
import pickle
import sys
from random import Random

import numpy as np
import pytest

from tests.support.cases import every_position, position
from tests.support.commands import output_of
from tests.support.models import favourite_cell_model, put
from tests.support.servers import wait_until
from tictactoe_client import (
    AsyncClient,
    BadInputError,
    Client,
    DeadlineExceededError,
    ModelNotFoundError,
    Position,
    TicTacToeError,
)
from tictactoe_game import GameConfig
from tictactoe_runtime import OnnxPolicy

BOARD = [1, -1, 0, 0, 1, 0, -1, 0, 0]


@pytest.mark.parametrize(
    "board",
    [
        tuple(BOARD),
        "XO./.X./O..",
        Position(cells=BOARD),
        position("XO./.X./O.."),
        np.array(BOARD, float).reshape(3, 3),
        iter(BOARD),
    ],
    ids=lambda board: type(board).__name__,
)
def test_a_board_may_take_any_form(client, board):
    assert client.choose_move(board).move == 8


@pytest.mark.parametrize(
    ("board", "options", "reason"),
    [
        ([2**40] + [0] * 8, {}, "CELL_VALUE_INVALID"),
        ([0.5] + [0] * 8, {}, "CELL_VALUE_INVALID"),
        ("XO", {}, "BOARD_SIZE_INVALID"),
        (None, {}, "FIELD_INVALID"),
        ("XXX/OO./...", {}, "GAME_OVER"),
        (BOARD, {"seed": 2**63}, "FIELD_INVALID"),
        (BOARD, {"engine": "oracle"}, "FIELD_INVALID"),
        (BOARD, {"limits": {"depth": 1}}, "FIELD_INVALID"),
        (BOARD, {"timeout": 0}, "FIELD_INVALID"),
        (BOARD, {"model": "m" * (3 << 20)}, "LIMIT_EXCEEDED"),
        (BOARD, {"model": "nobody"}, "MODEL_NOT_FOUND"),
    ],
    ids=range(11),
)
def test_bad_input_is_a_value_error_with_a_reason(client, board, options, reason):
    with pytest.raises(TicTacToeError) as raised:
        client.choose_move(board, **options)
    assert isinstance(raised.value, ValueError)
    assert pickle.loads(pickle.dumps(raised.value)).reason == reason


@pytest.mark.parametrize("address", ["", "http://localhost:1", "localhost:99999", []])
def test_a_bad_address_is_refused(address):
    with pytest.raises(BadInputError, match="HOST:PORT"):
        Client(address)


def test_a_call_has_a_deadline(client):
    with pytest.raises(DeadlineExceededError):
        client.count_games([0] * 16, timeout=0.05)


def test_a_remote_policy_stands_in_for_a_local_one(client):
    local, remote = OnnxPolicy.bundled("3x3-k3"), client.policy()
    assert (remote.choose_move(BOARD), remote.move_scores(BOARD)) == (8, local.move_scores(BOARD))
    for name in ("board_size", "win_length", "parameter_count", "config"):
        assert getattr(remote, name) == getattr(local, name)
    with pytest.raises(ModelNotFoundError):
        client.policy("nobody")


def test_the_async_client_has_the_same_methods_and_answers(server, client):
    async def ask():
        async with AsyncClient(server.address) as waiting:
            with pytest.raises(BadInputError, match="X has won"):
                await waiting.choose_move("XXX/OO./...")
            policy = await waiting.policy("3x3-k3")
            assert (await policy.choose_move(BOARD), await waiting.is_ready()) == (8, True)
            return await waiting.batch_choose_move([BOARD] * 9000)

    assert asyncio.run(ask()) == client.batch_choose_move([BOARD] * 9000)
    assert {name for name in dir(Client) if name[0] != "_"} <= set(dir(AsyncClient))


@pytest.mark.parametrize("dtype", [None, "int8", ">i4", "int64"])
def test_a_long_batch_is_split_and_keeps_its_order(client, dtype):
    boards = Random(1).choices([found.cells for found in every_position(GameConfig(3))], k=20_000)
    expected = OnnxPolicy.bundled("3x3-k3").batch_move_scores(boards)
    given = np.asfortranarray(boards, dtype) if dtype else boards
    moves, scores = client.batch_choose_move(given), client.batch_move_scores(given)
    assert [error.index for error in moves.errors] == list(expected.errors)
    assert np.allclose(np.frombuffer(scores.scores, "<f4"), expected.values.ravel(), atol=1e-4)
    assert moves.moves == [row.argmax() if row.max() > -np.inf else -1 for row in expected.values]


@pytest.mark.parametrize(
    ("dtype", "value"), [("int64", 257), ("uint8", 255), ("uint64", 2**64 - 1)]
)
def test_a_value_too_wide_for_a_byte_does_not_wrap_into_a_mark(client, dtype, value):
    boards = np.zeros((2, 3, 3), dtype)
    boards[1, 0, 0] = value
    (error,) = client.batch_choose_move(boards).errors
    assert (error.index, error.reason) == (1, "CELL_VALUE_INVALID")
    assert str(value) in error.message


def test_an_unpackable_board_fails_alone_and_an_empty_batch_is_empty(client):
    answer = client.batch_choose_move([[0] * 8, BOARD, "XO..Q.O..", "XO./.X./O..", [0] * 16])
    assert answer.moves == [-1, 8, -1, 8, -1]
    reasons = [error.reason for error in answer.errors]
    assert reasons == ["BOARD_SIZE_INVALID", "CELL_VALUE_INVALID", "MODEL_MISMATCH"]
    assert client.batch_choose_move([], model="8x8-k5").moves == []


def test_a_batch_is_answered_by_one_version_though_the_model_changes(start_server, tmp_path):
    put(tmp_path / "a.onnx", favourite_cell_model(1))
    server = start_server(tmp_path, search=False)

    class SwapsAfterEachPiece(Client):
        def _send(self, *call):
            answer = super()._send(*call)
            put(tmp_path / "a.onnx", favourite_cell_model(2))
            wait_until(lambda: server.metric("tictactoe_model_loads_total") == 2)
            return answer

    with SwapsAfterEachPiece(server.address) as client:
        assert client.batch_choose_move([[0] * 9] * 9000).moves == [2] * 9000


def test_the_client_and_its_command_import_nothing_heavy():
    program = "import sys, tictactoe_cli._command, tictactoe_cli._queries; print(*sys.modules)"
    loaded = set(output_of(sys.executable, "-c", program).split())
    assert "grpc" in loaded
    assert not loaded & {"numpy", "numba", "torch", "onnxruntime", "rich"}


@pytest.mark.parametrize(
    "board",
    [
        ["X", "O", "", "", "x", " ", "O", None, "."],
        [["X", "O", None], [None, "X", None], ["O", None, None]],
        ("XO.", ".X.", "O.."),
        [1, 2, 0, 0, 1, 0, 2, 0, 0],
        [1, -1, None, None, 1, None, -1, None, None],
        np.array(list("XO..X.O..")).reshape(3, 3),
    ],
    ids=str,
)
def test_it_takes_every_board_that_the_command_does(client, board):
    assert client.play_move(board).state.position.cells == [1, -1, 0, 0, 1, 0, -1, 0, 0]
    assert client.batch_choose_move([board]).moves == [8]

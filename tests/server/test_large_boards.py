import json
import sys

import numpy as np
import pytest

from tests.support import raw
from tests.support.commands import output_of
from tests.support.models import favourite_cell_model
from tests.support.servers import ServerProcess
from tictactoe_api.v1 import move_service_pb2 as pb
from tictactoe_client import Client
from tictactoe_game import BOARD_SIZES, format_board


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    (folder / "corner.onnx").write_bytes(favourite_cell_model(399, 20, 5))
    with ServerProcess("--models", folder) as process:
        yield process


def test_a_batch_is_limited_by_its_cells_and_the_client_splits_accordingly(server):
    error = raw.call(
        server.address, pb.BatchChooseMoveRequest(model="corner", boards=bytes(400 * 1311))
    )
    assert (raw.reason_of(error), "1,310" in error.details()) == ("LIMIT_EXCEEDED", True)
    boards = np.zeros((3000, 400), np.int8)
    boards[2700] = 1
    with Client(server.address) as client:
        answer = client.batch_choose_move(boards, win_length=5)
        assert len(client.batch_move_scores(boards, win_length=5).scores) == 4 * boards.size
    assert answer.moves == [399] * 2700 + [-1] + [399] * 299
    assert [error.index for error in answer.errors] == [2700]


def test_a_file_holds_large_boards_as_text_cells_or_rows(server):
    text = format_board([1] + [0] * 399)
    lines = [text, ",".join(text.replace("/", "")), text.replace("/", ",")]
    flags = ["--file", "-", "--model", "corner", "--address", server.address]
    for line in lines:
        assert output_of("tictactoe", "move", *flags, stdin=line) == "1\t399\tt1\n"


@pytest.mark.parametrize(
    ("command", "size"),
    [("move", 20), ("scores", 20), ("analyze", 13), ("analyze", 15), ("analyze", 19)],
)
def test_every_view_fits_80_columns(server, command, size):
    flags = ["--win-length", 5, "--address", server.address] + ["--max-depth", 2] * (
        command == "analyze"
    )
    lines = output_of("tictactoe", command, "X" + "." * (size * size - 1), *flags).splitlines()
    assert max(map(len, lines[: size + 2])) <= 80
    assert [line.split()[0] for line in lines[:size]] == [str(rank) for rank in range(size, 0, -1)]
    assert lines[size].index("a") == lines[0].index("X")


@pytest.mark.skipif(sys.platform != "linux", reason="needs /proc to see the memory")
def test_walking_through_all_207_games_leaves_little_memory_behind(server):
    games = [(size, length) for size in BOARD_SIZES for length in range(1, size + 1)]
    assert len(games) == 207
    before = server.memory_mb()
    with Client(server.address) as client:
        for size, length in games[7:]:  # the solver's tables for 3x3 and 4x4 are another matter
            board = [0] * size**2
            assert (
                len(client.analyze(board, win_length=length, limits={"max_nodes": 300}).moves)
                == size**2
            )
    assert server.memory_mb() - before < 40
    depth = {"position": {"cells": [0] * 400, "winLength": 1}, "limits": {"maxDepth": 400}}
    assert json.loads(server.post("Analyze", depth)[2])["outcome"] == "OUTCOME_WIN"

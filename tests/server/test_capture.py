"""`--capture`."""

import json
import os
from random import Random

import pytest

from tests.support.cases import random_game
from tests.support.commands import assert_refused, output_of, run
from tests.support.history import GAME, history_model
from tests.support.servers import fetch, wait_until
from tictactoe_client import BadInputError, Client
from tictactoe_server._capture.folder import CaptureFolder

BOARD, ITS_TEXT = [1, -1, 0, 0, 1, 0, -1, 0, 0], "XO./.X./O.."


def captured(folder):
    return [json.loads(line) for file in folder.glob("*.jsonl") for line in file.open()]


def size_of(folder):
    return sum(file.stat().st_size for file in folder.glob("*.jsonl"))


def test_each_kind_of_call_is_kept_with_its_answer_and_nothing_of_its_caller(
    start_server, tmp_path
):
    (tokens := tmp_path / "tokens").write_text("a-secret-token\n")
    server = start_server(capture=tmp_path / "new", capture_rate=1, token_file=tokens)
    with Client(server.address, token="a-secret-token") as client:
        version = client.choose_move(BOARD, seed=7).model_version
        client.move_scores(BOARD)
        client.batch_choose_move([[1] * 9, BOARD])
        client.batch_move_scores([BOARD])
        client.analyze(BOARD)
        client.choose_move(BOARD, engine="search", level=4)
        client.analyze([1, 1, 1, -1, -1, 0, 0, 0, 0])  # it is over
        client.play_move(BOARD, 8)
        with pytest.raises(BadInputError):
            client.choose_move([1] * 9)
    tensor = {"name": "board", "datatype": "INT32", "shape": [1, 9], "data": BOARD}
    body, token = json.dumps({"inputs": [tensor]}).encode(), "Bearer a-secret-token"
    assert fetch(f"{server.url}/v2/models/3x3-k3/infer", body, {"authorization": token})[0] == 200
    server.stop()

    game = {"win_length": 3, "rule": "freestyle", "first_player": "X", "last_moves": []}
    asked = {"board": ITS_TEXT, **game, "move": 8}
    by_model = asked | {"engine": "policy", "model": "3x3-k3", "model_version": version}
    by_search = asked | {"engine": "search", "model": "", "model_version": ""}
    assert captured(tmp_path / "new") == [
        by_model | {"method": "ChooseMove"},
        by_model | {"method": "MoveScores"},
        by_model | {"method": "BatchChooseMove"},
        by_model | {"method": "BatchMoveScores"},
        by_search | {"method": "Analyze"},
        by_search | {"method": "ChooseMove", "level": 4},
        by_model | {"method": "ModelInfer"},
    ]


def test_the_commands_read_a_capture_with_its_set_ups_and_last_moves(start_server, tmp_path):
    model = history_model(tmp_path / "past.onnx")
    server = start_server(model, with_bundled=True, capture=tmp_path, capture_rate=1, search=False)
    with Client(server.address) as client:
        game = random_game(GAME, Random(0), -1)[:-1]
        moves = [client.choose_move(position).move for position in game]
        moves.append(client.choose_move([1] * 3 + [0] * 13, next_player="X").move)
    wait_until(lambda: len(captured(tmp_path)) == len(moves))
    (file,) = tmp_path.glob("*.jsonl")
    (copy := tmp_path / "copy").write_bytes(file.read_bytes())
    answers = output_of("tictactoe", "move", "--file", copy, "--address", server.address)
    assert [int(line.split()[1]) for line in answers.splitlines()] == moves


def test_the_rate_is_of_positions_whether_they_come_alone_or_in_a_batch(start_server, tmp_path):
    server = start_server(capture=tmp_path, capture_rate=0.25, search=False)
    with Client(server.address) as client:
        client.batch_choose_move([BOARD] * 4000)
        for _ in range(400):
            client.choose_move(BOARD)
    server.stop()
    methods = [line["method"] for line in captured(tmp_path)]
    assert 800 < methods.count("BatchChooseMove") < 1200
    assert 45 < methods.count("ChooseMove") < 160


def test_several_workers_lose_nothing_at_a_shutdown(launch_server, tmp_path):
    server = launch_server("--workers=2", "--no-search", "--capture-rate=1", "--capture", tmp_path)
    for _ in range(30):
        with Client(server.address) as client:
            client.batch_choose_move([BOARD] * 300)
    assert server.stop() == 0
    assert len(captured(tmp_path)) == 9000


def test_writers_keep_the_latest_within_the_size_and_leave_other_files(tmp_path):
    (tmp_path / "capture-mine.txt").write_text("mine" * 10_000)
    random = Random(0)
    for run_number in range(2):  # the files of an earlier run count too
        writers = [CaptureFolder(tmp_path, 20_000, writers=3) for _ in range(3)]
        for number in range(500):
            line = json.dumps({"n": [run_number, number], "pad": "." * random.randrange(200)})
            random.choice(writers).write([f"{line}\n".encode()] * random.randrange(1, 4))
            assert size_of(tmp_path) <= 20_000
    assert size_of(tmp_path) > 12_000
    assert [1, 499] in [line["n"] for line in captured(tmp_path)]
    assert (tmp_path / "capture-mine.txt").exists()


def test_a_disk_that_fills_fails_no_call_and_leaves_whole_lines(launch_server, tmp_path):
    flags = "--no-search", "--capture-rate=1", "--capture", tmp_path
    server = launch_server(
        *flags, launcher=["env", "-u", "COVERAGE_PROCESS_CONFIG", "prlimit", "--fsize=50000"]
    )
    with Client(server.address) as client:
        assert set(client.batch_choose_move([BOARD] * 1000).moves) == {8}
        wait_until(lambda: server.events("capture failing"))
        assert client.choose_move(BOARD).move == 8
    assert server.stop() == 0
    assert "File too large" in server.events("capture failing")[0]["cause"]
    assert 0 < len(captured(tmp_path)) < 1000


def test_a_disk_that_hangs_holds_up_neither_calls_nor_the_exit(start_server, tmp_path, monkeypatch):
    monkeypatch.setattr("tictactoe_server._capture.writer._FLUSH_SECONDS", 0.1)
    server = start_server(capture=tmp_path, capture_rate=1, search=False)
    with Client(server.address) as client:
        client.choose_move(BOARD)
        (file,) = wait_until(lambda: size_of(tmp_path) and [*tmp_path.glob("*.jsonl")])
        file.unlink()
        os.mkfifo(file)  # which nobody reads, so opening it waits
        for _ in range(4):
            assert len(client.batch_choose_move([BOARD] * 8000).moves) == 8000
    server.stop()
    reader = os.open(file, os.O_RDONLY | os.O_NONBLOCK)  # lets the thread go
    file.unlink()
    os.close(reader)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--capture", "/proc/none"], "Cannot make the folder"),
        (["--capture-rate", "5"], "from 0 to 1"),
        (["--capture-rate", "nan"], "from 0 to 1"),
        (["--capture-mb", "0"], "--capture-mb"),
    ],
)
def test_a_bad_setting_stops_start_up(flags, cause):
    assert_refused(run("tictactoe-server", "--check", *flags), cause)

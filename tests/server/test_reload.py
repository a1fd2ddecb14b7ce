import time
from contextlib import ExitStack

import pytest

from tests.support.models import favourite_cell_model, put, version_of
from tests.support.servers import POLL_SECONDS, load, wait_until
from tictactoe_client import BadInputError, Client, ModelNotFoundError, TicTacToeError

EMPTY = [0] * 9


@pytest.fixture
def serve(start_server, tmp_path):
    with ExitStack() as stack:

        def start(**settings):
            server = start_server(tmp_path, search=False, **settings)
            return server, stack.enter_context(Client(server.address))

        yield start


def served(client):
    return {model.name: model for model in client.list_models().models}


def test_a_file_added_replaced_or_removed_takes_effect(serve, tmp_path):
    put(tmp_path / "a.onnx", favourite_cell_model(1))
    _, client = serve()
    pinned = f"a@{served(client)['a'].version}"
    put(tmp_path / "b.onnx", favourite_cell_model(7, 4))
    wait_until(lambda: "b" in served(client))
    assert (client.choose_move([0] * 16).move, client.choose_move(EMPTY, model=pinned).move) == (
        7,
        1,
    )

    put(tmp_path / "a.onnx", favourite_cell_model(2))
    wait_until(lambda: client.choose_move(EMPTY).move == 2)
    with pytest.raises(ModelNotFoundError):
        client.choose_move(EMPTY, model=pinned)
    (tmp_path / "a.onnx").unlink()
    wait_until(lambda: list(served(client)) == ["b"])


def test_the_symlink_swap_of_a_kubernetes_volume_takes_effect(serve, tmp_path):
    for name, cell in (("..1", 1), ("..2", 2)):
        (tmp_path / name).mkdir()
        put(tmp_path / name / "a.onnx", favourite_cell_model(cell))
    (tmp_path / "..data").symlink_to("..1")
    (tmp_path / "a.onnx").symlink_to("..data/a.onnx")
    _, client = serve()
    assert client.choose_move(EMPTY).move == 1
    (tmp_path / "..data_tmp").symlink_to("..2")
    (tmp_path / "..data_tmp").replace(tmp_path / "..data")
    wait_until(lambda: client.choose_move(EMPTY).move == 2)


def test_a_bad_file_is_logged_once_and_the_last_good_version_serves(serve, tmp_path):
    put(tmp_path / "a.onnx", favourite_cell_model(1))
    server, client = serve()
    bad_files = [favourite_cell_model(2)[:90], b"\xff" * 99, favourite_cell_model(2, board_size=4)]
    for count, content in enumerate(bad_files, 1):
        put(tmp_path / "a.onnx", content)
        wait_until(lambda count=count: len(server.events("model refused")) >= count)
        time.sleep(10 * POLL_SECONDS)
        assert len(server.events("model refused")) == count
        assert server.metric("tictactoe_model_load_failures_total") == count
        assert server.metric("tictactoe_model_files_refused") == 1
        assert client.choose_move(EMPTY).move == 1
    (tmp_path / "a.onnx").write_bytes(favourite_cell_model(3))
    wait_until(lambda: client.choose_move(EMPTY).move == 3)


def test_100_swaps_under_load_fail_no_call_and_every_answer_names_its_version(serve, tmp_path):
    models = [favourite_cell_model(cell) for cell in range(9)]
    put(tmp_path / "a.onnx", models[0])
    server, client = serve()

    def ask():
        answer = client.choose_move(EMPTY)
        return answer.model_version, answer.move

    with load(ask) as outcomes:
        for swap in range(1, 101):
            put(tmp_path / "a.onnx", models[swap % 9])
            wait_until(lambda swap=swap: ask()[1] == swap % 9)
    assert outcomes.keys() == {(version_of(model), cell) for cell, model in enumerate(models)}
    assert server.metric("tictactoe_model_loads_total") == 101
    assert server.metric("tictactoe_calls_total") == server.metric(
        "tictactoe_calls_total", code="OK"
    )


def test_adding_a_file_never_moves_a_default(serve, tmp_path):
    put(tmp_path / "b.onnx", favourite_cell_model(1))
    server, client = serve(with_bundled=True)
    assert client.choose_move(EMPTY).model == "b"
    put(tmp_path / "a.onnx", favourite_cell_model(2))
    put(tmp_path / "large.onnx", favourite_cell_model(2, 4))
    wait_until(lambda: served(client).keys() >= {"a", "large", "3x3-k3"})
    assert (client.choose_move(EMPTY).model, client.choose_move([0] * 16).model) == ("b", "4x4-k4")
    wait_until(lambda: server.events("game has several models and no --default-model"))


def test_a_game_with_two_models_needs_a_default_or_a_name(serve, tmp_path):
    put(tmp_path / "a.onnx", favourite_cell_model(1))
    put(tmp_path / "b.onnx", favourite_cell_model(2))
    _, client = serve()
    with pytest.raises(BadInputError, match="a, b") as raised:
        client.choose_move(EMPTY)
    assert raised.value.reason == "MODEL_AMBIGUOUS"
    _, client = serve(default_models=["b"])
    assert (client.choose_move(EMPTY).move, client.choose_move(EMPTY, model="a").move) == (2, 1)


def test_nan_is_an_internal_error_whose_cause_stays_in_the_log(serve, tmp_path):
    put(tmp_path / "a.onnx", favourite_cell_model(1, nan_with_marks=2))
    server, client = serve()
    with pytest.raises(TicTacToeError) as raised:
        client.choose_move("XO.......")
    assert raised.value.reason == "INTERNAL"
    assert "finite" not in str(raised.value)
    assert "finite" in wait_until(lambda: server.events("call failed"))[0]["traceback"]


def test_a_files_name_cannot_break_a_log_line(launch_server, tmp_path):
    put(tmp_path / "a.onnx", favourite_cell_model(1))
    put(tmp_path / 'two\nlines".onnx', favourite_cell_model(1))
    server = launch_server("--models", tmp_path, "--no-search")
    assert server.events("model refused")[0]["file"].endswith('two\nlines".onnx')
    assert server.ready["models"] == "a"


def test_an_unreadable_folder_holds_back_only_its_own_models(start_server, tmp_path):
    for name, size in (("a", 3), ("b", 4)):
        (tmp_path / name).mkdir()
        put(tmp_path / name / f"{name}.onnx", favourite_cell_model(1, size))
    (link := tmp_path / "link").symlink_to("a")
    server = start_server([link, tmp_path / "b"], search=False)

    def point_link_at(target):
        (tmp_path / "draft").symlink_to(target)
        (tmp_path / "draft").replace(link)

    with Client(server.address) as client:
        point_link_at("link")  # a loop, which not even root can read
        wait_until(lambda: server.metric("tictactoe_model_folders_unreadable") == 1)
        for cell in (2, 3, 4):
            put(tmp_path / "a" / "a.onnx", favourite_cell_model(cell))
            put(tmp_path / "b" / "b.onnx", favourite_cell_model(cell, 4))
            wait_until(lambda cell=cell: client.choose_move([0] * 16).move == cell)
        assert client.choose_move(EMPTY).move == 1
        point_link_at("a")
        wait_until(lambda: client.choose_move(EMPTY).move == 4)
    assert server.metric("tictactoe_model_folders_unreadable") == 0
    assert [event["folder"] for event in server.events("model folder unreadable")] == [str(link)]

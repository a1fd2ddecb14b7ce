import time
from collections import Counter
from functools import partial

import numpy as np
import pytest

from tests.support.cases import SAMPLES
from tests.support.commands import assert_refused, output_of, run
from tests.support.models import favourite_cell_model, put, version_of
from tests.support.servers import POLL_SECONDS, load, wait_until
from tictactoe_client import Client, ModelNotFoundError

EMPTY = [0] * 9
CELLS = {"champion": 1, "candidate": 2, "bystander": 3}


def routing(share):
    weights = f"champion = {100 - share}\ncandidate = {share}\n"
    return f'[defaults]\n"3x3-k3" = "main"\n\n[aliases.main]\n{weights}'.encode()


@pytest.fixture
def flags(tmp_path):
    for name, cell in CELLS.items():
        put(tmp_path / f"{name}.onnx", favourite_cell_model(cell))
    put(tmp_path / "large.onnx", favourite_cell_model(0, 4))
    file = put(tmp_path / "routing.toml", routing(10))
    return ["--models", tmp_path, "--routing", file, "--no-search", "--poll-seconds", POLL_SECONDS]


@pytest.fixture
def serve(start_server, flags, tmp_path):
    return partial(start_server, tmp_path, routing=tmp_path / "routing.toml", search=False)


def weight_of_candidate(server):
    return server.metric("tictactoe_alias_weight", alias="main", model="candidate")


def test_calls_are_shared_by_weight_and_a_seed_meets_one_model_on_every_replica(
    launch_server, flags, serve
):
    first, second = launch_server(*flags), serve()
    with Client(first.address) as one, Client(second.address) as other:
        by_seed = [one.choose_move(EMPTY, seed=seed).model for seed in range(600)]
        assert 35 < by_seed.count("candidate") == 600 - by_seed.count("champion") < 85
        elsewhere = (
            other.quantum_branch("X........", model="main", weighting="policy", seed=seed)
            for seed in range(200)
        )
        assert [answer.model for answer in elsewhere] == by_seed[:200]
        unseeded = Counter((a.model, a.move) for a in (one.choose_move(EMPTY) for _ in range(400)))
        assert unseeded.keys() == {("champion", 1), ("candidate", 2)}
        assert unseeded["candidate", 2] < 100

        listing = one.list_models()
        assert [(a.name, dict(a.weights)) for a in listing.aliases] == [
            ("main", {"champion": 90, "candidate": 10})
        ]
        assert [model.name for model in listing.models if model.is_default] == ["champion", "large"]
        assert one.policy("main").choose_move(EMPTY) in (1, 2)
        pinned = f"main@{version_of(favourite_cell_model(2))}"
        assert one.choose_move(EMPTY, model=pinned).model == "candidate"
        with pytest.raises(ModelNotFoundError):
            one.choose_move(EMPTY, model=f"main@{version_of(favourite_cell_model(3))}")
    histogram = "tictactoe_model_call_duration_seconds_count"
    assert second.metric(histogram, method="QuantumBranch", model="candidate") == by_seed[
        :200
    ].count("candidate")
    shown = output_of("tictactoe", "models", "--address", first.address)
    assert "main is an alias: candidate 10%, champion 90%" in shown
    as_json = output_of("tictactoe", "models", "--json", "--address", first.address)
    assert '"weights": {"candidate": 10.0, "champion": 90.0}' in as_json


def test_a_batch_that_the_client_splits_meets_one_model(serve, tmp_path):
    put(tmp_path / "routing.toml", routing(50))
    with Client(serve().address) as client:
        boards = np.zeros((3 * 8192, 9), np.int8)
        answers = [client.batch_choose_move(boards, model=m) for m in (None, "main") * 12]
    assert {(a.model, *set(a.moves)) for a in answers} == {("champion", 1), ("candidate", 2)}


@pytest.mark.thorough
def test_a_shift_out_and_back_under_load_and_restarts_fails_no_call(launch_server, flags, tmp_path):
    put(tmp_path / "routing.toml", routing(0))
    flags = [*flags, "--drain-seconds", 0.2]
    replicas = [launch_server(*flags) for _ in range(2)]
    with (
        Client([replica.address for replica in replicas]) as client,
        load(lambda: client.choose_move(EMPTY).model, threads=2) as outcomes,
    ):
        for share, allowed in (
            (0, {"champion"}),
            (10, {"champion", "candidate"}),
            (100, {"candidate"}),
            (0, {"champion"}),
        ):
            put(tmp_path / "routing.toml", routing(share))
            wait_until(lambda share=share: all(weight_of_candidate(r) == share for r in replicas))
            with load(lambda: client.choose_move(EMPTY).model, threads=1) as at_this_share:
                old = replicas.pop(0)
                assert old.stop() == 0
                replicas.append(launch_server(*flags, "--port", old.port))
                wait_until(lambda: replicas[-1].metric("tictactoe_calls_total") > 150)
            assert at_this_share.keys() == allowed
            assert share != 10 or at_this_share["candidate"] < at_this_share["champion"] / 3
    assert outcomes.keys() == {"champion", "candidate"}


BAD_FILES = [
    ("[aliases.main]\nchampion = 1\nlarge = 1", "mixes 3x3-k3 and 4x4-k4"),
    ("[aliases.main]\nnobody = 0\nchampion = 1", "'nobody' is no served model"),
    ("[aliases.a]\nchampion = 1\n[aliases.b]\na = 1", "'a' is another alias"),
    ("[aliases.champion]\ncandidate = 1", "has a model's name"),
    ("[aliases.main]\nchampion = 0", "weight above 0"),
    ("[aliases.main]\nchampion = -1", "from 0"),
    ("[aliases.main]\nchampion = nan", "from 0"),
    ("[aliases.main]\nchampion = true", "a number"),
    ('[aliases.main]\nchampion = "90%"', "a number"),
    ("[aliases.main]\nchampion.v2 = 1", "put it in quotes"),
    ("[alias.main]\nchampion = 1", "not 'alias'"),
    ("[aliases]\nmain = 1", "must be a table"),
    ('[defaults]\n"4x4-k4" = "champion"', "plays 3x3-k3, not '4x4-k4'"),
    ('[defaults]\n"3x3-k3" = "nobody"', "no served model or alias"),
    ("[defaults", "not TOML"),
    ("", "It is empty"),
    ("\ufeff \r\n", "It is empty"),
]


def test_a_bad_file_is_logged_and_counted_once_and_the_last_good_one_stays(serve, tmp_path):
    server = serve()
    for count, (text, words) in enumerate(BAD_FILES, 1):
        put(tmp_path / "routing.toml", text.encode())
        wait_until(lambda count=count: len(server.events("routing refused")) >= count)
        assert words in server.events("routing refused")[-1]["cause"]
    (tmp_path / "routing.toml").unlink()
    wait_until(lambda: "cannot be read" in server.events("routing refused")[-1]["cause"])
    time.sleep(10 * POLL_SECONDS)
    assert server.metric("tictactoe_routing_load_failures_total") == len(BAD_FILES) + 1
    assert weight_of_candidate(server) == 10
    put(tmp_path / "routing.toml", routing(20).decode().replace("\n", "\r\n").encode("utf-16"))
    wait_until(lambda: weight_of_candidate(server) == 20)


def test_a_file_that_is_ahead_of_its_model_takes_effect_when_that_arrives(serve, tmp_path):
    server = serve()
    put(tmp_path / "routing.toml", b'[defaults]\n3x3-k3 = "late"')
    wait_until(lambda: server.events("routing refused"))
    put(tmp_path / "late.onnx", favourite_cell_model(5))
    with Client(server.address) as client:
        wait_until(lambda: client.choose_move(EMPTY).model == "late")


def test_no_change_to_the_models_sends_a_routes_calls_elsewhere(serve, tmp_path):
    server = serve()
    with Client(server.address) as client:

        def moves():
            return [client.choose_move(EMPTY, model="main", seed=seed).move for seed in range(60)]

        before = moves()
        (tmp_path / "champion.onnx").unlink()
        put(tmp_path / "candidate.onnx", favourite_cell_model(9, 4))
        put(tmp_path / "main.onnx", favourite_cell_model(7))
        wait_until(lambda: server.events("routing refused"))
        time.sleep(10 * POLL_SECONDS)
        assert moves() == before
        put(tmp_path / "routing.toml", b'[defaults]\n3x3-k3 = "main"')
        wait_until(lambda: client.choose_move(EMPTY).move == 7)
        assert "champion" not in [model.name for model in client.list_models().models]


def test_an_emptied_file_stops_start_up(flags, tmp_path):
    put(tmp_path / "routing.toml", b"")
    assert_refused(run("tictactoe-server", "--port=0", "--http-port=0", *flags), "It is empty")


def test_a_model_that_is_named_but_broken_is_not_replaced_by_a_bundled_one(tmp_path):
    file = put(tmp_path / "3x3-k3.onnx", favourite_cell_model(2)[:90])
    flags = ["--port=0", "--http-port=0", "--no-search", "--with-bundled", "--models", file]
    assert_refused(run("tictactoe-server", *flags), "Cannot serve --models")


def test_the_released_sample_is_read(flags):
    shown = output_of("tictactoe-server", "--check", *flags, "--routing", SAMPLES / "routing.toml")
    assert "main is an alias: candidate 10%, champion 90%" in shown
    assert [row.split()[0] for row in shown.splitlines() if "yes" in row] == ["champion", "large"]


def test_default_model_comes_before_the_files_default(serve):
    with Client(serve(default_models=["bystander"]).address) as client:
        assert client.choose_move(EMPTY).model == "bystander"


def test_check_lists_what_would_be_served_beside_a_running_server(server, flags, tmp_path):
    put(tmp_path / "valued.onnx", favourite_cell_model(1, 5, value=0.5))
    ports = ["--port", server.port, "--http-port", server.http_port]
    rows = {
        row.split()[0]: row.split()
        for row in output_of("tictactoe-server", "--check", *flags, *ports).splitlines()
    }
    assert rows["large"][1:3] == ["4x4-k4", version_of(favourite_cell_model(0, 4))]
    assert 0 < float(rows["large"][3]) < 100
    assert (rows["valued"][4:], rows["candidate"][4:]) == (["yes", "yes"], [])
    assert " ".join(rows["main"]) == "main is an alias: candidate 10%, champion 90%"


@pytest.mark.parametrize(
    ("file", "content", "words"),
    [
        ("broken.onnx", favourite_cell_model(0, batch=1), "fixed batch size"),
        ("routing.toml", b"[aliases.main]\nnobody = 1", "no served model"),
        ("routing.toml", b"", "It is empty"),
        ("routing.toml", b"\n", "It is empty"),
        ("tokens", b"# none yet", "holds no token"),
    ],
    ids=["model", "routing", "emptied routing", "blank routing", "tokens"],
)
def test_check_exits_2_if_anything_is_unusable(flags, tmp_path, file, content, words):
    tokens = put(tmp_path / "tokens", b"secret")
    put(tmp_path / file, content)
    assert_refused(run("tictactoe-server", "--check", "--token-file", tokens, *flags), words)

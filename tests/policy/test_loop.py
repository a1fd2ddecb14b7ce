"""The training loop: its files, its limits, its gate, and where it plays."""

import json
import os
import signal
import subprocess
from contextlib import ExitStack, contextmanager

import pytest
import torch

from tests.support.commands import assert_refused, environment, output_of, run
from tests.support.servers import free_port, wait_until
from tictactoe_game import GameConfig, InputError
from tictactoe_policy import TicTacToePolicy
from tictactoe_policy._judging.arena import play_match
from tictactoe_policy._networks.loading import load_checkpoint
from tictactoe_policy._training.gate import Gate
from tictactoe_policy._training.learner import Learner
from tictactoe_policy._training.workers import workers_for
from tictactoe_policy.training import train_policy

NINE = GameConfig(9)
SMALL = {"samples": 512, "epochs": 3, "nodes": 100, "reuse": 1}
TRAIN = ["tictactoe-policy", "train", "--board-size", "9", "--output", "p.pt"]


def flags(**options):
    return [f"--{name}={value}" for name, value in (SMALL | options).items()]


def log_of(output):
    path = output.with_name(f"{output.name}.jsonl")
    return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []


@contextmanager
def running(*command, cwd, stderr=subprocess.DEVNULL):
    options = {"cwd": cwd, "env": environment(), "stderr": stderr}
    with subprocess.Popen(command, **options) as process:
        try:
            yield process
        finally:
            process.kill()


@pytest.mark.parametrize(
    ("config", "architecture"),
    [(NINE, None), pytest.param(GameConfig(5, 4), "lines", marks=pytest.mark.thorough)],
)
def test_neither_an_interruption_nor_more_workers_change_a_run(
    config, architecture, tmp_path, monkeypatch
):
    monkeypatch.setattr("tictactoe_policy._training.loop._POSITIONS_A_TASK", 64)
    # Two tasks a round, and steps enough for a loss to fall.
    options = SMALL | {"architecture": architecture, "samples": 128, "reuse": 16, "hidden_size": 8}
    output = tmp_path / "run.pt"
    train_policy(config, output=tmp_path / "whole.pt", workers=2, **options)
    output.write_bytes(b"earlier")

    def interrupt(_stage, done, _total):
        if done == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train_policy(config, output=output, progress=interrupt, workers=1, **options)
    assert output.read_bytes() == b"earlier"
    assert TicTacToePolicy.load(tmp_path / "run.pt.resume").config == config
    with pytest.raises(InputError, match="other settings"):
        train_policy(config, output=output, resume=True, seed=1, **options)
    result = train_policy(config, output=output, resume=True, workers=1, **options)

    assert result.policy.architecture == (architecture or "patterns")
    whole = TicTacToePolicy.load(tmp_path / "whole.pt").network.state_dict()
    torch.testing.assert_close(result.policy.network.state_dict(), whole, atol=0, rtol=0)
    assert not (tmp_path / "run.pt.resume").exists()
    assert (tmp_path / "run.pt.png").read_bytes().startswith(b"\x89PNG")
    log = log_of(output)
    assert [line["round"] for line in log] == [1, 2, 3, 4]
    assert all(line["positions"] >= 128 > line["games"] > 0 for line in log)
    assert log[2]["policy_loss"] < log[0]["policy_loss"]
    assert log[-1]["verdict"] in ("promoted", "rejected")


@pytest.mark.thorough
def test_a_killed_run_loses_only_the_round_under_way(tmp_path):
    command = [*TRAIN, *flags(epochs=8)]
    with running(*command, cwd=tmp_path) as process:
        wait_until(lambda: len(log_of(tmp_path / "p.pt")) >= 2, 300)
        workers = output_of("pgrep", "--parent", process.pid).split()
    before = log_of(tmp_path / "p.pt")
    wait_until(lambda: not run("ps", "-o", "stat=", *workers).stdout.replace("Z", "").strip())
    assert_refused(run(*command, cwd=tmp_path), "add --resume")
    assert "left" in run(*command, "--resume", cwd=tmp_path).stderr
    after = log_of(tmp_path / "p.pt")
    assert after[: len(before)] == before
    assert [line["round"] for line in after] == list(range(1, 10))


@pytest.mark.thorough
def test_minutes_end_a_run_that_has_no_other_limit_with_a_model_that_plays(tmp_path):
    output = tmp_path / "p.pt"
    train_policy(NINE, samples=1000, nodes=300, minutes=0.3, output=output)
    assert log_of(output)[-1]["seconds"] > 0.3 * 60 * 0.9
    assert play_match(str(output), "random", games=20).total.score == 1


@pytest.mark.thorough
def test_a_run_learns(tmp_path):
    torch.manual_seed(0)
    TicTacToePolicy(NINE, architecture="patterns").save(tmp_path / "before.pt")
    train_policy(NINE, samples=3000, epochs=5, nodes=300, output=tmp_path / "after.pt")
    match = play_match(str(tmp_path / "after.pt"), str(tmp_path / "before.pt"), games=40)
    assert match.total.score > 0.9


@pytest.mark.parametrize("rule", ["freestyle", "renju"])
def test_starting_from_a_model_keeps_all_its_weights(rule):
    options = SMALL | {"epochs": 1, "samples": 32, "learning_rate": 0, "workers": 1}
    policy = train_policy(GameConfig(9, 5, rule), start_from="15x15-k5", **options).policy
    ours = policy.network.state_dict()
    for name, weights in load_checkpoint("15x15-k5").network.state_dict().items():
        assert (ours[name] == weights).all()


def test_the_gate_keeps_its_champion_until_a_challenger_is_shown_to_be_stronger():
    first, second, third = ({"weights": number} for number in range(3))
    gate = Gate().next(first).next(second)
    undecided = gate.after([3, 2, 1, 3]).next(third)
    assert (undecided.champion, undecided.challenger) == (first, second)
    promoted = gate.after([4, 3, 2, 3] * 30).next(third)
    assert (promoted.champion, promoted.challenger) == (second, third)
    assert promoted.rating == pytest.approx(191, abs=3)  # of a score of 75%
    rejected = gate.after([0, 1, 2, 1] * 30).next(third)
    assert (rejected.champion, rejected.challenger, rejected.rating) == (first, third, 0)


def test_records_of_any_format_are_learnt_and_a_bad_game_is_named(tmp_path):
    (tmp_path / "a.sgf").write_text(
        "(;GM[4]SZ[9];B[aa];W[ii])(;GM[4]SZ[9];B[aa];W[aa])(;GM[4]SZ[13];B[aa])"
    )
    (tmp_path / "b.txt").write_text("a9 i1")
    records = ["--records", "a.sgf", *["b.txt"] * 200]
    result = run(*TRAIN, *flags(samples=32, reuse=200, workers=1), *records, cwd=tmp_path)
    passed_over = [line for line in result.stderr.splitlines() if line.startswith("Passed over")]
    assert [line.split()[3] for line in passed_over] == ["2", "3"]
    assert "13x13-k5, not 9x9-k5" in passed_over[1]
    assert json.loads(result.stdout)["examples"] > 402
    (tmp_path / "c.txt").write_text("hello")
    assert_refused(run(*TRAIN, "--records", "c.txt", cwd=tmp_path), "no game of 9x9-k5")


def test_records_teach_a_move_that_self_play_would_not(tmp_path):
    (tmp_path / "corner.sgf").write_text("(;GM[4]SZ[9];B[ee];W[cc])" * 300)
    options = {"samples": 32, "epochs": 1, "nodes": 50, "reuse": 400, "workers": 1}
    policy = train_policy(NINE, records=[tmp_path / "corner.sgf"], **options).policy
    assert policy.choose_move([0] * 40 + [1] + [0] * 40) in (20, 24, 56, 60)


def test_a_larger_batch_sees_as_many_positions_in_fewer_steps(monkeypatch):
    sizes, step = [], Learner.step

    def counted(learner, examples, rows, rate):
        sizes.append(len(rows))
        return step(learner, examples, rows, rate)

    monkeypatch.setattr(Learner, "step", counted)
    train_policy(NINE, samples=100, epochs=1, nodes=50, reuse=6, batch_size=300, workers=1)
    assert sizes == [300, 300]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"minutes": 0}, "minutes must be"),
        ({"minutes": float("nan")}, "minutes must be"),
        ({"workers": 10**6}, "workers may be at most"),
        ({"batch_size": 0}, "batch_size must be"),
        ({"batch_size": 10**6}, "batch_size may be at most"),
        ({"workers": 2, "scheduler": "tcp://127.0.0.1:1"}, "not both"),
        ({"architecture": "dense", "minutes": 1}, "takes no minutes"),
        ({"records": ["missing.sgf"]}, "does not exist"),
    ],
    ids=str,
)
def test_a_bad_setting_is_named(options, words):
    with pytest.raises(InputError, match=words):
        train_policy(NINE, **options)


@pytest.fixture
def cluster(tmp_path):
    """A scheduler with no worker yet: its address, a client of it, and what starts a worker."""
    import distributed  # slow to import

    address, quiet = f"tcp://127.0.0.1:{free_port()}", ["--no-dashboard"]
    quiet += ["--dashboard-address", "127.0.0.1:0"]
    worker = ["dask", "worker", address, "--host", "127.0.0.1", "--nthreads", "1", "--no-nanny"]
    with ExitStack() as stack:
        stack.enter_context(running("dask", "scheduler", "--host", address, *quiet, cwd=tmp_path))
        yield (
            address,
            stack.enter_context(distributed.Client(address, timeout=120, set_as_default=False)),
            lambda name: stack.enter_context(
                running(*worker, *quiet, "--name", name, cwd=tmp_path)
            ),
        )


@pytest.mark.thorough
def test_a_cluster_that_loses_its_worker_in_mid_round_gives_what_one_machine_does(
    cluster, tmp_path
):
    (alone := tmp_path / "alone").mkdir()
    options = flags(samples=2048, epochs=2)
    output_of(*TRAIN, *options, cwd=alone)

    address, client, start_worker = cluster
    command, said = [*TRAIN, *options, "--scheduler", address], tmp_path / "said"
    with said.open("w") as file, running(*command, cwd=tmp_path, stderr=file) as trainer:
        wait_until(lambda: "has no worker" in said.read_text(), 300)
        doomed = start_worker("doomed")
        wait_until(lambda: log_of(tmp_path / "p.pt") and any(client.processing().values()), 300)
        os.kill(doomed.pid, signal.SIGKILL)
        wait_until(lambda: said.read_text().count("has no worker") == 2, 300)
        start_worker("newcomer")
        assert trainer.wait(300) == 0
    assert (tmp_path / "p.pt").read_bytes() == (alone / "p.pt").read_bytes()


@pytest.mark.thorough
def test_a_cluster_warms_every_worker_up_and_gives_up_on_none(cluster, monkeypatch):
    address, client, start_worker = cluster
    with monkeypatch.context() as patch:
        patch.setattr("tictactoe_policy._training.cluster._PATIENCE_SECONDS", 0)
        with pytest.raises(ConnectionError, match="has had no worker"):
            train_policy(NINE, scheduler=address, warn=lambda _: None, **SMALL)

    def is_warm():
        import sys

        root = sys.modules.get("tictactoe_search._alpha_beta.root")
        return bool(getattr(getattr(root, "deepen", None), "signatures", ()))

    start_worker("one"), start_worker("two")
    client.wait_for_workers(2, 120)
    with workers_for(None, address, pytest.fail):
        assert list(client.run(is_warm).values()) == [True] * 2
        start_worker("late")
        wait_until(lambda: list(client.run(is_warm).values()) == [True] * 3, 120)

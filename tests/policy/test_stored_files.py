"""Files of earlier releases keep their meaning. In those, 9x9 with no win length meant nine."""

import json
import resource
import shutil
from contextlib import contextmanager

import numpy as np
import pytest
import torch

from tests.support.cases import SAMPLES
from tests.support.commands import output_of
from tictactoe_game import InputError
from tictactoe_policy import GameConfig, TicTacToePolicy
from tictactoe_policy._examples.dataset import label, write_dataset
from tictactoe_policy._progress import silent
from tictactoe_policy._training.start import starting_policy
from tictactoe_policy.training import train_policy
from tictactoe_runtime import OnnxPolicy
from tictactoe_runtime.patterns import has_head
from tictactoe_search import Teacher

NINE_IN_A_ROW = GameConfig(9, 9)
RUN = {"hidden_size": 8, "samples": 32, "search_depth": 1, "epochs": 2, "architecture": "lines"}
RUN |= {"nodes": 50, "workers": 1}


def assert_has_the_samples_patterns(policy):
    shapes = {"own": (31, 31, 32), "other": (31, 31, 32), "hidden": (32, 32), "hidden_bias": (32,)}
    shapes |= {"policy": (32, 32), "policy_bias": (32,), "value": (32,)}
    ramps = {
        name: (np.arange(np.prod(shape)) % 251 - 125 + shift).reshape(shape)
        for shift, (name, shape) in enumerate(shapes.items())
    }
    halves = [ramps.pop(side)[np.tril_indices(31)] for side in ("own", "other")]
    assert np.array_equal(policy.patterns["table"], np.concatenate(halves))
    for name, ramp in ramps.items():
        assert np.array_equal(policy.patterns[name], ramp / 1024)


def test_a_checkpoint_opens_with_its_pattern_network():
    policy = TicTacToePolicy.load(SAMPLES / "checkpoint-with-patterns.pt")
    assert policy.config == GameConfig(9, 5)
    middle_row = [0.64783, 1.66918, 2.91360, 4.10925, 5.20363]
    assert policy.move_scores([0] * 81)[36:41] == pytest.approx(middle_row, abs=1e-4)
    assert policy.value([0] * 81) == pytest.approx(-0.46291, abs=1e-4)
    assert_has_the_samples_patterns(policy)


@pytest.mark.parametrize("file", ["checkpoint-3.pt", "run-with-gate.pt.resume"])
def test_a_stored_pattern_network_opens_with_its_rule_head_and_trunk(file):
    policy = TicTacToePolicy.load(SAMPLES / file)
    board = [0] * 38 + [1, 0, 1, -1] + [0] * 39
    assert policy.config == GameConfig(9, 5, "exact")
    assert policy.move_scores(board)[30] == pytest.approx(0.26822, abs=1e-4)
    assert policy.value(board) == pytest.approx(0.05068, abs=1e-4)
    assert policy.patterns["table"].sum() == -1_052_818


def test_a_stored_network_with_a_head_for_the_engine_opens_from_either_file():
    checkpoint = TicTacToePolicy.load(SAMPLES / "checkpoint-4.pt").on_board(9)
    board = [0] * 38 + [1, 0, 1, -1] + [0] * 39
    for policy in (checkpoint, OnnxPolicy.load(SAMPLES / "model-with-head.onnx")):
        assert policy.move_scores(board)[30] == pytest.approx(6.65816, abs=1e-3)
        assert policy.value(board) == pytest.approx(-0.27742, abs=1e-4)
        assert policy.patterns["gates"].sum() == 311_018


def test_a_stored_run_of_a_pattern_network_resumes_with_its_log(tmp_path):
    shutil.copy(SAMPLES / "run-with-gate.pt.resume", tmp_path / "p.pt.resume")
    options = {"hidden_size": 4, "samples": 32, "epochs": 2, "nodes": 50, "workers": 1}
    train_policy(GameConfig(9, 5, "exact"), output=tmp_path / "p.pt", resume=True, **options)
    first, second, *_ = map(json.loads, (tmp_path / "p.pt.jsonl").read_text().splitlines())
    assert [first] == torch.load(SAMPLES / "run-with-gate.pt.resume", weights_only=True)["log"]
    assert second["round"] == 2


def test_starting_from_a_checkpoint_keeps_a_pattern_network_of_the_same_win_length(tmp_path):
    options = RUN | {"epochs": 1, "start_from": SAMPLES / "checkpoint-with-patterns.pt"}
    train_policy(GameConfig(10), output=tmp_path / "p.pt", **options)
    assert_has_the_samples_patterns(TicTacToePolicy.load(tmp_path / "p.pt"))
    assert train_policy(GameConfig(5, 4), **options).policy.patterns is None


@pytest.mark.parametrize("file", ["checkpoint-with-patterns.pt", "checkpoint-3.pt"])
def test_a_pattern_network_can_start_from_an_older_ones_trunk(file):
    source = TicTacToePolicy.load(SAMPLES / file)
    policy = starting_policy(source.config, "patterns", None, SAMPLES / file)
    assert has_head(policy.patterns)
    for name in ("value", "hidden", "policy_bias"):
        assert np.allclose(policy.patterns[name], source.patterns[name])
    assert np.corrcoef(*(each.patterns["table"].ravel() for each in (policy, source)))[0, 1] > 0.9
    whole, trunk = policy.network.estimates(-torch.eye(81))
    torch.testing.assert_close(whole, trunk)


def test_unless_another_is_named_a_run_keeps_the_kind_that_it_starts_from():
    source = TicTacToePolicy.load(SAMPLES / "checkpoint-3.pt")
    policy = starting_policy(source.config, None, None, SAMPLES / "checkpoint-3.pt")
    assert np.array_equal(*(each.predict(-np.eye(81))[0] for each in (policy, source)))


def test_a_checkpoint_keeps_its_win_length_whatever_the_default(tmp_path):
    TicTacToePolicy(NINE_IN_A_ROW).save(tmp_path / "p.pt")
    assert TicTacToePolicy.load(tmp_path / "p.pt").config == NINE_IN_A_ROW


def test_the_commands_default_to_five_in_a_row_beyond_8x8(tmp_path):
    flags = ["--board-size", 9, "--samples", 8, "--search-depth", 1, "--output", tmp_path / "d.npz"]
    output_of("tictactoe-policy", "dataset", *flags)
    assert np.load(tmp_path / "d.npz")["win_length"] == 5
    match = output_of("tictactoe-policy", "arena", "random", "random", *flags[:2], "--json")
    assert json.loads(match)["game"] == "9x9-k5"


def test_a_dataset_has_the_arrays_and_labels_that_are_written_today(tmp_path):
    stored = np.load(SAMPLES / "dataset-1.npz")
    assert [stored[key] for key in ("format_version", "board_size", "win_length")] == [1, 9, 9]
    write_dataset(NINE_IN_A_ROW, tmp_path / "today.npz", 12, 1, 42, silent)
    today = np.load(tmp_path / "today.npz")
    for key in stored:
        assert (today[key].dtype, today[key].shape) == (stored[key].dtype, stored[key].shape)
    _, values, proven = label(Teacher(NINE_IN_A_ROW, 1), stored["boards"])
    assert (values.tolist(), proven.tolist()) == (stored["values"].tolist(), [True] * 12)


def test_a_dataset_of_another_rule_has_the_arrays_that_are_written_today(tmp_path):
    stored = np.load(SAMPLES / "dataset-2.npz")
    write_dataset(GameConfig(5, 4, "exact"), tmp_path / "today.npz", 8, 3, 42, silent)
    for dataset in (stored, today := np.load(tmp_path / "today.npz")):
        assert (dataset["format_version"], dataset["rule"]) == (2, "exact")
    assert all(today[key].shape == stored[key].shape for key in stored)


@pytest.fixture
def interrupted(tmp_path):
    """The options of a run that has done one round of two, so slowly that its weights hold."""
    shutil.copy(SAMPLES / "run.pt.resume", tmp_path)
    return RUN | {"learning_rate": 1e-5, "output": tmp_path / "run.pt"}


def test_a_run_resumes_from_its_stored_round_and_weights(interrupted, tmp_path):
    rounds = []
    result = train_policy(
        NINE_IN_A_ROW, resume=True, progress=lambda _, done, __: rounds.append(done), **interrupted
    )
    assert (sorted({*rounds}), result.policy.config) == ([1, 2], NINE_IN_A_ROW)
    stored = torch.load(SAMPLES / "run.pt.resume", weights_only=True)["network"]
    torch.testing.assert_close(result.policy.network.state_dict(), stored, atol=1e-3, rtol=0)
    assert not (tmp_path / "run.pt.resume").exists()


@contextmanager
def full_disk():
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def test_an_interrupted_run_is_never_lost(interrupted, tmp_path):
    with pytest.raises(InputError, match="holds an interrupted run; add --resume"):
        train_policy(NINE_IN_A_ROW, **interrupted)
    with pytest.raises(InputError, match=r"other settings \(win_length=9\)"):
        train_policy(GameConfig(9), resume=True, **interrupted)
    train_policy(NINE_IN_A_ROW, **RUN)  # compiles, which writes files too
    with pytest.raises(OSError, match=r"run\.pt\.resume"), full_disk():
        train_policy(NINE_IN_A_ROW, resume=True, **interrupted)
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [
        (SAMPLES / "run.pt.resume").read_bytes()
    ]


def test_a_run_that_started_from_a_checkpoint_does_not_resume_as_a_new_one(tmp_path):
    def interrupt(_stage, done, _total):
        if done:
            raise KeyboardInterrupt

    options = RUN | {"config": GameConfig(5, 4), "output": tmp_path / "p.pt"}
    with pytest.raises(KeyboardInterrupt):
        train_policy(start_from=SAMPLES / "checkpoint-2.pt", progress=interrupt, **options)
    with pytest.raises(InputError, match=r"other settings \(start_from=True\)"):
        train_policy(resume=True, **options)


def test_a_run_that_diverges_says_so_and_stores_nothing(tmp_path):
    options = RUN | {"samples": 1024, "learning_rate": 1e30, "output": tmp_path / "p.pt"}
    with pytest.raises(InputError, match="diverged"):
        train_policy(GameConfig(5, 4), **options)
    assert list(tmp_path.iterdir()) == []

"""Training on another device. torch's lazy one needs no hardware, and is no array to numpy."""

from functools import cache

import numpy as np
import pytest
import torch
from torch._lazy import metrics, ts_backend

from tictactoe_game import GameConfig, InputError
from tictactoe_policy import TicTacToePolicy
from tictactoe_policy._networks.loading import load_checkpoint
from tictactoe_policy._training import learner
from tictactoe_policy.training import train_policy

ROUNDS = {"samples": 64, "epochs": 2, "nodes": 50, "reuse": 1, "workers": 1, "hidden_size": 4}
RUNS = {
    "every position": (GameConfig(3), {"epochs": 3}),
    "a sample": (GameConfig(4), {"samples": 64, "epochs": 2, "search_depth": 1}),
    "patterns": (GameConfig(9), ROUNDS),
    "lines": (GameConfig(9), ROUNDS | {"architecture": "lines"}),
}
start_lazy_backend = cache(ts_backend.init)


@pytest.fixture
def device(monkeypatch):
    start_lazy_backend()
    monkeypatch.setattr(learner, "_has_bfloat16", bool)
    # The lazy device makes a double of a loss that is multiplied by a float.
    monkeypatch.setattr(learner, "_VALUE_WEIGHT", 4)
    monkeypatch.setattr(learner, "_DRIFT_WEIGHT", 1)
    return "lazy"


@pytest.mark.thorough
@pytest.mark.parametrize(("config", "options"), RUNS.values(), ids=RUNS)
def test_a_device_learns_what_the_cpu_does(config, options, device, tmp_path):
    metrics.reset()
    there = train_policy(config, output=tmp_path / "p.pt", device=device, **options)
    assert metrics.counter_value("CreateLtcTensor")
    assert there.final_loss == pytest.approx(train_policy(config, **options).final_loss, rel=1e-3)

    board = np.eye(1, config.cell_count, dtype=np.int8) * -1
    assert there.policy.network.device.type == "cpu"
    saved = load_checkpoint(tmp_path / "p.pt")
    assert (saved.network.score(board) == there.policy.network.score(board)).all()


@pytest.mark.thorough
def test_a_run_resumes_on_another_device(device, tmp_path):
    def interrupt(_stage, done, _total):
        if done:
            raise KeyboardInterrupt

    config, output = GameConfig(9), tmp_path / "p.pt"
    with pytest.raises(KeyboardInterrupt):
        train_policy(config, output=output, progress=interrupt, **ROUNDS)
    resumed = train_policy(config, output=output, resume=True, device=device, **ROUNDS)
    assert resumed.final_loss == pytest.approx(train_policy(config, **ROUNDS).final_loss, rel=1e-3)


@pytest.mark.parametrize(
    ("size", "architecture"), [(3, "dense"), (5, "lines"), (9, "lines"), (9, "patterns")]
)
def test_no_tensor_stays_behind(size, architecture):
    network = TicTacToePolicy(GameConfig(size), 4, architecture=architecture).network.to("meta")
    held = [value for module in network.modules() for value in vars(module).values()]
    parts = [part for value in held for part in (value if isinstance(value, tuple) else [value])]
    assert not any(isinstance(part, torch.Tensor) for part in parts)
    if architecture != "patterns":  # which reads its boards, to pick their cells
        assert network(torch.zeros(2, size * size, device="meta")).shape == (2, size * size)


@pytest.mark.parametrize("name", ["gpu", "cuda:99", "meta", "xla", "hpu", ""])
def test_a_device_that_is_not_there_is_named(name, tmp_path):
    with pytest.raises(InputError, match=f"^Cannot train on the device .{name}.: [^\n]{{10,300}}$"):
        train_policy(GameConfig(3), output=tmp_path / "p.pt", device=name)
    assert not list(tmp_path.iterdir())

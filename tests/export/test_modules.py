"""Modules with the habits of public AlphaZero projects, exported with no code of our own."""

import importlib
import sys
from collections import namedtuple

import numpy as np
import pytest
import torch
from torch import nn

from tests.support.commands import assert_refused, output_of, run
from tests.support.foreign import games_so_far, legal_scores, planes
from tictactoe_export import ExportError, export_module, export_program
from tictactoe_export._construction import make_module
from tictactoe_game import GameConfig, InputError
from tictactoe_runtime import OnnxPolicy

GAME = GameConfig(4, 3)
GAMES = games_so_far(GAME, 2)

NETS = """
import threading
import torch
from torch import nn

class Settings(dict):
    def __getattr__(self, name):
        return self[name]  # so a deep copy raises KeyError

class Net(nn.Module):
    def __init__(self, side, settings):
        super().__init__()
        self.settings, self.lock = settings, threading.Lock()
        self.trunk = nn.Conv2d(settings.planes, 3, 3, padding=1)
        self.policy, self.value = nn.Linear(3 * side**2, side**2 + 1), nn.Linear(3 * side**2, 1)

    def forward(self, planes):
        features = self.trunk(planes).relu().flatten(1)
        return self.policy(features).log_softmax(1), self.value(features).tanh()

class Agent:
    def __init__(self):
        self.net = Net(4, Settings(planes=1))
"""


@pytest.fixture
def nets(tmp_path, monkeypatch):
    (tmp_path / "their_nets.py").write_text(NETS)
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    yield importlib.import_module("their_nets")
    del sys.modules["their_nets"]


def assert_same(policy, original):
    """`original` gives the logits and the value for a game so far."""
    for game in GAMES:
        logits, value = (each.detach().numpy().ravel() for each in original(game))
        expected = logits[list(game[0].legal_moves)]
        assert legal_scores(policy, game[0]) == pytest.approx(expected, abs=1e-5)
        assert policy.value(game[0]) == pytest.approx(value.item(), abs=1e-5)


def test_one_command_exports_a_network_with_arguments_history_and_a_pass(nets):
    trained = nets.Net(4, nets.Settings(planes=6))
    torch.save({"network": trained.state_dict(), "args": trained.settings.copy()}, "w.ckpt")
    output_of(
        *("tictactoe-export", "--module", "their_nets:Net(4, Settings(planes=6))"),
        *("--weights", "w.ckpt", "--board-size", 4, "--win-length", 3, "--output", "m.onnx"),
        *("--planes", "own+other@0..1,last,first", "--bottom-up", "input"),
    )
    names = ["own", "other", "own@1", "other@1", "last", "first"]
    assert_same(
        OnnxPolicy.load("m.onnx"),
        lambda game: trained(torch.tensor(planes(names, game))[None].flip(2)),
    )


def test_an_argument_may_come_from_another_python_module(nets):
    module = make_module("their_nets:Net(4, argparse.Namespace(planes=2))", must_be_trained=False)
    assert module.trunk.in_channels == 2


@pytest.mark.parametrize(
    ("reference", "words"),
    [
        ("their_nets:Net", "missing 2 required positional arguments.*check its name and arg"),
        ("their_nets:Net(4, Settings(planes=1))", "would be exported untrained"),
        ("their_nets:Agent", r"name the one that it holds, as their_nets:Agent\(\).net"),
        ("their_nets:Net(4", "--module takes MODULE:NAME"),
        ("their_nets.py:Net", "--module takes MODULE:NAME"),
    ],
)
def test_a_module_that_cannot_be_made_gets_the_remedy(nets, reference, words):
    with pytest.raises(InputError, match=words):
        make_module(reference, must_be_trained=True)


@pytest.mark.thorough
def test_a_pickled_module_is_named_for_what_it_is(tmp_path):
    torch.save(nn.Linear(9, 9), tmp_path / "whole.pt")
    flags = ["--board-size", 3, "--output", "m.onnx"]
    assert_refused(run("tictactoe-export", "whole.pt", *flags, cwd=tmp_path), "a pickled module")


class Core(nn.Module):
    def __init__(self):
        super().__init__()
        self.trunk = nn.Sequential(nn.Conv2d(2, 3, 3, padding=1), nn.BatchNorm2d(3), nn.Flatten())
        self.policy, self.value = nn.Linear(48, 16), nn.Linear(48, 1)

    def forward(self, planes):
        features = self.trunk(planes)
        return self.policy(features), self.value(features).tanh()


def by(core):
    return lambda game: core(torch.tensor(planes(["own", "other"], game))[None])


class Habit(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.core, self.function = Core(), function

    def forward(self, planes):
        return self.function(self.core, planes)


Outputs = namedtuple("Outputs", "ownership pi v")
HABITS = {
    "a dict": lambda core, x: dict(zip(("policy", "value"), core(x), strict=True), aux=x[:, 0]),
    "a named tuple": lambda core, x: Outputs(x[:, 0], *core(x)),
    "the value first": lambda core, x: core(x)[::-1],
    "channels last": lambda core, x: core(x.permute(0, 3, 1, 2)),
    "masked": lambda core, x: (
        core(x)[0].masked_fill(x.sum(1).flatten(1) > 0, -torch.inf),
        core(x)[1].squeeze(),
    ),
    "one board": lambda core, x: [each[0] for each in core(x.view(1, 2, 4, 4))],
    "a loop": lambda core, x: [
        torch.cat(each) for each in zip(*(core(row[None]) for row in x), strict=True)
    ],
}


@pytest.mark.thorough
@pytest.mark.parametrize("habit", HABITS)
def test_a_modules_habits_need_no_flag(tmp_path, habit):
    module = Habit(HABITS[habit])
    policy = export_module(module, GAME, tmp_path / "m.onnx", planes="own,other")
    assert_same(policy, by(module.core.eval()))


EXAMPLE = torch.zeros(2, 2, 4, 4)
SAVERS = {
    "scripted": lambda core, path: torch.jit.script(core).save(path),
    "traced": lambda core, path: torch.jit.trace(core, EXAMPLE[:1]).save(path),
    "frozen": lambda core, path: torch.jit.freeze(torch.jit.script(core)).save(path),
    "pt2 of one board": lambda core, path: torch.export.save(
        torch.export.export(core, (EXAMPLE[:1],)), path
    ),
    "pt2": lambda core, path: torch.export.save(
        torch.export.export(core, (EXAMPLE,), dynamic_shapes=({0: torch.export.Dim("n")},)), path
    ),
}


@pytest.mark.thorough
@pytest.mark.filterwarnings("ignore:`torch.jit")
@pytest.mark.parametrize("kind", SAVERS)
def test_a_file_with_a_whole_program_needs_no_module(tmp_path, kind, caplog):
    core = Core().eval()
    core.trunk[1].running_mean += 0.3
    SAVERS[kind](core, tmp_path / "net.pt2")
    policy = export_program(tmp_path / "net.pt2", GAME, tmp_path / "m.onnx", planes="own,other")
    assert "Loading one can run any code" in caplog.text
    assert_same(policy, by(core))
    assert policy.batch_choose_move(np.zeros((5, 16), int)).values.shape == (5,)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("layer", "cause"), [(nn.Dropout(0.2), "dropout"), (nn.BatchNorm1d(32), "batch normalisation")]
)
def test_a_module_that_was_traced_while_training_is_refused_for_that(tmp_path, layer, cause):
    network = nn.Sequential(nn.Linear(9, 32), layer, nn.Linear(32, 9))
    torch.jit.trace(network, torch.randn(4, 9), check_trace=False).save(tmp_path / "traced.pt")
    with pytest.raises(ExportError, match=rf"{cause} left .*call \.eval\(\) before you trace"):
        export_program(tmp_path / "traced.pt", GameConfig(3), tmp_path / "m.onnx")

"""`--quantize`. How fast a file is depends on the machine, so most tests take that as given."""

import json

import numpy as np
import pytest
import torch
from torch import nn

from tests.support.commands import assert_refused, run
from tests.support.foreign import games_so_far, legal_scores
from tests.support.models import favourite_cell_model, put
from tictactoe_export import ExportError, export_checkpoint, export_module, export_onnx
from tictactoe_game import GameConfig, Position
from tictactoe_policy import TicTacToePolicy
from tictactoe_runtime import OnnxPolicy

CONFIG, PLANES = GameConfig(6, 4), "own,other,last,first"


class Residual(nn.Module):
    def __init__(self, width=16):
        super().__init__()
        torch.manual_seed(0)
        self.stem, self.inner = (
            nn.Conv2d(4, width, 3, padding=1),
            nn.Conv2d(width, width, 3, padding=1),
        )
        self.norm, self.scores, self.value = (
            nn.BatchNorm2d(width),
            nn.Conv2d(width, 1, 1),
            nn.Linear(width, 1),
        )

    def forward(self, planes):
        trunk = self.stem(planes).relu()
        trunk = (trunk + self.norm(self.inner(trunk))).relu()
        return 20 * self.scores(trunk).flatten(1), self.value(trunk.mean((2, 3))).tanh()


@pytest.fixture
def as_if_faster(monkeypatch):
    monkeypatch.setattr("tictactoe_export._trade_off._Baseline._speed_up", lambda *_: 2.0)


@pytest.fixture(scope="module")
def floats(tmp_path_factory):
    path = tmp_path_factory.mktemp("floats") / "floats.onnx"
    export_module(Residual(), CONFIG, path, planes=PLANES)
    return path


def assert_alike_in_8_bits(path, original):
    assert b"QuantizeLinear" in path.read_bytes()
    small = OnnxPolicy.load(path)
    assert (small.history, small.has_value) == (original.history, original.has_value)
    for position in [game[0] for game in games_so_far(original.config, 2)]:
        theirs = legal_scores(original, position)
        assert legal_scores(small, position) == pytest.approx(
            theirs, abs=0.05 * np.abs(theirs).max() + 0.1
        )


def test_a_served_file_needs_no_other_flag_and_still_takes_its_colour_from_the_call(
    as_if_faster, floats, tmp_path
):
    result = run("tictactoe-export", floats, "--quantize", "--output", tmp_path / "small.onnx")
    assert_alike_in_8_bits(tmp_path / "small.onnx", OnnxPolicy.load(floats))
    measured = json.loads(result.stdout)["quantized"]
    assert 0.8 < measured["agreement"] < 1
    assert f"the same move on {measured['agreement']:.1%} of 2,048 boards" in result.stderr

    small = OnnxPolicy.load(tmp_path / "small.onnx")
    first, second = (Position.from_cells([0] * 36, 4, next_player=side) for side in (1, -1))
    assert small.move_scores(first) != small.move_scores(second)
    again = run(
        "tictactoe-export", tmp_path / "small.onnx", "--quantize", "--output", tmp_path / "m"
    )
    assert_refused(again, "quantized already")


def test_a_module_is_quantized(as_if_faster, floats, tmp_path):
    export_module(Residual(), CONFIG, tmp_path / "small.onnx", planes=PLANES, quantize=True)
    assert_alike_in_8_bits(tmp_path / "small.onnx", OnnxPolicy.load(floats))


@pytest.mark.filterwarnings("ignore")
def test_an_old_onnx_file_with_a_batch_of_one_is_quantized(as_if_faster, floats, tmp_path):
    old, example = tmp_path / "old.onnx", (torch.zeros(1, 4, 6, 6),)
    options = {"opset_version": 11, "keep_initializers_as_inputs": True, "dynamo": False}
    torch.onnx.export(Residual().eval(), example, old, **options)
    export_onnx(old, CONFIG, tmp_path / "small.onnx", planes=PLANES, quantize=True)
    assert_alike_in_8_bits(tmp_path / "small.onnx", OnnxPolicy.load(floats))


def test_a_checkpoints_dense_layers_are_quantized(as_if_faster, tmp_path):
    torch.manual_seed(0)
    TicTacToePolicy(GameConfig(4), 64).save(tmp_path / "dense.pt")
    original = export_checkpoint(tmp_path / "dense.pt", tmp_path / "floats.onnx")
    export_checkpoint(tmp_path / "dense.pt", tmp_path / "small.onnx", quantize=True)
    assert_alike_in_8_bits(tmp_path / "small.onnx", original)


def test_a_model_that_8_bits_would_spoil_is_refused_and_the_old_file_stays(as_if_faster, tmp_path):
    network = Residual()
    with torch.no_grad():  # one huge feature, which nothing reads, leaves the others no levels
        network.stem.bias[0], network.inner.weight[:, 0], network.scores.weight[:, 0] = 1e4, 0, 0
    (output := tmp_path / "small.onnx").write_text("old")
    with pytest.raises(ExportError, match="Nothing was written, as it plays clearly worse"):
        export_module(network, CONFIG, output, planes=PLANES, value_output="none", quantize=True)
    assert output.read_text() == "old"


def test_a_file_that_is_slower_is_refused(floats, tmp_path, monkeypatch):
    monkeypatch.setattr("tictactoe_export._trade_off._Baseline._speed_up", lambda *_: 0.9)
    result = run("tictactoe-export", floats, "--quantize", "--output", tmp_path / "small.onnx")
    assert_refused(result, "0.9 times as fast", "no faster")
    assert not (tmp_path / "small.onnx").exists()


def test_the_speeds_are_measured_and_decide_whether_it_is_written(floats, tmp_path):
    result = run("tictactoe-export", floats, "--quantize", "--output", tmp_path / "small.onnx")
    assert "times as fast alone" in result.stderr
    assert (tmp_path / "small.onnx").exists() == ("no faster" not in result.stderr)


def test_a_model_with_no_hidden_layer_is_refused(tmp_path):
    source = put(tmp_path / "plain.onnx", favourite_cell_model(4))
    result = run("tictactoe-export", source, "--quantize", "--output", tmp_path / "small.onnx")
    assert_refused(result, "no hidden convolution or dense layer")

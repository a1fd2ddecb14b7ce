"""Modules and ONNX files that this project did not write."""

import copy
import json
from random import Random

import numpy as np
import onnx
import pytest
import torch
from onnx import TensorProto, helper, numpy_helper
from torch import nn

from tests.support.cases import random_game
from tests.support.commands import assert_refused, output_of, run
from tictactoe_export import ExportError, _module, export_module, export_onnx
from tictactoe_game import GameConfig, InputError, O, Position
from tictactoe_runtime import OnnxPolicy

pytestmark = pytest.mark.thorough  # each trace takes torch several seconds

GAME = GameConfig(4, 3)
PLANES = ["own", "other", "empty", "signed", "ones", "zeros", "first"]
POSITIONS = random_game(GAME, Random(1))[:-1] + random_game(GAME, Random(2), O)[:-1]


class Small(nn.Module):
    def __init__(self, planes=2):
        super().__init__()
        self.trunk = nn.Sequential(
            nn.Conv2d(planes, 4, 3, padding=1), nn.BatchNorm2d(4), nn.Dropout()
        )
        self.policy, self.value = nn.Conv2d(4, 1, 1), nn.Linear(64, 1)

    def forward(self, planes):
        features = self.trunk(planes).relu()
        return self.policy(features), self.value(features.view(len(planes), -1)).tanh()


class Function(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, boards):
        return self.function(boards)


def planes_by_the_rules(position):
    own = [mark == position.player for mark in position.cells]
    other = [mark == -position.player for mark in position.cells]
    layers = [
        own,
        other,
        [mark == 0 for mark in position.cells],
        np.subtract(own, other, dtype=int),
    ]
    layers += [[1] * 16, [0] * 16, [position.player == position.first_player] * 16]
    return torch.tensor(np.array(layers, np.float32)).view(1, 7, 4, 4)


def test_a_module_in_training_is_exported_as_it_evaluates_and_left_as_it_was(tmp_path):
    torch.manual_seed(0)
    module = Small(planes=7)
    module(torch.randn(8, 7, 4, 4))  # moves the running statistics
    module.policy.eval()
    weights, modes = copy.deepcopy(module.state_dict()), [m.training for m in module.modules()]
    export_module(module, GAME, tmp_path / "mine.onnx", planes=PLANES)
    assert [part.training for part in module.modules()] == modes
    assert all(torch.equal(weights[key], value) for key, value in module.state_dict().items())
    assert [path.name for path in tmp_path.iterdir()] == ["mine.onnx"]
    assert b".py" not in (tmp_path / "mine.onnx").read_bytes()

    policy = OnnxPolicy.load(tmp_path / "mine.onnx")
    assert (policy.architecture, policy.has_value) == ("Small", True)
    for position in POSITIONS:
        logits, value = module.eval()(planes_by_the_rules(position))
        scores = np.array(policy.move_scores(position))[list(position.legal_moves)]
        assert scores == pytest.approx(
            logits.flatten()[list(position.legal_moves)].tolist(), abs=1e-5
        )
        assert policy.value(position) == pytest.approx(value.item(), abs=1e-5)


@pytest.mark.filterwarnings("ignore:`torch.jit.script_method`")
def test_a_flat_module_needs_no_value_and_may_be_wrapped_or_normalised(tmp_path):
    with pytest.warns(FutureWarning):
        linear = nn.utils.weight_norm(nn.Linear(16, 16))
    module = nn.Sequential(linear, nn.Unflatten(1, (4, 4))).double()
    policy = export_module(torch.compile(nn.DataParallel(module)), GAME, tmp_path / "flat.onnx")
    assert policy.move_scores([0] * 16) == pytest.approx(linear.bias.tolist(), abs=1e-6)
    assert (policy.has_value, linear.bias.dtype) == (False, torch.float64)
    with pytest.raises(InputError, match="has no value"):
        policy.value([0] * 16)


@pytest.mark.parametrize(
    ("function", "words"),
    [
        (
            lambda x: x.flatten(1)[:, :9],
            r"outputs are 0 \[batch, 9\], and none has a score for each cell",
        ),
        (lambda x: (x, 0 * x[:, :2]), "value is 2 numbers.*--value-order win,loss"),
        (lambda x: x.tolist(), "returns a list with no tensor in it"),
        (nn.Conv2d(2, 1, 1), r"fails on an input of shape \[batch, 16\].*name the planes"),
        (lambda x: x if x.sum() > 0 else -x, "depend on its input's values.*torch.where"),
        (lambda x: torch.special.bessel_j0(x), r"operator \S*bessel_j0 cannot be exported"),
        (lambda x: (x, x.abs().sum(dim=1)), "from -1 to 1; .*--value-range.*end it with tanh"),
        (lambda x: x / 0, "not a finite number"),
    ],
    ids=lambda value: value[:24] if isinstance(value, str) else "",
)
def test_a_module_that_does_not_fit_gets_one_sentence(tmp_path, capfd, function, words):
    with pytest.raises(ExportError, match=words) as raised:
        export_module(Function(function), GAME, tmp_path / "mine.onnx")
    assert "\n" not in str(raised.value)
    assert (list(tmp_path.iterdir()), *capfd.readouterr()) == ([], "", "")


def test_a_value_that_changed_in_conversion_writes_nothing(tmp_path, monkeypatch):
    def drifted(module, *arguments, trace=_module.trace):
        other = copy.deepcopy(module)
        other.module.value.bias.data += 0.01
        return trace(other, *arguments)

    monkeypatch.setattr(_module, "trace", drifted)
    with pytest.raises(ExportError, match="values differ"):
        export_module(Small(), GAME, tmp_path / "mine.onnx", planes=["own", "other"])
    assert list(tmp_path.iterdir()) == []


def test_the_command_exports_a_module_from_the_working_folder(tmp_path):
    (tmp_path / "my_nets.py").write_text("import torch\ndef flat(): return torch.nn.Linear(9, 9)\n")
    torch.save({"weight": torch.zeros(9, 9), "bias": torch.eye(9)[7]}, tmp_path / "w.pt")
    flags = ["--module", "my_nets:flat", "--weights", "w.pt", "--board-size", 3]
    summary = json.loads(output_of("tictactoe-export", *flags, "--output", "m.onnx", cwd=tmp_path))
    assert (summary["name"], summary["parameter_count"], summary["has_value"]) == ("m", 90, False)
    assert OnnxPolicy.load(tmp_path / "m.onnx").choose_move([0] * 9) == 7


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("theirs.onnx", "needs --board-size"),
        ("theirs.onnx --module a:b --board-size 3", "only one"),
        ("theirs.onnx --board-size 3 --planes own,mine", "not 'mine'"),
        ("--module nowhere:Net --board-size 3", "No module named 'nowhere'"),
    ],
)
def test_the_command_names_a_wrong_flag(tmp_path, flags, words):
    (tmp_path / "theirs.onnx").write_bytes(b"")
    assert_refused(
        run("tictactoe-export", *flags.split(), "--output", "m.onnx", cwd=tmp_path), words
    )


def foreign(path, *, planes=2, opset=13, operator="Tanh", domain="", **saving):
    """Each cell's logit is its number, plus 100 for each own mark. The value comes first."""
    weights = np.zeros((16 * planes, 16), np.float32)
    weights[:16] = 100
    constants = {"weights": weights, "board": np.arange(16, dtype=np.float32)}
    constants["pool"] = np.repeat(np.float32([[0.25], [-0.125]]), 8 * planes, axis=0)
    graph = helper.make_graph(
        [
            helper.make_node("Flatten", ["x"], ["flat"]),
            helper.make_node("Gemm", ["flat", "weights", "board"], ["pi"]),
            helper.make_node("MatMul", ["flat", "pool"], ["scores"]),
            helper.make_node(operator, ["scores"], ["v"], domain=domain),
        ],
        "theirs",
        [helper.make_tensor_value_info("x", TensorProto.FLOAT, ["n", planes, 4, 4])],
        [
            helper.make_tensor_value_info(n, TensorProto.FLOAT, ["n", w])
            for n, w in (("v", 1), ("pi", 16))
        ],
        [numpy_helper.from_array(value, name) for name, value in constants.items()],
    )
    opsets = [helper.make_opsetid("", opset), *([helper.make_opsetid(domain, 1)] if domain else [])]
    onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=8), path, **saving)
    return path


def test_a_foreign_file_is_adopted_with_its_side_file_whatever_its_names_and_order(tmp_path):
    source = foreign(
        tmp_path / "theirs.onnx", save_as_external_data=True, location="w", size_threshold=0
    )
    with pytest.raises(InputError, match="would overwrite the weights"):
        export_onnx(source, GAME, tmp_path / "w", planes=["own", "other"])
    flags = ["--board-size", 4, "--win-length", 3, "--planes", "own,other"]
    output_of("tictactoe-export", source, *flags, "--output", tmp_path / "ours.onnx")
    (tmp_path / "w").unlink()
    policy = OnnxPolicy.load(tmp_path / "ours.onnx")
    position = Position.empty(GAME).play(0).play(1)
    assert policy.move_scores(position)[2:] == list(range(102, 116))
    assert policy.value(position) == pytest.approx(np.tanh(0.25 - 0.125))
    with pytest.raises(ExportError, match="keeps its weights in w, which cannot be read"):
        export_onnx(source, GAME, tmp_path / "again.onnx", planes=["own", "other"])


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"planes": 4}, r"takes \[batch, 4, 4, 4\], but .* make \[batch, 2, 4, 4\]"),
        (
            {"opset": 99},
            r"uses opset 99, and this onnxruntime stops at \d+; export it with an older",
        ),
        ({"operator": "Mystery", "domain": "theirs"}, "cannot run its operator theirs:Mystery"),
        ({"operator": "Exp"}, "from -1 to 1; .*--value-range.*end it with tanh"),
    ],
    ids=str,
)
def test_a_foreign_file_that_does_not_fit_gets_one_sentence(tmp_path, options, words):
    source = foreign(tmp_path / "theirs.onnx", **options)
    with pytest.raises(ExportError, match=words):
        export_onnx(source, GAME, tmp_path / "ours.onnx", planes=["own", "other"])
    assert list(tmp_path.iterdir()) == [source]

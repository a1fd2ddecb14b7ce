"""Probabilities, values from 0 to 1 and untrained classes: none is served as what it is not."""

import json
from random import Random

import numpy as np
import onnx
import pytest
import torch
from onnx import numpy_helper
from scipy.special import expit as sigmoid
from scipy.special import softmax
from torch import nn

from tests.support.cases import SAMPLES, random_game
from tests.support.commands import assert_refused, output_of, run
from tictactoe_export import ExportError, export_module, export_onnx
from tictactoe_export._construction import make_module
from tictactoe_game import GameConfig, InputError
from tictactoe_runtime import OnnxPolicy, bundled_models

GAME = GameConfig(3)
POSITIONS = random_game(GAME, Random(1))[:-1]
VIEWS = np.array([position.movers_view for position in POSITIONS], np.float32)
WEIGHTS = np.random.default_rng(0).normal(size=(9, 10)).astype(np.float32)
LOGITS, RAW_VALUES = VIEWS @ WEIGHTS[:, :9], VIEWS @ WEIGHTS[:, 9]
BIAS = np.linspace(0.1, 0.9, 9)
CONSTANTS = {"bias": BIAS, "zero": 0, "tiny": 0.01, "half": 0.5, "one": 1, "two": 2, "hundred": 100}


def graph(tmp_path, body, outputs="float[n,9] p", board="float"):
    """A foreign file, in which `l` holds logits and `r` a raw value."""
    model = onnx.parser.parse_model(
        f"""<ir_version: 8, opset_import: ["" : 12]> theirs ({board}[n,9] b) => ({outputs}) {{
        x = Cast<to=1>(b)  l = MatMul(x, w)  r = MatMul(x, u)  {body} }}"""
    )
    for name, value in (CONSTANTS | {"w": WEIGHTS[:, :9], "u": WEIGHTS[:, 9:]}).items():
        model.graph.initializer.append(numpy_helper.from_array(np.array(value, np.float32), name))
    onnx.save(model, tmp_path / "theirs.onnx")
    return tmp_path / "theirs.onnx"


def adopt(tmp_path, body, **options):
    outputs = "float[n,9] p" + ", float[n,1] v" * ("v =" in body)
    return export_onnx(graph(tmp_path, body, outputs), GAME, tmp_path / "ours.onnx", **options)


def over_empty_cells(weights):
    shares = np.where(VIEWS == 0, weights, 0)
    return pytest.approx(shares / shares.sum(axis=1, keepdims=True), abs=1e-4)


def served_probabilities(policy):
    scores = np.array([policy.move_scores(position) for position in POSITIONS])
    return softmax(scores, axis=1)


@pytest.mark.parametrize(
    ("body", "weights"),
    [
        ("p = Softmax(l)", np.exp(LOGITS)),
        ("p = LogSoftmax(l)", np.exp(LOGITS)),
        ("a = LogSoftmax(l)  p = Exp(a)", np.exp(LOGITS)),
        ("a = Exp(l)  s = ReduceSum<axes=[1]>(a)  p = Div(a, s)", np.exp(LOGITS)),
        ("a = Softmax(l)  t = Abs(x)  e = Sub(one, t)  p = Mul(a, e)", np.exp(LOGITS)),
        ("a = Mul(l, hundred)  t = Abs(x)  h = Mul(hundred, hundred)  m = Mul(t, h)  "
         "c = Sub(a, m)  p = Softmax(c)", np.exp(100 * LOGITS.astype(float) / 2) ** 2),
        ("p = Sigmoid(l)", sigmoid(LOGITS)),
    ],
    ids=["softmax", "log", "exp of log", "by hand", "masked", "underflowing", "sigmoid"],
)  # fmt: skip
def test_the_served_distribution_is_the_networks_own(tmp_path, body, weights):
    assert served_probabilities(adopt(tmp_path, body)) == over_empty_cells(weights)


@pytest.mark.parametrize(
    ("body", "logits"),
    [
        ("p = Add(l, hundred)", LOGITS + 100),
        ("p = Relu(l)", LOGITS.clip(0)),
        ("p = Softplus(l)", np.log1p(np.exp(LOGITS))),
        ("a = Mul(l, tiny)  p = Add(a, half)", LOGITS / 100 + 0.5),
        ("a = Mul(x, tiny)  p = Add(a, bias)", VIEWS / 100 + BIAS),
        ("p = Mul(l, zero)", 0 * LOGITS),
        ("a = Softmax(l)  p = MatMul(a, w)", softmax(LOGITS, axis=1) @ WEIGHTS[:, :9]),
    ],
    ids=["shifted", "relu", "softplus", "from 0 to 1", "a small bias", "zeros", "attention"],
)  # fmt: skip
def test_logits_that_look_like_probabilities_stay_as_they_are(tmp_path, body, logits):
    assert adopt(tmp_path, body).predict(VIEWS)[0] == pytest.approx(logits, abs=1e-4)


@pytest.mark.parametrize(
    "body",
    [
        "a = Softmax(l)  p = Mul(a, hundred)",
        "a = Exp(l)  s = ReduceSum<axes=[1]>(a)  t = Add(s, one)  p = Div(a, t)",
    ],
    ids=["percent", "less a pass"],
)
def test_scores_that_may_be_either_need_a_flag(tmp_path, body):
    with pytest.raises(ExportError, match="--scores logits or --scores probabilities"):
        adopt(tmp_path, body)
    assert not (tmp_path / "ours.onnx").exists()
    policy = adopt(tmp_path, body, scores="probabilities")
    assert served_probabilities(policy) == over_empty_cells(np.exp(LOGITS))
    assert adopt(tmp_path, body, scores="logits").predict(VIEWS)[0].min() > 0


@pytest.mark.parametrize(
    ("body", "values"),
    [
        ("v = Sigmoid(r)", 2 * sigmoid(RAW_VALUES) - 1),
        ("a = Mul(r, tiny)  v = Sigmoid(a)", 2 * sigmoid(RAW_VALUES / 100) - 1),
        ("a = Tanh(r)  c = Add(a, one)  v = Div(c, two)", np.tanh(RAW_VALUES)),
        ("v = Clip(r, zero, one)", 2 * RAW_VALUES.clip(0, 1) - 1),
        ("a = Sigmoid(r)  c = Mul(a, two)  v = Sub(c, one)", 2 * sigmoid(RAW_VALUES) - 1),
        ("v = Tanh(r)", np.tanh(RAW_VALUES)),
        ("a = Mul(r, tiny)  c = Add(a, half)  v = Tanh(c)", np.tanh(RAW_VALUES / 100 + 0.5)),
        ("a = Mul(r, zero)  v = Tanh(a)", 0 * RAW_VALUES),
        ("a = Sub(r, one)  c = Relu(a)  v = Tanh(c)", np.tanh((RAW_VALUES - 1).clip(0))),
        ("v = Mul(r, tiny)", RAW_VALUES / 100),
    ],
    ids=["sigmoid", "timid sigmoid", "squeezed tanh", "clipped", "stretched sigmoid", "tanh",
         "positive tanh", "zero", "mostly draws", "linear"],
)  # fmt: skip
def test_the_served_value_runs_from_a_loss_at_minus_one(tmp_path, body, values):
    policy = adopt(tmp_path, f"p = Identity(l)  {body}")
    assert [policy.value(position) for position in POSITIONS] == pytest.approx(values, abs=1e-5)


@pytest.mark.parametrize(
    ("body", "values"),
    [
        ("a = Mul(r, tiny)  v = Add(a, half)", RAW_VALUES / 100 + 0.5),
        ("a = Softplus(r)  v = Tanh(a)", np.tanh(np.log1p(np.exp(RAW_VALUES)))),
    ],
    ids=["linear", "a tanh that learnt 0 to 1"],
)
def test_a_value_that_may_be_either_needs_a_flag(tmp_path, body, values):
    body = f"p = Identity(l)  {body}"
    with pytest.raises(ExportError, match="--value-range 0,1 or --value-range -1,1"):
        adopt(tmp_path, body)
    for ends, expected in (((0, 1), 2 * values - 1), ((-1, 1), values)):
        served = adopt(tmp_path, body, value_range=ends).predict(VIEWS)[1]
        assert served == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(
    ("body", "options", "words"),
    [
        ("p = Identity(l)", {"scores": "probabilities"}, "are not probabilities"),
        ("p = Identity(l)", {"scores": "odds"}, "logits or probabilities, not 'odds'"),
        ("p = Identity(l)", {"value_range": (0, 1)}, "has no value"),
        ("p = Identity(l)  v = Tanh(r)", {"value_range": (0, 1)}, "must stay from 0 to 1"),
        ("p = Identity(l)  v = Tanh(r)", {"value_range": (1, 1)}, "which is higher"),
    ],
)
def test_a_flag_that_the_model_belies_is_refused(tmp_path, body, options, words):
    with pytest.raises(InputError, match=words):
        adopt(tmp_path, body, **options)


def test_a_value_among_further_outputs_is_kept_or_asked_for(tmp_path):
    body, output = "scores = Identity(l)  v = Tanh(r)  z = Neg(v)", tmp_path / "ours.onnx"
    source = graph(tmp_path, body, "float[n,9] scores, float[n,9] x, float[n,1] v")
    assert export_onnx(source, GAME, output).has_value
    source = graph(tmp_path, body, "float[n,9] scores, float[n,1] z, float[n,1] r")
    with pytest.raises(ExportError, match="z and r could each be the value"):
        export_onnx(source, GAME, output)


def test_an_input_that_cannot_hold_the_others_marks_is_refused(tmp_path):
    with pytest.raises(ExportError, match="uint8, which cannot hold the -1"):
        export_onnx(graph(tmp_path, "p = Identity(l)", board="uint8"), GAME, tmp_path / "o.onnx")


def test_a_file_that_is_exported_again_keeps_its_game_and_its_pattern_network(tmp_path):
    source, output = SAMPLES / "model-with-patterns.onnx", tmp_path / "again.onnx"
    before = OnnxPolicy.load(source)
    after = export_onnx(source, before.config, output)
    assert after.architecture == before.architecture
    assert all((after.patterns[name] == table).all() for name, table in before.patterns.items())
    with pytest.raises(ExportError, match="plays 4x4-k3, not 4x4-k4; give --win-length 3"):
        export_onnx(bundled_models()["4x4-k3"], GameConfig(4), output)


NETS = """
import functools
import torch
from torch import nn

class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.layer = nn.Linear(9, 11, bias=False)

    def forward(self, boards):
        features = self.layer(boards)
        return features[:, :10].softmax(dim=1)[:, :9], features[:, 10].sigmoid()

def trained():
    net = Net()
    net.load_state_dict(torch.load("w.pt"))
    return net

partial_net = functools.partial(Net)
"""


@pytest.fixture
def nets(tmp_path, monkeypatch):
    (tmp_path / "meaning_nets.py").write_text(NETS)
    weights = torch.tensor(np.insert(WEIGHTS, 9, 1, axis=1).T)  # with a logit for passing
    torch.save({"layer.weight": weights}, tmp_path / "w.pt")
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)


def test_only_a_class_with_weights_to_learn_counts_as_untrained(nets):
    for name in ("meaning_nets:Net", "meaning_nets:partial_net"):
        with pytest.raises(InputError, match=r"exported untrained; give --weights.*--untrained"):
            make_module(name, must_be_trained=True)
    for name in ("meaning_nets:trained", "torch.nn:Identity"):
        assert isinstance(make_module(name, must_be_trained=True), nn.Module)


def test_the_command_converts_a_modules_outputs_and_says_so(nets):
    flags = ["--module", "meaning_nets:trained", "--board-size", 3, "--output", "m.onnx"]
    result = run("tictactoe-export", *flags)
    assert json.loads(result.stdout)["has_value"]
    assert "scores are probabilities" in result.stderr
    assert "0 is read as a loss" in result.stderr
    policy = OnnxPolicy.load("m.onnx")
    assert served_probabilities(policy) == over_empty_cells(np.exp(LOGITS))
    assert policy.predict(VIEWS)[1] == pytest.approx(2 * sigmoid(RAW_VALUES) - 1, abs=1e-5)


@pytest.mark.thorough
def test_the_command_exports_an_untrained_class_only_when_told_to(nets, tmp_path):
    command = ["tictactoe-export", "--module", "meaning_nets:Net", "--board-size", 3]
    command += ["--output", "m.onnx"]
    assert_refused(run(*command), "--untrained")
    assert_refused(run(*command, "--untrained", "--weights", "w.pt"), "not both")
    assert not (tmp_path / "m.onnx").exists()
    output_of(*command, "--untrained", "--scores", "logits", "--value-range", "-1,1")
    scores, values = OnnxPolicy.load("m.onnx").predict(VIEWS)
    assert (scores[0], values[0]) == (pytest.approx([0.1] * 9), 0.5)


class Heads(nn.Module):
    def __init__(self, policy, value):
        super().__init__()
        self.weights, self.policy, self.value = nn.Parameter(torch.tensor(WEIGHTS)), policy, value

    def forward(self, boards):
        features = boards @ self.weights
        return self.policy(features[:, :9], boards), self.value(features[:, 9:])


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("policy", "weights", "value", "values"),
    [
        (
            lambda logits, x: logits.masked_fill(x != 0, -torch.inf).softmax(1).view(-1, 3, 3),
            np.exp(LOGITS),
            lambda raw: torch.cat([raw, 0 * raw], dim=1).softmax(1)[:, 0],
            2 * sigmoid(RAW_VALUES) - 1,
        ),
        (
            lambda logits, x: (3 * logits).sigmoid() * (x == 0),
            sigmoid(3 * LOGITS),
            lambda raw: raw.clamp(0, 1),
            2 * RAW_VALUES.clip(0, 1) - 1,
        ),
        (
            lambda logits, _: logits.abs(),
            np.exp(np.abs(LOGITS)),
            lambda raw: (raw / 100 + 0.3).tanh(),
            np.tanh(RAW_VALUES / 100 + 0.3),
        ),
    ],
    ids=["softmaxes", "sigmoid and clamp", "merely positive"],
)
def test_a_module_is_read_as_a_file_is(tmp_path, policy, weights, value, values):
    exported = export_module(Heads(policy, value), GAME, tmp_path / "m.onnx")
    assert served_probabilities(exported) == over_empty_cells(weights)
    assert exported.predict(VIEWS)[1] == pytest.approx(values, abs=1e-5)

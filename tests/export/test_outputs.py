"""Finding the scores and the value among a model's outputs."""

import logging

import numpy as np
import pytest
from scipy.special import softmax

from tests.support.foreign import games_so_far, legal_scores, onnx_file
from tictactoe_export import ExportError, export_onnx
from tictactoe_game import GameConfig

GAME = GameConfig(3)
POSITIONS = [game[0] for game in games_so_far(GAME)]
VIEWS = np.array([position.movers_view for position in POSITIONS], np.float32)
WEIGHTS = np.random.default_rng(0).normal(size=(9, 14))
LOGITS, RAW_VALUES, RESULTS = (
    VIEWS @ WEIGHTS[:, :10],
    VIEWS @ WEIGHTS[:, 10],
    VIEWS @ WEIGHTS[:, 11:],
)


@pytest.fixture
def adopt(tmp_path, caplog):
    """`l` holds logits, `m` those and one more, `r` a raw value and `t` three numbers."""
    caplog.set_level(logging.INFO, "tictactoe_export")
    parts = dict(zip(("a", "c", "d"), np.hsplit(WEIGHTS, [10, 11]), strict=True))
    lines = np.array([np.isin(range(9), line) for line in GAME.lines], float).T

    def export(outputs, body, **habits):
        source = onnx_file(
            tmp_path / "theirs.onnx",
            "float[n,9] x",
            ", ".join(f"float[n,{width}] {name}" for name, width in outputs.items()),
            f"l = MatMul(x, b) m = MatMul(x, a) r = MatMul(x, c) t = MatMul(x, d) {body}",
            **parts,
            b=WEIGHTS[:, :9],
            never=-np.inf,
            remote=-1e9,
            lines=lines,
            one=1.0,
            own_pairs=np.tile([0, 0, 9.0], (8, 1)),
            other_pairs=np.tile([3.0, 0, 0], (8, 1)),
        )
        return export_onnx(source, GAME, tmp_path / "ours.onnx", **habits)

    return export


def assert_logits(policy, logits):
    for position, row in zip(POSITIONS, logits, strict=True):
        expected = softmax(row[list(position.legal_moves)])
        assert softmax(legal_scores(policy, position)) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("ending", ["Identity", "Softmax", "LogSoftmax"])
def test_a_score_for_passing_is_left_out(adopt, caplog, ending):
    assert_logits(adopt({"p": 10}, f"p = {ending}(m)"), LOGITS[:, :9])
    assert "The last score is taken to be for passing" in caplog.text
    assert_logits(adopt({"p": 10}, f"p = {ending}(m)", pass_logit="first"), LOGITS[:, 1:])


@pytest.mark.parametrize("mask", ["never", "remote"])
@pytest.mark.parametrize("ending", ["Identity", "LogSoftmax"])
def test_a_model_may_mask_the_taken_cells_itself(adopt, mask, ending):
    body = f"taken = Cast<to=9>(x)  masked = Where(taken, {mask}, l)  p = {ending}(masked)"
    assert_logits(adopt({"p": 9}, body), LOGITS[:, :9])


def test_further_heads_are_told_apart_by_shape_and_then_by_name(adopt, caplog):
    outputs = {"margin": 1, "value_head": 1, "ownership": 9, "policy_logits": 9}
    body = "margin = Neg(r) value_head = Tanh(r) ownership = Neg(l) policy_logits = Identity(l)"
    policy = adopt(outputs, body)
    assert_logits(policy, LOGITS[:, :9])
    assert policy.predict(VIEWS)[1] == pytest.approx(np.tanh(RAW_VALUES), abs=1e-5)
    assert "policy_logits is taken as the scores, and output value_head as the" in caplog.text
    assert "left out: margin, ownership." in caplog.text


def test_heads_that_cannot_be_told_apart_need_a_flag(adopt):
    outputs, body = {"e": 9, "f": 9, "g": 1, "h": 1}, "e = Neg(l) f = Abs(l) g = Tanh(r) h = Neg(g)"
    with pytest.raises(ExportError, match=r"e and f could each be the scores.*--scores-output"):
        adopt(outputs, body)
    with pytest.raises(ExportError, match=r"g and h could each be the value.*--value-output"):
        adopt(outputs, body, scores_output="e")
    with pytest.raises(
        ExportError, match=r"'g' cannot be the scores; the outputs are e \[batch, 9"
    ):
        adopt(outputs, body, scores_output="g")
    policy = adopt(outputs, body, scores_output=0, value_output="h")
    assert_logits(policy, -LOGITS[:, :9])
    assert policy.predict(VIEWS)[1] == pytest.approx(-np.tanh(RAW_VALUES), abs=1e-5)
    assert not adopt(outputs, body, scores_output=0, value_output="none").has_value


@pytest.mark.parametrize("ending", ["Identity", "Softmax", "LogSoftmax"])
def test_the_chances_of_the_results_become_one_value(adopt, ending):
    first, _, last = softmax(RESULTS, axis=1).T
    named = adopt({"p": 9, "wdl": 3}, f"p = Identity(l)  wdl = {ending}(t)")
    assert named.predict(VIEWS)[1] == pytest.approx(first - last, abs=1e-5)
    told = adopt({"p": 9, "v": 3}, f"p = Identity(l)  v = {ending}(t)", value_order="loss,draw,win")
    assert told.predict(VIEWS)[1] == pytest.approx(last - first, abs=1e-5)


@pytest.mark.parametrize("name", ["v", "wdl"])
def test_the_order_of_the_results_is_told_from_won_and_lost_positions(adopt, caplog, name):
    body = f"""p = Identity(l)  sums = MatMul(x, lines)  minus = Neg(sums)
        e = Sub(sums, one)  f = Relu(e)  g = MatMul(f, own_pairs)
        h = Sub(minus, one)  i = Relu(h)  j = MatMul(i, other_pairs)  {name} = Add(g, j)"""
    policy = adopt({"p": 9, name: 3}, body)
    assert "read as loss,draw,win" in caplog.text
    assert policy.value([1, 1, 0, -1, 0, 0, 0, 0, -1]) > 0.9


def test_results_in_no_plain_order_need_a_flag(adopt):
    with pytest.raises(ExportError, match="--value-order win,draw,loss"):
        adopt({"p": 9, "v": 3}, "p = Identity(l)  e = Sub(t, t)  v = Add(e, one)")

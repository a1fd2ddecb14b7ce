"""Files that a release wrote give what that release read from them."""

import pytest

from tests.support.cases import SAMPLES
from tictactoe_runtime import OnnxPolicy
from tictactoe_runtime.rays import PAIRS


@pytest.mark.parametrize(
    ("file", "game", "move", "score", "value"),
    [
        ("model-with-value.onnx", "4x4-k4", 4, 0.02871, 0.00142),
        ("model-with-patterns.onnx", "15x15-k5", 129, -89.93043, -0.17739),
        ("model-2.onnx", "9x9-k5-exact", 30, 0.26822, 0.05068),
    ],
)
def test_a_stored_model_gives_its_scores_and_its_value(file, game, move, score, value):
    policy = OnnxPolicy.load(SAMPLES / file)
    board, middle = [0] * policy.config.cell_count, policy.config.cell_count // 2
    board[middle - 2 : middle + 2] = 1, 0, 1, -1
    assert (policy.config.name, policy.choose_move(board)) == (game, move)
    assert policy.move_scores(board)[move] == pytest.approx(score, rel=1e-3)
    assert policy.value(board) == pytest.approx(value, abs=1e-4)


def test_a_stored_pattern_network_is_read_whole():
    patterns = OnnxPolicy.load(SAMPLES / "model-with-patterns.onnx").patterns
    counts = [1 + (one != other) for one, other in PAIRS]  # in a symmetric square
    assert (counts @ patterns["table"].reshape(2, -1, 32)).sum(axis=1).tolist() == [
        655_815,
        -552_605,
    ]
    layers = {name: part for name, part in patterns.items() if part.dtype.kind == "f"}
    assert {
        name: (part.shape, round(1024 * part.sum(dtype=float))) for name, part in layers.items()
    } == {
        "hidden": ((32, 32), -17_034),
        "hidden_bias": ((32,), -121),
        "policy": ((32, 32), -4_970),
        "policy_bias": ((32,), -1_997),
        "value": ((32,), -531),
    }


def test_a_stored_model_with_a_history_scores_the_last_move_and_the_marks_before_it():
    policy = OnnxPolicy.load(SAMPLES / "model-with-history.onnx")
    scores, _ = policy.predict([[-1, 1, 0, 0, -1, 0, 0, 0, 0]], [[0, 1, 4]])
    assert (policy.history, scores.tolist()) == (1, [[2, 0, 0, 0, 1, 0, 0, 0, 0]])

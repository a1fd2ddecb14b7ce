"""The exported graph feeds a model just what it was trained on."""

import numpy as np
import pytest

from tests.support.foreign import games_so_far, legal_scores, onnx_file, planes
from tictactoe_export import ExportError, export_onnx
from tictactoe_game import GameConfig, InputError, LastMovesNeededError, Position

GAME = GameConfig(4)
GAMES = games_so_far(GAME)


def linear(tmp_path, shape, batch="n"):
    """Each score depends on each number of the input. A fixed batch is written into the graph."""
    weights = np.random.default_rng(0).normal(size=(np.prod(shape), 16))
    source = onnx_file(
        tmp_path / "theirs.onnx",
        f"float[{batch},{','.join(map(str, shape))}] x",
        f"float[{batch},16] p",
        "rows = Reshape(x, flat)  p = MatMul(rows, w)",
        flat=[-1 if batch == "n" else batch, len(weights)],
        w=weights,
    )
    return source, weights


def assert_scores(policy, expected_for):
    for game in GAMES:
        expected = expected_for(game)[list(game[0].legal_moves)]
        assert legal_scores(policy, game[0]) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(
    ("flag", "names", "history"),
    [
        ("black,white,first,second,turn", None, 0),
        ("own,other,last,first", None, 1),
        ("own@1,other@2,empty@3,signed@1,black@2,white@1,last@3", None, 4),
        ("own+other@0..2,first", "own,other,own@1,other@1,own@2,other@2,first", 2),
        ("Own@1..0, other@16", "own@1,own,other@16", 16),
    ],
)
def test_each_plane_holds_what_the_game_held_then(tmp_path, flag, names, history):
    names = (names or flag).split(",")
    source, weights = linear(tmp_path, (len(names), 4, 4))
    policy = export_onnx(source, GAME, tmp_path / "ours.onnx", planes=flag)
    assert policy.history == history
    assert_scores(policy, lambda game: planes(names, game).ravel() @ weights)


@pytest.mark.parametrize(
    ("count", "shape", "habits", "arrange"),
    [
        (3, (4, 4, 3), {}, lambda x: x.transpose(1, 2, 0)),
        (4, (4, 4, 4), {"channels_last": True}, lambda x: x.transpose(1, 2, 0)),
        (3, (48,), {}, lambda x: x),
        (1, (4, 4), {}, lambda x: x),
        (3, (3, 4, 4), {"bottom_up": "input"}, lambda x: x[:, ::-1]),
        (3, (4, 4, 3), {"bottom_up": "input"}, lambda x: x[:, ::-1].transpose(1, 2, 0)),
    ],
    ids=["plainly last", "told last", "flat", "a grid", "bottom up", "both"],
)
def test_the_planes_are_laid_out_as_the_model_takes_them(tmp_path, count, shape, habits, arrange):
    names = ["own", "other", "last", "first"][:count]
    source, weights = linear(tmp_path, shape)
    policy = export_onnx(source, GAME, tmp_path / "ours.onnx", planes=names, **habits)
    assert_scores(policy, lambda game: arrange(planes(names, game)).ravel() @ weights)


@pytest.mark.parametrize(("which", "step"), [("scores", 1), ("both", -1)])
def test_scores_may_run_from_the_bottom_up(tmp_path, which, step):
    source, weights = linear(tmp_path, (16,))
    policy = export_onnx(source, GAME, tmp_path / "ours.onnx", bottom_up=which)

    def expected(game):
        scores = planes(["signed"], game)[:, ::step].ravel() @ weights
        return scores.reshape(4, 4)[::-1].ravel()

    assert_scores(policy, expected)


@pytest.mark.parametrize("batch", [1, 3])
def test_a_file_with_a_fixed_batch_serves_any(tmp_path, batch):
    names = ["own", "last"]
    source, weights = linear(tmp_path, (2, 4, 4), batch)
    policy = export_onnx(source, GAME, tmp_path / "ours.onnx", planes=names)
    views = [game[0].movers_view for game in GAMES]
    scores, _ = policy.predict(views, [game[0].last_moves[-1:] or [-1] for game in GAMES])
    expected = [planes(names, game).ravel() @ weights for game in GAMES]
    assert scores == pytest.approx(np.array(expected), abs=1e-4)


def test_an_exported_model_refuses_a_board_without_the_moves_that_it_needs(tmp_path):
    output = tmp_path / "ours.onnx"
    policy = export_onnx(linear(tmp_path, (2, 4, 4))[0], GAME, output, planes="own,own@2")
    position = Position.empty(GAME).play(0).play(1).play(2)
    with pytest.raises(LastMovesNeededError, match="the last 2 moves, and 1 came"):
        policy.choose_move(position.with_last_moves([2]))
    with pytest.raises(ExportError, match="exported already"):
        export_onnx(output, GAME, tmp_path / "again.onnx")


@pytest.mark.parametrize(
    ("flag", "words"),
    [
        ("own@17", "needs the last 17 moves, and a position carries up to 16"),
        ("last@16", "needs the last 17 moves"),
        ("first@1", "has no earlier ones"),
        ("own@-1", "not 'own@-1'"),
        ("own,other,last", r"takes \[batch, 2, 4, 4\], but .* make \[batch, 3, 4, 4\]"),
    ],
)
def test_planes_that_cannot_be_made_are_named(tmp_path, flag, words):
    with pytest.raises(InputError, match=words):
        export_onnx(linear(tmp_path, (2, 4, 4))[0], GAME, tmp_path / "ours.onnx", planes=flag)

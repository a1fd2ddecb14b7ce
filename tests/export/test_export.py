import shutil
from random import Random

import onnx
import pytest

from tests.support.cases import SAMPLES, random_game
from tests.support.commands import assert_refused, run
from tictactoe_export import ExportError, _convert, export_checkpoint, export_policy
from tictactoe_policy import GameConfig, TicTacToePolicy
from tictactoe_policy.evaluation import evaluate_policy
from tictactoe_policy.training import train_policy
from tictactoe_runtime import OnnxPolicy


@pytest.mark.parametrize(("sample", "architecture"), [(1, "dense"), (2, "lines")])
def test_one_clean_file_plays_as_the_checkpoint_does(tmp_path, sample, architecture):
    checkpoint, output = SAMPLES / f"checkpoint-{sample}.pt", tmp_path / "model.onnx"
    export_checkpoint(checkpoint, output)
    assert list(tmp_path.iterdir()) == [output]
    assert b".py" not in output.read_bytes()
    assert b"site-packages" not in output.read_bytes()

    policy, exported = TicTacToePolicy.load(checkpoint), OnnxPolicy.load(output)
    assert {prop.key: prop.value for prop in onnx.load(output).metadata_props} == {
        "tictactoe.format_version": "1",
        "tictactoe.board_size": str(policy.board_size),
        "tictactoe.win_length": str(policy.win_length),
        "tictactoe.architecture": architecture,
        "tictactoe.parameter_count": str(policy.parameter_count),
    } | ({"tictactoe.has_value": "1"} if architecture == "lines" else {})
    for position in random_game(policy.config, Random(1))[:-1]:
        expected = policy.move_scores(position.cells)
        assert exported.move_scores(position.cells) == pytest.approx(expected, abs=1e-4)
        if architecture == "lines":
            assert exported.value(position) == pytest.approx(policy.value(position), abs=1e-4)


def test_a_conversion_that_is_slightly_off_writes_nothing(tmp_path, monkeypatch):
    drifted = TicTacToePolicy.load(SAMPLES / "checkpoint-1.pt")
    drifted.network.layers[2].bias.data[4] += 0.001
    content = _convert.to_onnx(drifted)
    monkeypatch.setattr(_convert, "to_onnx", lambda _policy: content)
    (tmp_path / "model.onnx").write_bytes(b"earlier")
    with pytest.raises(ExportError, match="scores differ"):
        export_checkpoint(SAMPLES / "checkpoint-1.pt", tmp_path / "model.onnx")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"earlier"]


@pytest.mark.parametrize(
    ("output", "words"),
    [("missing/m.onnx", "does not exist"), ("p.pt", "overwrite the checkpoint"), (".", "a folder")],
)
def test_a_bad_output_is_refused_and_nothing_is_lost(tmp_path, output, words):
    shutil.copy(SAMPLES / "checkpoint-1.pt", tmp_path / "p.pt")
    assert_refused(run("tictactoe-export", "p.pt", "--output", output, cwd=tmp_path), words)
    assert (tmp_path / "p.pt").read_bytes() == (SAMPLES / "checkpoint-1.pt").read_bytes()


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("config", "architecture"), [(GameConfig(15, 5), "dense"), (GameConfig(10, 10), "lines")]
)
def test_a_large_game_trains_exports_and_evaluates(tmp_path, config, architecture):
    options = {"samples": 128, "epochs": 1, "search_depth": 1, "architecture": architecture}
    policy = train_policy(config, 8, **options).policy
    exported = export_policy(policy, tmp_path / "large.onnx")
    reports = [evaluate_policy(each, 50, 1, games=0) for each in (policy, exported)]
    assert reports[0].immediate_win_accuracy == reports[1].immediate_win_accuracy
    assert exported.config == config

import json
from pathlib import Path

import pytest
import torch

from tests.support.cases import SAMPLES
from tictactoe_game import InputError
from tictactoe_policy import TicTacToePolicy
from tictactoe_runtime import OnnxPolicy

RECORDED = json.loads((SAMPLES / "scores.json").read_text())


@pytest.mark.parametrize("name", RECORDED)
def test_a_sample_of_each_format_gives_the_scores_it_gave_when_written(name):
    policy = (OnnxPolicy if name.endswith(".onnx") else TicTacToePolicy).load(SAMPLES / name)
    assert policy.move_scores([0] * policy.board_size**2) == pytest.approx(RECORDED[name], abs=1e-4)


def changed(tmp_path, **changes):
    content = torch.load(SAMPLES / "checkpoint-1.pt", weights_only=True) | changes
    torch.save({k: v for k, v in content.items() if v is not None}, tmp_path / "changed.pt")
    return tmp_path / "changed.pt"


def test_format_version_may_be_missing(tmp_path):
    assert TicTacToePolicy.load(changed(tmp_path, format_version=None)).board_size == 3


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"format_version": 4}, "reads 1 to 3"),
        ({"format_version": 2, "architecture": "other"}, "architecture"),
        ({"board_size": 4}, "do not fit"),
        ({"hidden_size": 10**12}, "hidden_size"),
        ({"state_dict": None}, "state_dict"),
        ({"state_dict": {1: 2}}, "do not fit"),
        ({"patterns": torch.zeros(63_648)}, "patterns are not integers"),
        ({"patterns": torch.zeros(5, dtype=torch.int16)}, "patterns are not a row"),
    ],
)
def test_a_foreign_checkpoint_is_refused(tmp_path, changes, words):
    with pytest.raises(InputError, match=words):
        TicTacToePolicy.load(changed(tmp_path, **changes))


@pytest.mark.parametrize("length", [0, 10, 1000])
def test_a_truncated_checkpoint_is_refused(tmp_path, length):
    (tmp_path / "cut.pt").write_bytes((SAMPLES / "checkpoint-1.pt").read_bytes()[:length])
    with pytest.raises(InputError, match="cut short"):
        TicTacToePolicy.load(tmp_path / "cut.pt")


def test_no_code_runs_from_a_checkpoint(tmp_path):
    class TouchesAFile:
        def __reduce__(self):
            return Path.touch, (tmp_path / "ran",)

    with pytest.raises(InputError):
        TicTacToePolicy.load(changed(tmp_path, extra=TouchesAFile()))
    assert not (tmp_path / "ran").exists()

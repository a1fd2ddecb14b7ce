import json
from pathlib import Path

import pytest
import torch

from tests.support.cases import SAMPLES
from tests.support.engines import after
from tictactoe_export._convert import to_onnx
from tictactoe_game import GameConfig, InputError
from tictactoe_policy import TicTacToePolicy
from tictactoe_runtime import OnnxPolicy

RECORDED = json.loads((SAMPLES / "scores.json").read_text())


@pytest.mark.parametrize("name", RECORDED)
def test_a_sample_of_each_format_gives_the_scores_it_gave_when_written(name):
    policy = (OnnxPolicy if name.endswith(".onnx") else TicTacToePolicy).load(SAMPLES / name)
    assert policy.move_scores([0] * policy.board_size**2) == pytest.approx(RECORDED[name], abs=1e-4)


@pytest.mark.parametrize("size", [5, 9])
def test_a_new_line_network_puts_threats_first_and_a_stored_one_scores_as_it_did(size, tmp_path):
    stored = TicTacToePolicy.load(SAMPLES / "checkpoint-2.pt")
    assert not stored.on_board(size).network.puts_threats_first
    config = GameConfig(size, 4)
    TicTacToePolicy(config, architecture="lines").save(tmp_path / "new.pt")
    policy = TicTacToePolicy.load(tmp_path / "new.pt")
    block = after("a1 a3 b1 c4 c1", config)
    win = after("a1 a3 b1 b3 e5 c3 c1", config)
    for each in (policy, OnnxPolicy(to_onnx(policy), "new")):
        assert [config.square_name(each.choose_move(p)) for p in (block, win)] == ["d1", "d3"]


def changed(tmp_path, **changes):
    content = torch.load(SAMPLES / "checkpoint-1.pt", weights_only=True) | changes
    torch.save({k: v for k, v in content.items() if v is not None}, tmp_path / "changed.pt")
    return tmp_path / "changed.pt"


def test_format_version_may_be_missing(tmp_path):
    assert TicTacToePolicy.load(changed(tmp_path, format_version=None)).board_size == 3


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"format_version": 5}, "reads 1 to 4"),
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

"""What the exporter tells of a model: its wins and blocks, and `--describe`."""

import json
import logging
import re

import numpy as np
import pytest

from tests.support.cases import SAMPLES
from tests.support.commands import output_of, run
from tests.support.foreign import onnx_file
from tictactoe_export import ExportError, export_onnx
from tictactoe_export._describe import describe
from tictactoe_game import GameConfig, Rule
from tictactoe_runtime import OnnxPolicy

GAME = GameConfig(5, 4)


def tactician(path, config=GAME, batch="n", sense=1.0):
    """It takes the planes own,other, and prefers a win to a block, and that to anything else."""
    cells, side = config.cell_count, config.board_size
    lines = np.array([np.isin(range(cells), line) for line in config.lines], float).T
    return onnx_file(
        path,
        f"float[{batch},2,{side},{side}] planes",
        f"float[{batch},{cells}] pi",
        """x = Flatten(planes)  sums = MatMul(x, leads)  over = Sub(sums, short)
        open = Relu(over)  pi = MatMul(open, worth)""",
        leads=np.block([[lines, -lines], [-lines, lines]]),
        short=config.win_length - 2.0,
        worth=sense * np.vstack([100 * lines.T, lines.T]),
    )


@pytest.fixture
def report(tmp_path, caplog):
    caplog.set_level(logging.INFO, "tictactoe_export")

    def export(sense=1.0, **habits):
        export_onnx(
            tactician(tmp_path / "a.onnx", sense=sense), GAME, tmp_path / "b.onnx", **habits
        )
        return caplog.text

    return export


def test_a_model_that_is_fed_rightly_finds_every_win_and_block(report):
    said = report(planes="own,other")
    assert re.search(r"finds (\d{3}) of \1 wins in one, and (\d{3}) of \2 forced blocks", said)
    assert "Warning" not in said


@pytest.mark.parametrize(
    ("habits", "advice"),
    [
        ({"planes": "other,own"}, "better with the sides' planes swapped, as --planes own,other"),
        ({"planes": "own,other", "bottom_up": "input"}, "better with no --bottom-up:"),
        ({"planes": "own,other", "bottom_up": "scores"}, "better with --bottom-up both"),
        ({"planes": "own,other", "sense": 0.0}, "about as often as random moves"),
    ],
)
def test_a_model_that_is_fed_wrongly_gets_a_warning_with_the_remedy(report, habits, advice):
    assert advice in report(**habits)


def test_the_command_exports_for_a_rule(tmp_path):
    source, output = tactician(tmp_path / "a.onnx", GameConfig(7, 5)), tmp_path / "b.onnx"
    flags = ["--board-size", 7, "--rule", "renju", "--planes", "own,other", "--output", output]
    result = run("tictactoe-export", source, *flags)
    assert json.loads(result.stdout)["rule"] == "renju", result.stderr
    assert "wins in one" in result.stderr
    assert OnnxPolicy.load(output).config == GameConfig(7, 5, Rule.RENJU)
    with pytest.raises(ExportError, match="give --win-length 5 --rule renju"):
        export_onnx(output, GameConfig(7, 5), tmp_path / "c.onnx")


def test_a_description_lists_all_that_keeps_a_file_from_being_served(tmp_path):
    said = output_of("tictactoe-export", tactician(tmp_path / "a.onnx", batch=1), "--describe")
    for words in [
        "planes: float32 [1, 2, 5, 5]",
        "pi: float32 [1, 25]",
        "It cannot be served as it is",
        "does not name its game",
        "fixed at 1",
        "no output scores",
        "--board-size 5 --win-length K --planes <its 2 planes>",
    ]:
        assert words in said


def test_a_description_says_that_a_model_file_can_be_served():
    said = describe(SAMPLES / "model-1.onnx")
    assert "tictactoe.format_version = 1" in said
    assert "It can be served:\n  it plays" in said

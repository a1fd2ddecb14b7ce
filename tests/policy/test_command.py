import csv
import json
import sys
from statistics import mean

import pytest

from tests.support.cases import every_position
from tests.support.commands import assert_refused, output_of, run
from tests.support.models import favourite_cell_model
from tictactoe_policy import GameConfig, TicTacToePolicy
from tictactoe_policy.evaluation import evaluate_policy
from tictactoe_search import analyze

PUBLISHED_KEYS = {
    *("board_size", "positions_evaluated", "agreement_metric", "move_agreement", "opponent"),
    *("illegal_move_rate", "immediate_win_accuracy", "required_block_accuracy", "seed"),
    *("games_vs_random_as_x", "games_vs_random_as_o", "parameter_count", "exhaustive"),
    *("games_vs_teacher_as_x", "games_vs_teacher_as_o"),
}


@pytest.mark.thorough
def test_the_smallest_network_learns_never_to_lose(tmp_path):
    flags = ["--board-size", 3, "--hidden-size", 16, "--seed", 42, "--output", tmp_path / "p.pt"]
    summary = json.loads(output_of("tictactoe-policy", "train", *flags))
    assert summary == {"examples": 4520, "parameters": 313, "loss": pytest.approx(0, abs=0.05)}

    command = [sys.executable, "-m", "tictactoe_policy", "evaluate", "--model", tmp_path / "p.pt"]
    report = json.loads(output_of(*command))
    assert report.keys() >= PUBLISHED_KEYS
    assert (report["move_agreement"], report["immediate_win_accuracy"]) == (1, 1)
    assert (report["losing_lines"], report["positions_evaluated"]) == (0, 4520)
    assert report["games_vs_teacher_as_o"] == {"wins": 0, "draws": 20, "losses": 0}


@pytest.mark.thorough
def test_sweep_writes_a_table_and_a_plot(tmp_path):
    flags = ["--board-size", 3, "--hidden-sizes", "2,32", "--epochs", 100]
    output_of("tictactoe-policy", "sweep", *flags, cwd=tmp_path)
    small, large = csv.DictReader((tmp_path / "sweep.csv").read_text().splitlines())
    assert (small["parameter_count"], large["parameter_count"]) == ("47", "617")
    assert float(small["move_agreement"]) < float(large["move_agreement"])
    assert (tmp_path / "sweep.png").read_bytes().startswith(b"\x89PNG")


def test_arena_names_the_stronger_player():
    assert "3x3-k3 is the stronger" in output_of("tictactoe-policy", "arena", "random", "3x3-k3")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("train --board-size 21 --output p.pt", "from 3 to 20"),
        ("train --board-size 3 --output missing/p.pt", "does not exist"),
        ("evaluate --model missing.pt", "does not exist"),
        ("evaluate --model notes.txt", "not a checkpoint"),
        ("sweep --board-size 3 --hidden-sizes 2,x", "integer"),
    ],
)
def test_bad_input_gets_one_sentence(tmp_path, arguments, words):
    (tmp_path / "notes.txt").write_text("hello")
    assert_refused(run("tictactoe-policy", *arguments.split(), cwd=tmp_path), words)
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]


def test_evaluate_takes_a_bundled_name_and_an_onnx_file(tmp_path):
    report = json.loads(
        output_of("tictactoe-policy", "evaluate", "--model", "3x3-k3", "--games", 1)
    )
    assert (report["best_move_agreement"], report["losing_lines"], report["value_error"]) == (
        1,
        0,
        None,
    )

    (tmp_path / "a.onnx").write_bytes(favourite_cell_model(0, value=1))
    report = json.loads(output_of("tictactoe-policy", "evaluate", "--model", tmp_path / "a.onnx"))
    positions = [found for found in every_position(GameConfig(3)) if not found.is_over]
    analyses = [analyze(position) for position in positions]
    soonest = [p.legal_moves[0] in a.best_moves for p, a in zip(positions, analyses, strict=True)]
    assert report["best_move_agreement"] == pytest.approx(mean(soonest))
    assert report["best_move_agreement"] < report["move_agreement"]
    assert report["value_error"] == pytest.approx(mean(1 - a.moves[0].score for a in analyses))


def test_best_move_agreement_is_what_the_published_package_calls_move_agreement(conformance):
    report = evaluate_policy(
        TicTacToePolicy.load(conformance / "checkpoints/3x3-k3-h16.pt"), games=0
    )
    assert (round(report.best_move_agreement, 3), round(report.move_agreement, 3)) == (0.776, 0.827)

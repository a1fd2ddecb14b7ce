import csv
import json
import sys

import pytest

from tests.support.commands import assert_refused, output_of, run

PUBLISHED_KEYS = {
    *("board_size", "positions_evaluated", "agreement_metric", "move_agreement", "opponent"),
    *("illegal_move_rate", "immediate_win_accuracy", "required_block_accuracy", "seed"),
    *("games_vs_random_as_x", "games_vs_random_as_o", "parameter_count", "exhaustive"),
    *("games_vs_teacher_as_x", "games_vs_teacher_as_o"),
}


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
        ("train --board-size 9 --output p.pt", "from 3 to 8"),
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

"""`evaluate --positions --against`, and `train --positions`."""

import json
import shlex

import numpy as np
import pytest

from tests.support.cases import SAMPLES
from tests.support.commands import assert_refused, output_of, run
from tests.support.history import history_model
from tests.support.models import favourite_cell_model, put
from tictactoe_game import GameConfig, O, Position, X, parse_board
from tictactoe_policy._examples.examples import Kind
from tictactoe_policy._examples.self_play import Contender, Match

GAME = "1. Xb2 Oa3 2. Xc1 Oa1 3. Xa2"


def lines_of(path, *entries):
    path.write_text("".join(f"{json.dumps(entry)}\n" for entry in entries))
    return path


def evaluated(*words):
    return json.loads(output_of("tictactoe-policy", "evaluate", *words))


def test_two_models_are_judged_on_a_capture_as_it_was_met(server, tmp_path):
    corner = put(tmp_path / "corner.onnx", favourite_cell_model(6, plays_set_ups=1))
    capture = lines_of(
        tmp_path / "capture.jsonl",
        *[{"board": "XX./OO./..."}] * 3,  # a1 loses, where c3 wins
        {"board": "X../X../.OO", "next_player": "X", "first_player": "O"},  # both win by a1
        {"board": "." * 16},
        {"board": "XXX/OO./..."},
    )
    report = evaluated("--model", corner, "--against", "3x3-k3", "--positions", capture)
    assert (report["positions"], report["distinct_positions"], report["agreement"]) == (4, 2, 0.25)
    assert report["passed_over"] == {"of 4x4-k4": 1, "finished": 1}
    assert (report["model"]["blunders"], report["model"]["mean_loss"]) == (3, 0.75)
    assert (report["against"]["blunders"], report["against"]["mean_loss"]) == (0, 0)
    assert min(report["model"]["ms_alone"], report["against"]["ms_in_a_batch"]) > 0

    (worst,) = report["worst_disagreements"]
    assert (worst["model"]["square"], worst["model"]["judgement"]) == ("a1", "blunder")
    analysis = output_of(*shlex.split(worst["command"]), "--json", "--address", server.address)
    assert json.loads(analysis)["moves"][0]["move"] == worst["against"]["move"] == 2


def test_games_captures_and_their_folders_go_together(tmp_path):
    (tmp_path / "game.atn").write_text("{A comment first.} " + GAME)
    (tmp_path / "traffic").mkdir()
    lines_of(tmp_path / "traffic/one.jsonl", {"board": "X../.../..."})
    lines_of(tmp_path / "renamed.txt", {"model": "any", "board": ".X./.../..."})
    files = [tmp_path / name for name in ("game.atn", "traffic", "renamed.txt")]
    report = evaluated("--positions", *files, "--model", "3x3-k3")
    assert (report["positions"], report["model"]["blunders"]) == (6 + 1 + 1, 0)
    assert "agreement" not in report
    few = evaluated("--positions", *files, "--model", "3x3-k3", "--samples", 3)
    assert (few["positions"], few["positions_in_files"]) == (3, 8)


def test_the_stored_capture_opens_and_gomoku_is_judged_by_its_strongest_search():
    flags = "--model", "15x15-k5", "--against", SAMPLES / "checkpoint-4.pt", "--nodes", 1000
    report = evaluated(*flags, "--positions", SAMPLES / "capture-1.jsonl")
    assert (report["positions"], report["judge"]) == (3, "guided:nodes=1000")


def test_without_files_two_models_meet_on_fresh_positions():
    report = evaluated("--model", "4x4-k3", "--against", "4x4-k3", "--samples", 30)
    assert (report["positions"], report["agreement"], report["worst_disagreements"]) == (30, 1, [])


def test_a_bad_line_is_named_and_the_rest_are_used(tmp_path):
    bad = {"board": "XX./.../..."}, {"board": 7}, {"board": "." * 9, "last_moves": ["b2"]}, [1]
    capture = lines_of(tmp_path / "c.jsonl", {"board": "." * 9}, *bad)
    result = run("tictactoe-policy", "evaluate", "--model", "3x3-k3", "--positions", capture)
    assert json.loads(result.stdout)["passed_over"] == {"unreadable": 4}
    assert all(f"line {number} of {capture}" in result.stderr for number in (2, 3, 4, 5))


def test_what_cannot_be_compared_is_refused_with_its_cause(tmp_path):
    capture = lines_of(tmp_path / "c.jsonl", {"board": "XO" + "." * 23, "win_length": 4})
    for flags, cause in [
        (["--model", "3x3-k3", "--against", "4x4-k3"], "but 4x4-k3 plays"),
        (["--model", "3x3-k3", "--positions", capture], "1 of 5x5-k4"),
        (["--model", "3x3-k3", "--positions", tmp_path / "none"], "does not exist"),
        (["--model", history_model(tmp_path / "p.onnx"), "--positions", capture], "LAST_MOVES"),
    ]:
        assert_refused(run("tictactoe-policy", "evaluate", *flags), cause)


@pytest.mark.parametrize(("first", "mover"), [(X, None), (O, X), (X, X)])
def test_self_play_begins_at_the_given_position(first, mover):
    cells = parse_board("...../.XXO./..O../...X./.....")
    start = Position.from_cells(cells, 4, first, next_player=mover)
    examples, half_points = Match(GameConfig(5, 4), Contender(), Contender(), 100, 0).play(
        30, [start]
    )
    is_labelled = examples.kinds != Kind.UNLABELLED
    first_rows = np.flatnonzero(is_labelled & ~np.roll(is_labelled, 1))
    assert len(first_rows) == 2 * len(half_points)
    assert examples.boards(start.config, first_rows).tolist() == [start.movers_view] * len(
        first_rows
    )


def test_train_takes_several_files_of_positions_and_they_change_what_it_learns(tmp_path):
    one = lines_of(tmp_path / "1.jsonl", {"board": "XO" + "." * 23, "win_length": 4})
    (other := tmp_path / "2.txt").write_text("c3 b2 d4")
    command = ["tictactoe-policy", "train", "--board-size=5", "--win-length=4", "--epochs=1"]
    command += ["--samples=64", "--nodes=50", "--workers=1", "--output", tmp_path / "m.pt"]
    losses = [
        json.loads(output_of(*command, *more, "--architecture=patterns"))["loss"]
        for more in ([], ["--positions", one, other])
    ]
    assert losses[0] != losses[1]
    assert_refused(run(*command[:4], *command[-2:], "--positions", one), "takes no positions")

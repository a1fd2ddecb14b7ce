"""The rule in datasets, checkpoints, exported files, evaluations and the arena."""

import json
import sys

import numpy as np
import pytest

from tests.support.commands import output_of
from tests.support.models import favourite_cell_model
from tests.support.rules import DOUBLE_THREE, FORBIDDEN, RENJU, played
from tictactoe_export import export_policy
from tictactoe_game import GameConfig, InputError, O, Position, X
from tictactoe_game.atn import read_atn_games
from tictactoe_policy import TicTacToeGame, TicTacToePolicy
from tictactoe_policy._judging.arena import play_match
from tictactoe_policy.evaluation import evaluate_policy
from tictactoe_policy.training import train_policy
from tictactoe_runtime import OnnxPolicy

SMALL_RENJU = GameConfig(7, 5, "renju")

ENGINE = """#!{python}
import re, sys

for line in sys.stdin:
    if line.startswith("INFO rule"):
        open("rules", "a").write(line.split()[2])
    elif "START" in line:
        print("OK", flush=True)
        moves = ["9,3", *(f"{{column}},14" for column in range(15))]
    elif taken := re.search(r"\\d+,\\d+", line):
        moves = [move for move in moves if move != taken[0]]
    if line.startswith(("DONE", "TURN")):
        print(moves.pop(0), flush=True)
"""


def test_a_dataset_names_its_rule_and_teaches_no_forbidden_move(tmp_path):
    flags = ["--board-size", 7, "--samples", 2000, "--search-depth", 1, "--rule", "renju"]
    output_of("tictactoe-policy", "dataset", *flags, "--output", tmp_path / "d.npz")
    data = np.load(tmp_path / "d.npz")
    assert (data["rule"], data["win_length"], data["format_version"]) == ("renju", 5, 2)
    forbidden_count = 0
    for view, target in zip(data["boards"].tolist(), data["targets"], strict=True):
        position = Position.from_cells(view, 5, O if sum(view) else X, "renju")
        assert set(np.flatnonzero(target)) <= set(position.legal_moves)
        forbidden_count += len(position.forbidden_cells)
    assert forbidden_count > 20


def test_a_dense_policy_keeps_its_rule_from_training_to_the_served_file(tmp_path):
    checkpoint, exported = tmp_path / "p.pt", tmp_path / "p.onnx"
    train_policy(SMALL_RENJU, 8, samples=400, search_depth=1, epochs=2, output=checkpoint)
    export_policy(TicTacToePolicy.load(checkpoint), exported)
    for policy in (TicTacToePolicy.load(checkpoint), OnnxPolicy.load(exported)):
        report = evaluate_policy(policy, samples=200, search_depth=1, games=3)
        assert (policy.config, report.rule, report.illegal_move_rate) == (SMALL_RENJU, "renju", 0)


def test_the_torch_policy_and_the_published_game_leave_out_a_forbidden_cell():
    position = played(DOUBLE_THREE)
    assert TicTacToePolicy(RENJU).move_scores(position.cells)[FORBIDDEN] == -np.inf
    assert tuple(TicTacToeGame(RENJU).legal_moves(position.cells)) == position.legal_moves


def test_the_arena_plays_and_saves_under_its_rule(tmp_path):
    flags = ["--rule", "renju", "--games", 2, "--save", tmp_path / "games.atn", "--json"]
    match = json.loads(output_of("tictactoe-policy", "arena", "search:depth=2", "random", *flags))
    assert (match["game"], match["wins"]) == ("15x15-k5-renju", 2)
    games = read_atn_games((tmp_path / "games.atn").read_text())
    assert [game.positions()[-1].config for game in games] == [RENJU] * 2


@pytest.mark.parametrize(("rule", "bits"), [("freestyle", "0"), ("exact", "1"), ("renju", "4")])
def test_a_gomocup_engine_is_told_the_rule_and_loses_by_a_forbidden_move(rule, bits, tmp_path):
    engine, openings = tmp_path / "engine", tmp_path / "openings.txt"
    engine.write_text(ENGINE.format(python=sys.executable))
    engine.chmod(0o755)
    openings.write_text(DOUBLE_THREE)
    match = play_match(f"piskvork:{engine}", "search:depth=2", rule=rule, openings=openings)
    assert (tmp_path / "rules").read_text() == 2 * bits
    game = match.pairs[0].as_x
    assert (game.moves[-1] == FORBIDDEN and game.winner == O) == (rule == "renju")


def test_the_arena_refuses_a_player_of_another_rule(tmp_path):
    (tmp_path / "m.onnx").write_bytes(favourite_cell_model(0, 15, 5, rule="exact"))
    with pytest.raises(InputError, match="exact, not renju"):
        play_match(str(tmp_path / "m.onnx"), "random", rule="renju")
    with pytest.raises(InputError, match="only freestyle"):
        play_match("mcts", "random", rule="renju")

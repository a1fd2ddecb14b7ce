"""Whatever judges or leads with a model gives it the moves that were really made."""

import json

import numpy as np
import pytest

from tests.support.commands import output_of
from tests.support.history import GAME, POSITIONS, history_model, its_move
from tictactoe_game import GameConfig, O, Position, X
from tictactoe_game.atn import read_atn_games
from tictactoe_policy._examples.dataset import write_dataset
from tictactoe_policy._progress import silent
from tictactoe_policy.evaluation import evaluate_policy
from tictactoe_runtime import OnnxPolicy
from tictactoe_search import Engine, Limits


def position_of(view, last_moves, config):
    """It raises unless the moves fit the board."""
    position = Position.from_cells(list(map(int, view)), config.win_length, O if sum(view) else X)
    moves = [move for move in last_moves if move >= 0]
    assert len(moves) == min(16, position.mark_count)
    return position.with_last_moves(moves)


@pytest.mark.parametrize("config", [GameConfig(3), GAME], ids=str)
def test_a_dataset_has_each_boards_last_moves(tmp_path, config):
    write_dataset(config, tmp_path / "data.npz", 300, 1, 42, silent)
    data = np.load(tmp_path / "data.npz")
    assert (data["last_moves"].dtype, data["last_moves"].shape) == (np.int16, (300, 16))
    for view, moves in zip(data["boards"], data["last_moves"], strict=True):
        assert position_of(view, moves, config).last_moves[-1:] in ((), (moves[-1],))


def test_the_tree_search_adds_its_own_moves_to_the_positions():
    start, seen = POSITIONS[4], []

    def network(views, last_moves):
        seen.append(position_of(views[0], last_moves[0], GAME).last_moves)
        return np.zeros(views.shape), None

    Engine(GAME, network).analyze(start, Limits(max_nodes=60), lines=1)
    assert {moves[:4] for moves in seen} == {start.last_moves}
    assert max(map(len, seen)) > 5


def test_an_evaluation_counts_the_losing_lines_of_each_order_of_moves(tmp_path):
    def losses(position, side):
        if position.is_over:
            return position.winner == -side
        moves = [its_move(position)] if position.player == side else position.legal_moves
        return sum(losses(position.play(move), side) for move in moves)

    start = Position.empty(GameConfig(3))
    policy = OnnxPolicy.load(history_model(tmp_path / "past.onnx", start.config))
    assert evaluate_policy(policy, games=1).losing_lines == losses(start, X) + losses(start, O)
    larger = OnnxPolicy.load(history_model(tmp_path / "past.onnx"))
    assert evaluate_policy(larger, 40, 1, games=1).positions_evaluated == 40


def test_the_arena_plays_such_a_model_alone_and_as_a_guide(tmp_path):
    model, saved = history_model(tmp_path / "past.onnx"), tmp_path / "games.atn"
    players = [model, f"guided:model={model},nodes=8"]
    report = output_of(
        "tictactoe-policy", "arena", *players, "--games", 2, "--save", saved, "--json"
    )
    assert json.loads(report)["game"] == GAME.name
    game = read_atn_games(saved.read_text())[0]
    last_turn = max(ply for ply in range(len(game.moves)) if ply % 2 == 0)
    assert game.moves[last_turn].move == its_move(game.positions()[last_turn])

"""What programs written for tictactoe-policy 1.0.0 rely on."""

import dataclasses
import json
import math

import pytest
import torch

from tictactoe_policy import GameConfig, PolicyNetwork, TicTacToeGame, TicTacToePolicy

WON = [1, 1, 1, -1, -1, 0, 0, 0, 0]


@pytest.mark.parametrize("name", ["3x3-k3-h16", "4x4-k3-h64", "4x4-k4-h128"])
def test_its_checkpoints_give_its_moves_and_scores(conformance, name):
    policy = TicTacToePolicy.load(conformance / "checkpoints" / f"{name}.pt")
    for row in json.loads((conformance / "checkpoints" / f"{name}.json").read_text()):
        scores = [-math.inf if score is None else score for score in row["scores"]]
        assert policy.move_scores(row["cells"]) == pytest.approx(scores, abs=1e-4)
        assert policy.choose_move(row["cells"]) == row["move"]


@pytest.mark.parametrize(
    ("size", "hidden", "count"), [(3, 16, 313), (5, 64, 3289), (8, 128, 16576)]
)
def test_parameter_counts(size, hidden, count):
    assert PolicyNetwork(size, hidden).parameter_count == count
    assert TicTacToePolicy(GameConfig(size), hidden).parameter_count == count


def test_a_checkpoint_is_exactly_its_dictionary(tmp_path):
    TicTacToePolicy(GameConfig(board_size=5, win_length=4), hidden_size=8).save(tmp_path / "p.pt")
    content = torch.load(tmp_path / "p.pt", weights_only=True)
    weights = content.pop("state_dict")
    assert content == {"format_version": 1, "board_size": 5, "win_length": 4, "hidden_size": 8}
    assert list(weights) == ["layers.0.weight", "layers.0.bias", "layers.2.weight", "layers.2.bias"]


def test_the_config_is_frozen_and_defaults_to_a_whole_row():
    config = GameConfig(5)
    assert (config, config.cell_count) == (GameConfig(board_size=5, win_length=5), 25)
    with pytest.raises(dataclasses.FrozenInstanceError):
        config.board_size = 4


def test_the_game_answers_as_it_does():
    game = TicTacToeGame()
    assert game.validate_board(WON) == tuple(WON)
    assert (game.winners(WON), game.winner(WON), game.is_terminal(WON)) == ({1}, 1, True)
    assert game.legal_moves(WON) == [5, 6, 7, 8]
    assert game.winner([1, 1, 1, -1, -1, -1, 0, 0, 0]) == 0
    assert game.validate_board([1] * 9, check_reachable=False) == (1,) * 9
    assert game.infer_player([1] + [0] * 8) == -1
    assert game.apply_move([0] * 9, 1, -1) == (0, -1, 0, 0, 0, 0, 0, 0, 0)
    assert game.lines[:3] == ((0, 1, 2), (0, 3, 6), (0, 4, 8))


@pytest.mark.parametrize("board", [WON, [0] * 8, [0] * 16, [2] + [0] * 8, [1, 1] + [0] * 7])
def test_a_bad_or_finished_board_is_a_value_error(board):
    policy = TicTacToePolicy(GameConfig(3))
    for method in (policy.choose_move, policy.move_scores, policy.game.infer_player):
        with pytest.raises(ValueError, match=r"\.$"):
            method(board)

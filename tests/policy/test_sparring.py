"""Sparring, on real networks."""

import numpy as np
import pytest
import torch

from tests.support.commands import output_of
from tictactoe_game import GameConfig, InputError
from tictactoe_policy import TicTacToePolicy
from tictactoe_policy._judging.arena import play_match
from tictactoe_policy._networks.loading import load_checkpoint
from tictactoe_policy._training.sparring import _level_starts, _play
from tictactoe_policy.training import spar_policy
from tictactoe_runtime.rules import legal_moves


@pytest.mark.thorough
def test_a_network_that_has_sparred_beats_the_one_that_it_was(tmp_path):
    before, after = tmp_path / "before.pt", tmp_path / "after.pt"
    torch.manual_seed(0)
    TicTacToePolicy(GameConfig(6, 4), 4, architecture="patterns").save(before)
    output_of("tictactoe-policy", "spar", "--model", before, "--games", 2000, "--output", after)
    assert play_match(str(after), str(before), games=200).confidence_interval[0] > 0.5


def test_a_seed_repeats_it():
    first, again, other = (spar_policy("7x7-k5", 4, seed).patterns for seed in (1, 1, 2))
    np.testing.assert_equal(first, again)
    assert not np.array_equal(first["head_policy"], other["head_policy"])


def test_in_renju_it_neither_plays_nor_weighs_a_forbidden_cell():
    policy, random = load_checkpoint("15x15-k5-renju"), np.random.default_rng(0)
    moves = _play(policy, _level_starts(policy, 64, random), random)
    assert (moves.closed & (moves.views == 0)).any()
    assert np.array_equal(~moves.closed, legal_moves(policy.config, moves.views))


@pytest.mark.parametrize(
    ("model", "games", "words"),
    [("5x5-k4", 1, "5x5-k4 is a lines network"), ("7x7-k5", 0, "games must be 1 or more")],
)
def test_it_refuses_what_cannot_spar(model, games, words):
    with pytest.raises(InputError, match=words):
        spar_policy(model, games)

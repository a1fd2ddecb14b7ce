"""The steps of the bundled models' recipe that follow `train`, each on a small job."""

import sys

import numpy as np
import pytest
import torch

from tests.support.cases import ROOT
from tests.support.commands import assert_refused, output_of, run
from tictactoe_game import GameConfig
from tictactoe_policy import TicTacToePolicy
from tictactoe_policy._boards import all_positions
from tictactoe_policy._examples.sampling import sample_mixed_positions
from tictactoe_policy._judging.own_play import find_losses
from tictactoe_policy._networks.loading import load_checkpoint
from tictactoe_policy._networks.patterns import PatternNetwork
from tictactoe_runtime.rules import required_blocks, winning_moves
from tictactoe_search import Teacher

pytestmark = pytest.mark.thorough


def script(name):
    return sys.executable, ROOT / "scripts" / f"{name}.py"


def moved_to(config, model):
    source = load_checkpoint(model)
    policy = TicTacToePolicy(config, source.hidden_size, architecture="lines")
    policy.network.load_state_dict(source.network.state_dict())
    return policy


def untrained(config):
    torch.manual_seed(0)
    return TicTacToePolicy(config, 8, architecture="lines")


def best_moves(logits, views):
    return np.arange(len(views)), np.where(views, -np.inf, logits).argmax(axis=1)


@pytest.fixture
def after(tmp_path):
    def step(name, policy, *flags):
        policy.save(tmp_path / "in.pt")
        output_of(*script(name), "in.pt", "--output", "out.pt", *flags, cwd=tmp_path)
        return TicTacToePolicy.load(tmp_path / "out.pt")

    return step


def test_a_fitted_value_follows_the_solver_and_leaves_the_policy_alone(after):
    before = moved_to(GameConfig(3), "4x4-k3")
    torch.nn.init.zeros_(before.network.value_head.weight)
    views, teacher = all_positions(before.config), Teacher(before.config)
    logits, values = after("fit_value", before).predict(views)
    results = np.where(views, -1, teacher.scores(teacher.move_values(views))).max(axis=1)
    assert np.corrcoef(values, results)[0, 1] > 0.8
    assert np.array_equal(logits, before.predict(views)[0])


def test_a_drill_teaches_wins_and_blocks_and_nothing_else(after):
    before = untrained(GameConfig(5, 4))
    with torch.no_grad():
        before.network.line_worth.zero_()
    views = sample_mixed_positions(before.config, 2000, np.random.default_rng(1))
    right = winning_moves(before.config, views) | required_blocks(before.config, views)
    old, new = (policy.predict(views)[0] for policy in (before, after("drill_tactics", before)))
    missed = [right.any(axis=1) & ~right[best_moves(logits, views)] for logits in (old, new)]
    assert missed[1].sum() == 0 < missed[0].sum()
    is_early = np.abs(views).sum(axis=1) < 5
    assert is_early.any()
    assert np.allclose(old[is_early], new[is_early])


def test_mending_leaves_no_line_that_loses(after):
    def losses(policy):
        sides = (find_losses(policy.config, policy.network.score, first) for first in (True, False))
        return sum(len(lost) for _, lost in sides)

    before = moved_to(GameConfig(3), "4x4-k4")
    assert losses(after("mend_losses", before)) == 0 < losses(before)


def test_fitted_patterns_learn_the_moves_of_their_model(after):
    before = moved_to(GameConfig(9, 5), "15x15-k5")
    patterns = after("fit_patterns", before, "--rounds", 2, "--games", 150).patterns
    network = PatternNetwork(5)
    network._embeddings = lambda: torch.tensor(np.stack([patterns["own"], patterns["other"]]))
    network.load_state_dict({k: torch.tensor(v) for k, v in patterns.items()}, strict=False)
    views = sample_mixed_positions(before.config, 500, np.random.default_rng(1))
    ours, theirs = network(views)[0].detach().numpy(), before.predict(views)[0]
    assert np.mean(best_moves(ours, views)[1] == best_moves(theirs, views)[1]) > 0.3


@pytest.mark.parametrize(
    ("size", "output", "words"), [(8, "out.pt", "beyond 8x8"), (9, "absent/out.pt", "absent")]
)
def test_fitting_patterns_refuses_before_it_starts(tmp_path, size, output, words):
    untrained(GameConfig(size, 5)).save(tmp_path / "in.pt")
    result = run(*script("fit_patterns"), "in.pt", "--output", output, cwd=tmp_path)
    assert_refused(result, words)
    assert result.stdout == ""

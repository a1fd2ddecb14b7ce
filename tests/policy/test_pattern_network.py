"""What a pattern network does whatever its weights are."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from tests.support.cases import SAMPLES
from tests.support.engines import after
from tictactoe_export import export_policy
from tictactoe_export._games import played_positions
from tictactoe_game import GameConfig, InputError, Rule
from tictactoe_policy import TicTacToePolicy
from tictactoe_policy._boards import in_every_orientation
from tictactoe_policy._examples.examples import Kind
from tictactoe_policy._examples.sampling import sample_positions
from tictactoe_policy._examples.self_play import Contender, Match
from tictactoe_policy._networks.loading import load_checkpoint
from tictactoe_policy._networks.patterns.axes import axes_of
from tictactoe_policy._networks.patterns.cells import Cells
from tictactoe_policy._networks.patterns.table import STEPS
from tictactoe_policy._training.learner import Learner
from tictactoe_runtime.rays import PAIRS, rays_of
from tictactoe_runtime.rules import legal_moves, required_blocks, winning_moves

GAMES = [GameConfig(5, 3), GameConfig(9), GameConfig(9, 5, "exact"), GameConfig(9, 5, "renju")]


def untrained(config):
    torch.manual_seed(0)
    return TicTacToePolicy(config, architecture="patterns")


@pytest.mark.parametrize("config", GAMES, ids=lambda config: config.name)
def test_untrained_it_takes_every_win_and_makes_every_block(config):
    views = sample_positions(config, 1500, np.random.default_rng(0), skill=0)
    urgent = winning_moves(config, views) | required_blocks(config, views)
    views, urgent = views[urgent.any(axis=1)], urgent[urgent.any(axis=1)]
    scores = np.where(legal_moves(config, views), untrained(config).predict(views)[0], -np.inf)
    assert len(views) > 100
    assert urgent[np.arange(len(views)), scores.argmax(axis=1)].all()


@pytest.mark.parametrize(("rule", "wins"), [("freestyle", True), ("exact", False)])
def test_it_tells_five_from_six(rule, wins):
    config = GameConfig(15, 5, rule)
    position = after("c8 a1 d8 a3 e8 a5 f8 a7 h8 b8", config)
    assert (untrained(config).move_scores(position)[config.parse_square("g8")] > 50) == wins


@pytest.mark.parametrize("config", GAMES, ids=lambda config: config.name)
def test_it_scores_symmetric_boards_alike(config):
    policy, views = untrained(config), sample_positions(config, 8, np.random.default_rng(1))
    turned = policy.predict(in_every_orientation(config, views))[0]
    assert np.allclose(turned, in_every_orientation(config, policy.predict(views)[0]), atol=1e-4)


def test_its_value_does_not_depend_on_the_size_of_the_board():
    policy = untrained(GameConfig(20))
    values = [policy.on_board(n).value(after("i9 j10 i10", GameConfig(n))) for n in (18, 20)]
    assert values[0] == pytest.approx(values[1], abs=1e-5)
    with pytest.raises(InputError, match="fits no other board"):
        TicTacToePolicy(GameConfig(3)).on_board(4)


def test_a_ray_is_numbered_as_the_format_says():
    """One way: empty, the mover's, the other's, empty. The other way: two empty, and the edge."""
    rays = rays_of(Rule.FREESTYLE)
    one, other = (rays.kinds[int(digits[::-1], 4)] for digits in ("2312", "2200"))
    own, theirs = rays.rows[0, :, one, other]
    assert PAIRS[own] == (0b101 - 1, 0b100 - 1)
    assert PAIRS[theirs - len(PAIRS)] == (0b100 - 1, 0b10 - 1)


def test_its_own_gradients_are_the_true_ones():
    torch.manual_seed(0)
    config = GameConfig(6, 4)
    views = sample_positions(config, 2, np.random.default_rng(0), skill=0)
    cells = Cells(config, torch.tensor(views), None, only_near=True)
    by_pattern, by_cell = (len(axes_of(config).rows), 1), (len(cells), 1)
    for function, *shapes in (
        (cells.look_up, by_pattern),
        (cells.look_up_sums, by_pattern),
        (cells.board_sums, by_cell),
        (cells.spread, (2, 1)),
        (cells.gated_line_sums, by_cell, (4, *by_cell)),
    ):
        inputs = [torch.randn(shape, dtype=torch.double, requires_grad=True) for shape in shapes]
        assert torch.autograd.gradcheck(function, inputs, fast_mode=True)


def test_it_looks_only_near_the_marks():
    policy = untrained(GameConfig(9))
    scores = np.reshape(policy.move_scores(after("b8", policy.config)), (9, 9))
    assert np.argwhere(scores > -20).tolist() == [
        [row, column] for row in range(4) for column in range(4) if (row, column) != (1, 1)
    ]
    assert policy.choose_move([0] * 81) == 40


def test_it_refuses_a_longer_row_than_it_sees():
    with pytest.raises(InputError, match="rows of up to 5, not 6"):
        untrained(GameConfig(9, 6))


def test_a_trained_network_exports_though_crowded_boards_give_it_huge_logits(tmp_path):
    policy = TicTacToePolicy.load(SAMPLES / "checkpoint-4.pt")
    with torch.no_grad():
        policy.network.head.head_policy *= 10
    assert policy.largest_sums(played_positions(policy.config).views[:2048]).max() > 1000
    assert export_policy(policy, tmp_path / "m.onnx").has_value


def test_it_exports_though_its_logits_are_what_is_left_of_large_terms(tmp_path):
    policy = load_checkpoint("9x9-k5")
    head = policy.network.head
    with torch.no_grad():  # two channels that are alike, and all but cancel
        for weights in (head.from_self, head.from_lines, head.mixed_bias):
            weights[..., 1] = weights[..., 0]
        head.head_policy_bias[:2] += torch.tensor([1000, -1000])
    assert export_policy(policy, tmp_path / "m.onnx").has_value


def test_an_export_is_held_to_the_same_network_in_float64():
    policy = load_checkpoint("9x9-k5")
    with torch.no_grad():  # half way between two steps, where the last bit decides
        policy.network.table.corrections += 0.5 / STEPS
    views = played_positions(policy.config).views[:64]
    (precise, _), (usual, _) = policy.as_reference().predict(views), policy.predict(views)
    assert (precise.dtype, usual.dtype) == (np.float64, np.float32)
    np.testing.assert_allclose(precise, usual, atol=1e-3)


def test_training_draws_back_logits_that_have_drifted_to_where_a_file_cuts_them_off():
    torch.manual_seed(0)
    policy = TicTacToePolicy(GameConfig(9), 8, architecture="patterns")
    with torch.no_grad():
        policy.network.policy_bias += 3
    games = Match(policy.config, Contender(), Contender(), 50, 0).play(100, []).examples
    games = replace(games, kinds=games.kinds * 0 + Kind.OBVIOUS, values=games.values * np.nan)
    rows, learner = np.flatnonzero(games.plies > 5), Learner(policy)
    boards = torch.tensor(games.boards(policy.config, rows)).float()

    def share_cut_off():
        return (policy.network.estimates(boards)[0].logits.amax(dim=1) > 24).float().mean()

    before = share_cut_off()
    for _ in range(20):  # on positions that teach neither a move nor a value
        learner.step(games, rows, rate=0.01)
    assert share_cut_off() < 0.2 < 0.6 < before

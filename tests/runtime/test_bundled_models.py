"""The claims of docs/models.md that are quick to check, on the very files that ship."""

import numpy as np
import pytest

from tests.support.cases import ROOT, every_position
from tictactoe_game import GameConfig, Position, parse_board
from tictactoe_policy._boards import all_positions, in_every_orientation, with_x_first
from tictactoe_policy._examples.sampling import right_moves, sample_mixed_positions
from tictactoe_policy._judging.own_play import OwnPlay, find_losses
from tictactoe_policy._networks.loading import load_checkpoint
from tictactoe_runtime import OnnxPolicy, bundled_models
from tictactoe_runtime.rules import cell_lines, is_unfinished, required_blocks, winning_moves
from tictactoe_search import Teacher, analyze

NAMES = ["3x3-k3", "4x4-k3", "4x4-k4", "5x5-k4", "5x5-k5", "6x6-k4", "6x6-k5", "6x6-k6"]
NAMES += ["7x7-k5", "7x7-k7", "8x8-k5", "8x8-k8"]
LARGE = [f"{size}x{size}-k5" for size in range(9, 21)] + ["15x15-k5-exact", "15x15-k5-renju"]
NAMES += LARGE
TYPICAL = [name for name in NAMES if name not in LARGE or name.startswith(("9x9", "15x15"))]


def load(name):
    policy = OnnxPolicy.load(bundled_models()[name])
    return policy, lambda views: policy.batch_choose_move(with_x_first(views)).values


def test_the_bundle_has_every_common_game_in_5_mb_with_its_checkpoints():
    games = {name: OnnxPolicy.load(path).config.name for name, path in bundled_models().items()}
    assert games == {name: name for name in NAMES}
    files = [*bundled_models().values(), *(ROOT / "policy/tictactoe_policy/checkpoints").iterdir()]
    assert sum(path.stat().st_size for path in files) < 5_000_000


@pytest.mark.parametrize("name", NAMES)
def test_training_starts_from_the_very_network_that_is_served(name):
    policy, _ = load(name)
    views = sample_mixed_positions(policy.config, 50, np.random.default_rng(3))
    for ours, theirs in zip(
        policy.predict(views), load_checkpoint(name).predict(views), strict=True
    ):
        assert ours is theirs is None or np.allclose(ours, theirs, atol=1e-3)
    assert policy.has_value == (name != "3x3-k3")
    np.testing.assert_equal(policy.patterns, load_checkpoint(name).patterns)
    assert bool(policy.patterns) == (name in [*LARGE, "7x7-k5", "8x8-k5"])


@pytest.mark.parametrize("name", LARGE)
def test_on_a_large_board_it_opens_in_the_middle_and_answers_next_to_the_opening(name):
    policy, _ = load(name)
    size, start = policy.board_size, Position.empty(policy.config)
    first = policy.choose_move(start)
    assert {*divmod(first, size)} <= {size // 2, (size - 1) // 2}
    reply = policy.choose_move(start.play(first))
    assert np.abs(np.subtract(divmod(first, size), divmod(reply, size))).max() <= 2


def test_a_bundled_model_is_not_opened_until_it_is_run(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("onnxruntime.InferenceSession", None)
        lazy = OnnxPolicy.bundled("15x15-k5")
    loaded, _ = load("15x15-k5")
    assert (lazy.version, lazy.config, lazy.has_value) == (loaded.version, loaded.config, True)
    np.testing.assert_equal(lazy.patterns, loaded.patterns)
    assert lazy.move_scores([1] + [0] * 224) == loaded.move_scores([1] + [0] * 224)


@pytest.mark.thorough
@pytest.mark.parametrize("moves_first", [True, False])
def test_no_sequence_of_replies_beats_5x5_k4(moves_first):
    policy, _ = load("5x5-k4")
    faced, lost = find_losses(policy.config, lambda views: policy.predict(views)[0], moves_first)
    assert len(lost) == 0 < len(faced)


def test_the_search_for_losses_finds_those_of_a_policy_that_has_some():
    _, lost = find_losses(GameConfig(3), lambda views: 0.0 * views, moves_first=True)
    assert len(lost) == 44  # the final boards that the second player wins, up to symmetry


def test_3x3_plays_a_best_move_in_every_position():
    policy, _ = load("3x3-k3")
    positions = [found for found in every_position(GameConfig(3)) if not found.is_over]
    assert len(positions) == 4520
    assert [p for p in positions if policy.choose_move(p) not in analyze(p).best_moves] == []


@pytest.mark.thorough
def test_4x4_k4_never_loses_and_4x4_k3_always_wins_as_x():
    policy, choose = load("4x4-k4")
    for moves_first in (True, False):
        games = OwnPlay(policy.config, choose, moves_first)
        assert games.losses == 0 < games.draws
    policy, choose = load("4x4-k3")
    games = OwnPlay(policy.config, choose, moves_first=True)
    assert games.losses == games.draws == 0 < games.wins


@pytest.mark.thorough
@pytest.mark.parametrize("name", ["4x4-k3", "4x4-k4"])
def test_4x4_keeps_the_value_in_all_but_one_position_of_10000(name):
    """One position stands for its symmetric twins, as the next test allows."""
    policy, choose = load(name)
    views = all_positions(policy.config, up_to_symmetry=True)
    keeps_value = right_moves(Teacher(policy.config), views)[np.arange(len(views)), choose(views)]
    assert keeps_value.mean() >= 0.9999


@pytest.mark.parametrize("name", TYPICAL[1:])
def test_a_network_scores_symmetric_boards_alike(name):
    policy, _ = load(name)
    boards = with_x_first(sample_mixed_positions(policy.config, 20, np.random.default_rng(1)))
    scores = policy.batch_move_scores(boards).values
    turned = policy.batch_move_scores(in_every_orientation(policy.config, boards)).values
    assert np.allclose(turned, in_every_orientation(policy.config, scores), atol=1e-3)


def crowded_boards(config, count, random):
    """Half full or more, with no line made: each has some of its marks taken off at random."""
    lines = cell_lines(config)
    boards = random.choice(np.int8([1, -1]), (count, config.cell_count))
    boards[random.random(boards.shape) < random.uniform(0.02, 0.5, (count, 1))] = 0
    while True:
        on_a_line = (abs(boards @ lines) == config.win_length) @ lines.T > 0
        lead = boards.sum(axis=1, keepdims=True)
        is_spare = ((lead > 0) & (boards == 1)) | ((lead < -1) & (boards == -1))
        wrong = np.where(on_a_line.any(axis=1, keepdims=True), on_a_line, is_spare)
        if not (rows := np.flatnonzero(wrong.any(axis=1))).size:
            return boards[is_unfinished(config, boards)]
        boards[rows, (wrong * random.random(boards.shape))[rows].argmax(axis=1)] = 0


@pytest.mark.parametrize("name", NAMES)
def test_on_crowded_boards_every_model_wins_at_once_or_else_blocks(name):
    policy, choose = load(name)
    views = crowded_boards(
        policy.config, 40_000 // policy.config.cell_count, np.random.default_rng(2)
    )
    urgent = winning_moves(policy.config, views) | required_blocks(policy.config, views)
    views, urgent = views[urgent.any(axis=1)], urgent[urgent.any(axis=1)]
    assert len(views) > 20
    assert urgent[np.arange(len(views)), choose(views)].all()


@pytest.mark.thorough
@pytest.mark.parametrize("name", TYPICAL)
def test_in_played_games_every_model_wins_at_once_or_else_blocks(name):
    policy, choose = load(name)
    views = sample_mixed_positions(policy.config, 12_000, np.random.default_rng(2))
    urgent = winning_moves(policy.config, views) | required_blocks(policy.config, views)
    views, urgent = views[urgent.any(axis=1)], urgent[urgent.any(axis=1)]
    assert len(views) > 100
    assert urgent[np.arange(len(views)), choose(views)].all()


def test_6x6_k4_takes_a_win_that_its_learnt_scores_pass_over():
    board = parse_board("XOOXOO/O..XX./OXO..X/..XX.O/OXXXOO/XOOX.X")
    assert (
        load("6x6-k4")[0].choose_move(board) == load_checkpoint("6x6-k4").choose_move(board) == 18
    )

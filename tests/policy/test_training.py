import numpy as np
import pytest
import torch

from tests.support.cases import every_position
from tictactoe_game import InputError
from tictactoe_policy import GameConfig, TicTacToePolicy
from tictactoe_policy._boards import all_positions, best_legal
from tictactoe_policy._judging.own_play import OwnPlay
from tictactoe_policy.evaluation import evaluate_policy
from tictactoe_policy.training import train_policy
from tictactoe_search import Teacher

SMALL_LINES = {"architecture": "lines", "samples": 256, "epochs": 4}


def test_the_same_seed_gives_the_same_file_and_leaves_torchs_randomness_alone(tmp_path):
    state = torch.get_rng_state()
    for name, seed in (("a", 1), ("b", 1), ("c", 2)):
        train_policy(GameConfig(5, 4), samples=400, epochs=2, seed=seed, output=tmp_path / name)
    a, b, c = ((tmp_path / name).read_bytes() for name in "abc")
    assert a == b != c
    assert torch.equal(state, torch.get_rng_state())


@pytest.mark.parametrize("symmetry", [True, False])
def test_samples_are_counted_after_augmentation(symmetry):
    result = train_policy(GameConfig(6), samples=801, search_depth=1, epochs=1, symmetry=symmetry)
    assert 700 < result.example_count <= 801


def test_sampled_training_learns_what_holds_on_fresh_positions():
    config = GameConfig(4, 3)
    before = evaluate_policy(train_policy(config, 64, 8, epochs=1).policy, games=0)
    after = evaluate_policy(train_policy(config, 64, 20_000, epochs=20).policy, games=0)
    assert before.immediate_win_accuracy < 0.5 < 0.85 < after.immediate_win_accuracy
    assert (after.teacher, after.exhaustive) == ("exact minimax", False)


def test_evaluation_meets_other_positions_than_training_did_with_the_same_seed(monkeypatch):
    labelled, label = [], Teacher.best_moves

    def recording(teacher, boards):
        if teacher.depth == 2:  # and not the shallower one that plays the sampled games
            labelled.append({board.tobytes() for board in boards})
        return label(teacher, boards)

    monkeypatch.setattr(Teacher, "best_moves", recording)
    options = {"samples": 300, "search_depth": 2, "seed": 42}
    policy = train_policy(GameConfig(6), epochs=1, symmetry=False, **options).policy
    evaluate_policy(policy, games=0, **options)
    training, evaluation = labelled
    assert len(training & evaluation) < 10 < 250 < len(evaluation)


def test_evaluation_judges_the_best_empty_cell_of_a_policy_that_loves_a_taken_one():
    policy = TicTacToePolicy(GameConfig(3))
    for weight in policy.network.parameters():
        torch.nn.init.zeros_(weight)  # it scores all cells alike, so cell 0 comes first
    positions = [found for found in every_position(policy.config) if not found.is_over]
    chances = [(p.legal_moves[0], p.winning_moves(p.player)) for p in positions]
    taken = [move in wins for move, wins in chances if wins]
    report = evaluate_policy(policy, games=0)
    assert report.immediate_win_accuracy == pytest.approx(sum(taken) / len(taken))
    assert report.illegal_move_rate == 0


def test_a_report_on_a_large_board_claims_only_agreement_with_its_teacher():
    report = evaluate_policy(TicTacToePolicy(GameConfig(5, 4)), 50, 2, games=2).to_dict()
    assert report["teacher"] == "bounded search at depth 2"
    assert (report["agreement_metric"], report["losing_lines"]) == ("teacher-move agreement", None)
    assert report["games_vs_teacher_as_o"] == {"wins": 0, "draws": 0, "losses": 2}
    assert report["positions_evaluated"] == 50


def test_losing_lines_are_those_of_plain_recursion():
    config = GameConfig(3)

    def losses(position, side):
        if position.is_over:
            return position.winner == -side
        moves = position.legal_moves[:1] if position.player == side else position.legal_moves
        return sum(losses(position.play(move), side) for move in moves)

    def lowest_cell(boards):
        return best_legal(config, boards, np.zeros(boards.shape))

    start = every_position(config)[0]
    for side in (1, -1):
        assert OwnPlay(config, lowest_cell, side == 1).losses == losses(start, side) > 0
    assert len(all_positions(config)) == 4520


@pytest.mark.thorough
def test_a_line_network_learns_tactics_that_carry_over_to_another_game(tmp_path):
    options = SMALL_LINES | {"samples": 2048, "epochs": 8, "output": tmp_path / "small.pt"}
    train_policy(GameConfig(3), **options)
    options = SMALL_LINES | {"epochs": 1, "learning_rate": 0, "start_from": tmp_path / "small.pt"}
    policy = train_policy(GameConfig(4), **options).policy
    policy.network.puts_threats_first = False  # or it would have no need to learn them
    report = evaluate_policy(policy, games=0)
    assert report.immediate_win_accuracy > 0.9
    learnt = TicTacToePolicy.load(tmp_path / "small.pt")
    boards, teacher = all_positions(learnt.config), Teacher(learnt.config)
    results = teacher.scores(teacher.move_values(boards)).max(axis=1)
    values = learnt.predict(boards)[1]
    assert values[results == 1].mean() > values[results < 1].mean()


@pytest.mark.parametrize(
    "options",
    [{"samples": 0}, {"samples": 10**9}, {"epochs": 0}, {"hidden_size": 0}, {"search_depth": 0}],
    ids=str,
)
def test_a_bad_setting_is_named(options):
    with pytest.raises(InputError, match=next(iter(options))):
        train_policy(GameConfig(5), **options)


def test_a_rate_with_no_cases_is_none():
    report = evaluate_policy(TicTacToePolicy(GameConfig(8)), samples=3, search_depth=1, games=0)
    assert (report.immediate_win_positions, report.immediate_win_accuracy) == (0, None)
    assert (report.required_block_positions, report.required_block_accuracy) == (0, None)

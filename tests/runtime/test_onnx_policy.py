import itertools
import math
from random import Random

import numpy as np
import onnx
import pytest

from tests.support.cases import ALL_GAMES, SAMPLES, WIDE_GAMES, random_game
from tests.support.models import batch_dependent_model, favourite_cell_model, version_of
from tictactoe_game import InputError, ModelMismatchError, O, Position, X, pick_move
from tictactoe_runtime import ModelFileError, ModelOutputError, OnnxPolicy


def single_answer(policy, cells, first_player):
    try:
        return policy.choose_move(Position.from_cells(cells, policy.win_length, first_player))
    except InputError as error:
        return error.reason, str(error)


def batch_answers(policy, boards, first_player):
    result = policy.batch_choose_move(np.array(boards, np.int8), first_player)
    assert all(result.values[row] == -1 for row in result.errors)
    errors = {row: (error.reason, str(error)) for row, error in result.errors.items()}
    return [errors.get(row, move) for row, move in enumerate(result.values.tolist())]


def with_versions(opset, ir_version):
    model = onnx.load_from_string(favourite_cell_model(0))
    model.opset_import[0].version, model.ir_version = opset, ir_version
    return model.SerializeToString()


def test_an_output_named_value_counts_only_if_the_metadata_says_so():
    assert not OnnxPolicy(favourite_cell_model(0, value=7, has_value=None), "old").has_value
    assert OnnxPolicy(favourite_cell_model(0, value=1.000001), "rounded").value([0] * 9) == 1


def test_any_file_that_keeps_the_contract_plays(tmp_path):
    content = favourite_cell_model(5, 4, 3)
    (tmp_path / "mine.v2.onnx").write_bytes(content)
    policy = OnnxPolicy.load(tmp_path / "mine.v2.onnx")
    assert (policy.name, policy.version) == ("mine.v2", version_of(content))
    assert (policy.board_size, policy.win_length, policy.parameter_count) == (4, 3, 0)
    assert policy.choose_move([0] * 16) == 5
    taken = [0] * 5 + [1] + [0] * 10
    assert policy.choose_move(taken) == 0
    assert policy.move_scores(taken) == [0] * 5 + [-math.inf] + [0] * 10
    with pytest.raises(ModelMismatchError, match=r"4x4-k3.*3x3"):
        policy.choose_move([0] * 9)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"", "not a whole"),
        (b"plain text", "not a whole"),
        (favourite_cell_model(0)[:80], "not a whole"),
        (favourite_cell_model(0, format_version=None), "no tictactoe.format_version"),
        (favourite_cell_model(0, format_version=9), "reads 1"),
        (favourite_cell_model(0, board_size="three"), "whole number"),
        (favourite_cell_model(0, board_size=4), r"4x4-k3.*\[batch, 16\]"),
        (favourite_cell_model(0, win_length=4), "win_length"),
        (favourite_cell_model(0, batch=1), r"fixed batch size of 1; .* \[batch, 9\]"),
        (favourite_cell_model(0, has_value=1), "promises a value"),
        (favourite_cell_model(0, patterns="AAA"), "patterns are not 16-bit integers in base64"),
        (favourite_cell_model(0, patterns="AAA="), "patterns are not a row of 63,648 weights"),
        (favourite_cell_model(0, value=math.nan), "value of size nan"),
        (favourite_cell_model(0, value=-1.01), "from -1 to 1"),
        (
            with_versions(opset=99, ir_version=9),
            r"opset 99, .* stops at \d+; export it with an older",
        ),
        (with_versions(opset=17, ir_version=99), r"IR version is 99, .* stops at \d+; export it"),
        (favourite_cell_model(0, nan_with_marks=1), "finite"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_breaks_the_contract_is_refused(content, words):
    with pytest.raises(ModelFileError, match=words):
        OnnxPolicy(content, "bad")


def test_weights_in_a_second_file_are_refused(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model = onnx.load_from_string(favourite_cell_model(0))
    onnx.save(model, "split.onnx", save_as_external_data=True, location="w", size_threshold=0)
    with pytest.raises(ModelFileError, match=r"not self-contained.*tictactoe-export"):
        OnnxPolicy.load("split.onnx")


def test_nan_is_an_error_and_never_a_move():
    policy = OnnxPolicy(favourite_cell_model(0, nan_with_marks=2), "nan")
    board = [1, -1] + [0] * 7
    with pytest.raises(ModelOutputError):
        policy.choose_move(board)
    with pytest.raises(ModelOutputError):
        policy.batch_choose_move([board])


@pytest.mark.parametrize("first_player", [X, O])
def test_a_batch_answers_every_3x3_board_as_single_calls_do(first_player):
    policy = OnnxPolicy.bundled("3x3-k3")
    boards = list(itertools.product((1, -1, 0), repeat=9))
    expected = [single_answer(policy, cells, first_player) for cells in boards]
    assert batch_answers(policy, boards, first_player) == expected


@pytest.mark.parametrize("config", ALL_GAMES + WIDE_GAMES, ids=lambda config: config.name)
def test_a_batch_keeps_the_rules_of_every_game(config):
    policy = OnnxPolicy(favourite_cell_model(4, config.board_size, config.win_length), "any")
    random = Random(3)
    boards = [
        list(p.cells)
        for _ in range(5 if config.board_size <= 8 else 1)
        for p in random_game(config, random)
    ]
    for cells in list(boards):
        spoilt = list(cells)
        spoilt[random.randrange(len(cells))] = random.choice([1, -1, 0, 2, -128, 127])
        boards.append(spoilt)
    assert batch_answers(policy, boards, X) == [single_answer(policy, b, X) for b in boards]


def test_batch_scores_are_the_single_scores_and_minus_infinity_for_a_bad_board():
    policy = OnnxPolicy.load(SAMPLES / "model-1.onnx")
    boards = [[1, -1, 0, 0, 1, 0, 0, 0, 0], [1] * 9]
    scores = policy.batch_move_scores(boards).values
    assert scores[0].tolist() == pytest.approx(policy.move_scores(boards[0]), abs=1e-5)
    assert scores[1].tolist() == [-math.inf] * 9
    assert policy.batch_choose_move([]).values.tolist() == []


@pytest.mark.parametrize("name", ["3x3-k3", "4x4-k4", "5x5-k4", "8x8-k5"])
def test_a_move_does_not_depend_on_what_shares_its_batch(name):
    policy, random = OnnxPolicy.bundled(name), Random(5)
    games = [random_game(policy.config, random)[:-1] for _ in range(40)]
    positions = [position for game in games for position in (*game[:2], random.choice(game))]
    turns = [(p, random.choice([1, 3, 5]), random.randrange(9)) for p in positions]
    turns += [(position, 5, None) for position in positions]
    alone = [pick_move(p, policy.move_scores(p), level, seed) for p, level, seed in turns]
    assert policy.pick_moves(turns) == alone
    in_a_batch = policy.batch_choose_move([position.cells for position in positions])
    assert in_a_batch.values.tolist() == alone[len(positions) :]


def test_nor_does_it_for_a_model_whose_scores_shift_in_company():
    policy = OnnxPolicy(batch_dependent_model(), "shifty")
    empty = Position.empty(policy.config)
    assert policy.batch_move_scores([empty.cells] * 2).values.argmax(axis=1).tolist() == [2, 2]
    assert policy.pick_moves([(empty, 5, None)] * 2) == [policy.choose_move(empty)] * 2 == [1, 1]
    assert policy.batch_choose_move([empty.cells] * 2).values.tolist() == [1, 1]
